package calls

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// refillTime lets a warm pool start its next desktop.
const refillTime = 1200 * time.Millisecond

func (r *Rig) startClients(ctx context.Context) error {
	python, err := r.startPython(ctx)
	r.clients = map[Interface]client{Go: &goClient{engine: r.engine}, MCP: &mcpClient{rig: r}, HTTP: &httpClient{rig: r}, Python: python}
	return err
}

// openDesktop gives all the clients one desktop, and sets it up.
func (r *Rig) openDesktop(ctx context.Context, setUp ...Step) error {
	creator := &httpClient{rig: r}
	if err := creator.open(ctx, ""); err != nil {
		return err
	}
	if err := r.startClients(ctx); err != nil {
		return err
	}
	for _, c := range r.clients {
		if err := c.open(ctx, creator.id); err != nil {
			return err
		}
	}
	return inTurn(setUp...)(ctx)
}

// action is a call of the tool through every client. Its name starts with the action's.
func (r *Rig) action(name, parameters string) Call {
	kind, _, _ := strings.Cut(name, ",")
	action := "{" + strings.TrimSuffix(fmt.Sprintf(`"action":%q,%s`, kind, parameters), ",") + "}"
	ways := Ways{}
	for _, via := range []Interface{Go, MCP, HTTP, Python} {
		ways[via] = func(ctx context.Context) error { return r.clients[via].act(ctx, action) }
	}
	return Call{Name: name, Ways: ways}
}

// do is an action that is not timed.
func (r *Rig) do(kind, parameters string) Step { return r.action(kind, parameters).Ways[Go] }

func (r *Rig) write(path, text string) Step {
	return func(ctx context.Context) error {
		_, err := r.clients[Go].(*goClient).session.PutFile(ctx, path, strings.NewReader(text), "")
		return err
	}
}

func (c Call) after(before Step) Call {
	c.Before = before
	return c
}

// pair has two calls of which the second undoes the first.
func pair(first, second Call) []Call {
	first.After, second.Before = second.Ways[Go], first.Ways[Go]
	return []Call{first, second}
}

func repeatLines(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

func firstPicture(ctx context.Context, r *Rig, _ int) ([]Call, error) {
	var last client
	call := Call{Name: "to its first picture", Ways: Ways{}, After: func(ctx context.Context) error { return last.end(ctx) }}
	if r.Warm {
		call.Before = pause(refillTime)
	}
	err := r.startClients(ctx)
	for via, c := range r.clients {
		call.Ways[via] = func(ctx context.Context) error {
			last = c
			if err := c.open(ctx, ""); err != nil {
				return err
			}
			return c.act(ctx, `{"action":"capture","app":"screen","mode":"vision"}`)
		}
	}
	return []Call{call}, err
}

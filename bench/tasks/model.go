package main

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	m "github.com/deskhand-engine/deskhand/messages"
)

// args are the arguments of a call, as a model writes them.
type args map[string]any

// model calls computer_use as a model does, and pays for each answer's Text.
type model struct {
	*episode
	ctx     context.Context
	engine  *deskhand.Engine
	session *deskhand.Session
	// home is the desktop's home folder, which a task would name in its prompt.
	home string
	// elements are those of the last capture.
	elements []m.Element
	// seen is the text of the last look, and title that of its window.
	seen, title string
}

// withModel runs play on a private desktop of its own, where all input is allowed
// unless adjust, which may be nil, changes that.
func (r *rig) withModel(ctx context.Context, e *episode, home string, adjust func(*deskhand.Config), play func(*model)) error {
	config := deskhand.Config{
		Policy: approval.Policy{Allow: []string{"cua:*"}}, PrivateDesktop: true, Desktop: m.DesktopOptions{Home: home, Confine: r.confine},
		Driver: driverio.Config{
			Command: []string{r.cuahost},
			Env:     append(homeEnv(home), cuaruntime.EnvLibrary+"="+cuaruntime.Path(r.tools, cuaruntime.Version)),
		},
	}
	if adjust != nil {
		adjust(&config)
	}
	engine, err := deskhand.New(config)
	if err != nil {
		return err
	}
	defer engine.Close()
	session, err := engine.Session("task")
	if err != nil {
		return err
	}
	// The desktop and the driver start before the clock does, as the peer's desktop and server do.
	if _, err := session.Do(ctx, deskhand.Action{Kind: m.ListWindows}); err != nil {
		return err
	}
	play(&model{episode: e, ctx: ctx, engine: engine, session: session, home: home})
	return nil
}

func homeEnv(home string) []string {
	return []string{"HOME=" + home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "XDG_CACHE_HOME=", "XDG_STATE_HOME=", "LC_ALL=C.UTF-8"}
}

// try makes one call, which may fail.
func (p *model) try(action string, a args) m.Result {
	if p.stopped != nil {
		return m.Result{}
	}
	call := args{"action": action}
	maps.Copy(call, a)
	data, err := json.Marshal(call)
	if err != nil {
		p.giveUp("%w", err)
		return m.Result{}
	}
	began := time.Now()
	res, _ := p.session.DoJSON(p.ctx, data) // The result holds the error too.
	p.count(string(data), res.Text(), began)
	if res.Image != nil {
		p.images++
	}
	if res.Elements != nil {
		p.elements = res.Elements
	}
	return res
}

// do makes a call that must succeed. Like a model, it follows a verdict that
// recommends the foreground.
func (p *model) do(action string, a args) m.Result {
	res := p.try(action, a)
	if res.Verdict.Decision == m.VerdictEscalate && res.Verdict.Recommended == string(m.Foreground) {
		res = p.try(action, inForeground(a))
	}
	if !res.OK && p.stopped == nil {
		p.refused = res.Outcome == m.Refused || res.Outcome == m.NotSent
		p.giveUp("%s: %w", action, res.Err())
	}
	return res
}

// inForeground returns a copy of a call, or of each step of a batch, that asks for the foreground.
func inForeground(a args) args {
	a = maps.Clone(a)
	steps, isBatch := a["steps"].([]args)
	if !isBatch {
		a["delivery_mode"] = m.Foreground
		return a
	}
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i] = inForeground(steps[i])
	}
	a["steps"] = steps
	return a
}

// element returns the index of the last capture's first element that has this
// role and a label that contains label. Either may be empty.
func (p *model) element(role, label string) int {
	i := slices.IndexFunc(p.elements, func(e m.Element) bool {
		return (role == "" || e.Role == role) && strings.Contains(e.Label, label)
	})
	if i < 0 {
		p.giveUp("the capture lists no %s %q", role, label)
		return 0
	}
	return p.elements[i].Index
}

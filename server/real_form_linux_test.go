package server_test

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// formFiller is a model that finds the form's controls in the text of its capture.
func formFiller(_ context.Context, req *agenttest.Request, reply *agenttest.Reply) {
	element := func(pattern string) int {
		index := -1
		if match := regexp.MustCompile(`(?m)^\W*(\d+)\W.*` + pattern).FindStringSubmatch(req.Results[0]); match != nil {
			index, _ = strconv.Atoi(match[1])
		}
		return index
	}
	switch len(req.Results) {
	case 0:
		reply.Call("computer_use", map[string]any{"action": "capture", "app": "Zenity"})
	case 1:
		reply.Call("computer_use", map[string]any{"action": "set_value", "element": element(`(text|entry)`), "value": "Zoë 日本"})
	case 2:
		reply.Call("computer_use", map[string]any{"action": "click", "element": element(`"OK"`)})
	default:
		reply.Say("Submitted.")
	}
}

func TestRealAgentsFillInTheRealForm(t *testing.T) {
	for _, name := range []string{agenttest.Claude, agenttest.Copilot} {
		t.Run(name, func(t *testing.T) {
			if !agenttest.Isolated(t) {
				return
			}
			desk := realtest.Desktop(t)
			form := startForm(t, desk)
			model, recipe := agenttest.Start(t, name, formFiller)
			serve := startServe(t, slices.Concat(givenTokens, recipe.Env), slices.Concat(agentArgs(t, name, recipe), driverArgs(t, desk), []string{"--computer"})...)

			answered := make(chan response, 1)
			go func() { answered <- serve.want(200, token, chatRoute, strings.Replace(hello, "sim", name, 1)) }()
			asked, answer := serve.approveUntil(answered)
			if want := []string{"cua:set_value:background", "cua:click:background"}; !slices.Equal(asked, want) || answer.get("choices.0.message.content") != "Submitted." {
				t.Fatalf("asked for %q, want %q; the answer is %s", asked, want, answer.body)
			}
			if submitted, code := form.Wait(t); submitted != "Zoë 日本\n" || code != 0 {
				t.Errorf("the form gave %q and exit code %d", submitted, code)
			}

			requests := model.Requests()
			captured := requests[slices.IndexFunc(requests, func(r *agenttest.Request) bool { return len(r.Results) > 0 })]
			seen := fmt.Sprint(bytes.Count(captured.Body, []byte("iVBORw0KGgo")), strings.Count(captured.Results[0], `"OK"`), strings.Contains(captured.Results[0], `"elements":`))
			if seen != "1 1 false" {
				t.Errorf("screenshots, OK buttons and JSON that the model saw: %s, in %s", seen, captured.Results[0])
			}
		})
	}
}

// approveUntil answers each request with "once", as a person at the page would,
// and returns their keys.
func (c caller) approveUntil(answered <-chan response) (keys []string, answer response) {
	for poll := time.Tick(50 * time.Millisecond); ; {
		select {
		case answer = <-answered:
			return keys, answer
		case <-poll:
		}
		for _, pending := range gjson.Get(c.admin("/v1/approvals").body, "approvals").Array() {
			keys = append(keys, pending.Get("key").Str)
			c.answer(204, pending.Get("id").Str, "once")
		}
	}
}

package computer

import (
	"context"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	longestVerify = 10 * time.Second // the driver's own limit
	gonePoll      = 200 * time.Millisecond
)

func (t performer) Wait(ctx context.Context, p *action.Plan) (m.Result, error) {
	return m.Result{OK: true, Outcome: m.Delivered}, t.Host.Sleep(ctx, duration(*p.Seconds))
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// WaitFor succeeds only on the driver's word: "unknown" is never success.
func (t performer) WaitFor(ctx context.Context, p *action.Plan) (m.Result, error) {
	a := &p.Action
	target, err := t.watched(a, ToWindow)
	if err != nil {
		return m.Result{}, err
	}
	// The driver cannot wait for an element's absence, so that is polled.
	want, polled := "satisfied", a.Until == "gone" && (a.Role != "" || a.Label != "")
	if polled {
		want = "unsatisfied"
	}
	for deadline := time.Now().Add(duration(*a.Seconds)); ; {
		began, patience := time.Now(), min(max(time.Until(deadline), 0), longestVerify)
		if polled {
			patience = 0
		}
		reply, err := t.read(ctx, Request{Tool: "verify_state", Binding: ToWindow, Patience: patience, Args: func(args *Args) {
			args.window(&target.window)
			args.Raw("expect", expectation(a))
			args.Int("timeout_ms", patience.Milliseconds())
			if patience < gonePoll && args.Accepts("stable_samples") {
				args.Int("stable_samples", 1)
			}
		}})
		if err != nil {
			return m.Result{}, err
		}
		status := structure(reply).Get("status").Text()
		if polled && status == "unknown" && t.lacksElement(ctx, a) {
			status = want
		}
		if status == want {
			return m.Result{OK: true, Outcome: m.Delivered, Message: "the condition holds"}, nil
		}
		if time.Until(deadline) < gonePoll {
			return notReached(status), nil
		}
		if err := t.Host.Sleep(ctx, gonePoll-time.Since(began)); err != nil {
			return m.Result{}, err
		}
	}
}

func notReached(status string) m.Result {
	if status == "satisfied" || status == "unsatisfied" {
		return m.Result{Outcome: m.Delivered, Code: m.CodeConditionUnsatisfied, Message: "the condition did not come true in time", NextStep: m.NextFreshState}
	}
	return m.Result{Outcome: m.Delivered, Code: m.CodeConditionUnknown, NextStep: m.NextFreshState,
		Message: "the driver could not tell whether the condition holds: no element matches, or several do; capture and look"}
}

func expectation(a *m.Action) []byte {
	type selector struct {
		Role  string `json:"role,omitempty"`
		Label string `json:"label_contains,omitempty"`
	}
	type condition struct {
		Selector *selector `json:"selector,omitempty"`
		Exists   bool      `json:"exists"`
		Enabled  bool      `json:"enabled,omitempty"`
		Selected bool      `json:"selected,omitempty"`
		Value    *string   `json:"value_equals,omitempty"`
	}
	predicate := map[string]condition{"window": {Exists: a.Until != "gone"}}
	if a.Role != "" || a.Label != "" {
		predicate = map[string]condition{"element": {
			Selector: &selector{a.Role, a.Label}, Exists: true, Enabled: a.Until == "enabled", Selected: a.Until == "selected", Value: a.Value,
		}}
	}
	data, _ := json.Marshal([]map[string]condition{predicate}) // Strings and booleans always encode.
	return data
}

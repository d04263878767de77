package computer

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/outline"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	longestVerify = time.Second // between looks for static text
	gonePoll      = 200 * time.Millisecond
)

func (t performer) Wait(ctx context.Context, p *action.Plan) (m.Result, error) {
	return m.Result{OK: true, Outcome: m.Delivered}, t.Host.Sleep(ctx, duration(*p.Seconds))
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// WaitFor succeeds only on what is seen: "unknown" is never success.
func (t performer) WaitFor(ctx context.Context, p *action.Plan) (m.Result, error) {
	a := &p.Action
	watchesElement := a.Role != "" || a.Label != ""
	if !watchesElement && (a.Title != "" || a.App != "" && (t.View.target == nil || !t.View.target.answersTo(a.App))) {
		return t.waitForWindow(ctx, a)
	}
	target, err := t.watched(a, ToWindow)
	if err != nil {
		return m.Result{}, err
	}
	if watchesElement && t.targetIsPage(ctx) {
		return t.waitOnPage(ctx, a)
	}
	if watchesElement {
		if read := t.readTarget(ctx); read != nil && len(read.items) > 0 {
			return t.waitInTree(ctx, a, read)
		}
	}
	return t.waitByDriver(ctx, a, target)
}

func reached() m.Result {
	return m.Result{OK: true, Outcome: m.Delivered, Message: "the condition holds"}
}

// poll asks holds until it is true, or the action's time is up.
func (t *Tool) poll(ctx context.Context, a *m.Action, holds func() (bool, error)) (m.Result, error) {
	for deadline := time.Now().Add(duration(*a.Seconds)); ; {
		if done, err := holds(); done || err != nil {
			return reached(), err
		}
		if time.Now().After(deadline) {
			return notReached("unsatisfied"), nil
		}
		if err := t.Host.Sleep(ctx, gonePoll/2); err != nil {
			return m.Result{}, err
		}
	}
}

func (t *Tool) waitForWindow(ctx context.Context, a *m.Action) (m.Result, error) {
	var found []window
	res, err := t.poll(ctx, a, func() (bool, error) {
		all, err := t.listWindows(ctx, 0, a.Until != "gone")
		if err == nil {
			found, err = t.windowsMatching(ctx, t.relate(ctx, all), a)
		}
		return len(found) == 0 == (a.Until == "gone"), err
	})
	if res.OK && len(found) > 0 {
		res.Windows = publicWindows(found)
	}
	return res, err
}

// waitInTree starts from a tree that has just been read.
func (t *Tool) waitInTree(ctx context.Context, a *m.Action, read *tree) (m.Result, error) {
	return t.poll(ctx, a, func() (bool, error) {
		defer func() { read = nil }()
		if read == nil {
			read = t.readTarget(ctx)
		}
		if read == nil {
			all := t.xWindows(ctx)
			return a.Until == "gone" && all != nil && sceneOf(all, t.View.target.WindowID) == nil, nil
		}
		found := slices.ContainsFunc(read.items, func(item outline.Item) bool { return satisfies(&item, a) })
		return found && a.Until != "gone" || !found && a.Until == "gone" && read.complete, nil
	})
}

// satisfies takes a field's text for its label too, as the driver does.
func satisfies(item *outline.Item, a *m.Action) bool {
	n, label := nodeOf(item), strings.ToLower(a.Label)
	hasRole := a.Role == "" || strings.EqualFold(a.Role, string(n.role)) || strings.EqualFold("push "+a.Role, string(n.role))
	hasLabel := strings.Contains(strings.ToLower(item.Label), label) || strings.Contains(strings.ToLower(item.Value), label)
	return hasRole && hasLabel && (a.Value == nil || *a.Value == item.Value) &&
		(a.Until != "enabled" || !n.disabled) && (a.Until != "selected" || n.selected)
}

// showsText looks for static text, which the driver's own wait cannot see.
func (t *Tool) showsText(ctx context.Context, a *m.Action) bool {
	if a.Label == "" || a.Value != nil || a.Until != "exists" && a.Until != "gone" || !slices.Contains([]string{"", "label", "static"}, a.Role) {
		return false
	}
	st, _, err := t.refresh(ctx)
	return err == nil && slices.ContainsFunc(st.texts, func(text staticText) bool {
		return strings.Contains(strings.ToLower(string(text.label)), strings.ToLower(a.Label))
	})
}

func (t *Tool) waitByDriver(ctx context.Context, a *m.Action, target *target) (m.Result, error) {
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
		if status != "satisfied" && t.showsText(ctx, a) {
			status = "satisfied"
		}
		if polled && status == "unknown" && t.lacksElement(ctx, a) {
			status = want
		}
		if status == want {
			return reached(), nil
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

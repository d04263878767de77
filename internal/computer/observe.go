package computer

import (
	"context"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	longestVerify = 10 * time.Second // the driver's own limit
	gonePoll      = 200 * time.Millisecond
)

// captureScreen leaves no target: input goes to a window, never to the screen.
func (t *Tool) captureScreen(ctx context.Context, a *m.Action) (m.Result, error) {
	if a.Mode == m.ModeAX || a.Query != "" {
		return m.Result{}, notSent(m.CodeInvalidAction, `the whole screen has no elements; use mode "vision", or capture an app`)
	}
	t.forget()
	req := Request{Tool: "get_desktop_state", Args: func(args *Args) {
		if args.Accepts(imageLimit) {
			args.Int(imageLimit, picture.MaxSide)
		}
	}}
	reply, err := t.read(ctx, req)
	if answered(err) && strings.Contains(err.Error(), "capture_scope") {
		reply, err = t.readInDesktopScope(ctx, req)
	}
	if err != nil {
		return m.Result{}, captureFailure(err)
	}
	st := decodeState(reply, 0)
	if st.image == nil {
		return m.Result{}, refused(m.CodeCaptureFailed, "%v; %s", st.imageErr, noDisplayCauses)
	}
	res := m.Result{OK: true, Outcome: m.Delivered, Message: "this is the whole screen; to act, capture an app", Screen: m.Screen{Mode: m.ModeVision, App: "screen"}}
	res.Width, res.Height = picture.Fit(st.image.Width, st.image.Height)
	if err := t.show(&res.Screen, st.image, a); err != nil {
		return m.Result{}, err
	}
	t.View.stale = false
	return res, nil
}

// readInDesktopScope serves a driver that shows the screen only under a setting.
func (t *Tool) readInDesktopScope(ctx context.Context, req Request) (driverio.Reply, error) {
	config, err := t.read(ctx, Request{Tool: "get_config"})
	if err != nil {
		return driverio.Reply{}, err
	}
	setScope := func(ctx context.Context, scope string) error {
		_, err := t.read(ctx, Request{Tool: "set_config", Args: func(a *Args) {
			a.Text("key", "capture_scope")
			a.Text("value", scope)
		}})
		return err
	}
	if err := setScope(ctx, "desktop"); err != nil {
		return driverio.Reply{}, err
	}
	reply, err := t.read(ctx, req)
	if old := structure(config).Get("capture_scope").Text(); old != "" {
		t.Host.WhenOver(func() {
			if err := setScope(context.WithoutCancel(ctx), old); err != nil {
				t.Log.Warn("could not restore the driver's capture scope", "session", t.Session)
			}
		})
	}
	return reply, err
}

// watched returns the target for a read that is about it.
func (t *Tool) watched(a *m.Action, needs Binding) (*target, error) {
	if err := t.View.Holds(needs); err != nil {
		return nil, err
	}
	return t.View.target, t.View.target.checkNames(a)
}

func (t *Tool) zoom(ctx context.Context, a *m.Action) (m.Result, error) {
	target, err := t.watched(a, ToCapture)
	if err != nil {
		return m.Result{}, err
	}
	captured, r := t.View.capture, a.Region
	first, last := m.Point{X: r.X, Y: r.Y}, m.Point{X: r.X + r.Width - 1, Y: r.Y + r.Height - 1}
	for _, corner := range []m.Point{first, last} {
		if err := captured.checkPixel(corner); err != nil {
			return m.Result{}, err
		}
	}
	reply, err := t.read(ctx, Request{Tool: "zoom", Binding: ToCapture, Args: func(args *Args) {
		space := captured.space
		if isOld(args.catalog) && !space.window.Empty() { // It takes the window's pixels, even when it shrank the screenshot.
			space.driver = size{space.window.Width, space.window.Height}
		}
		x1, y1 := space.toDriver(first)
		x2, y2 := space.toDriver(m.Point{X: last.X + 1, Y: last.Y + 1})
		args.window(&target.window)
		args.Int("x1", x1)
		args.Int("y1", y1)
		args.Int("x2", x2)
		args.Int("y2", y2)
	}})
	if err != nil {
		return m.Result{}, captureFailure(err)
	}
	img, err := picture.Measure(reply.ImageMIME, reply.ImageBase64)
	if err == nil {
		img, err = picture.Render(img, nil)
	}
	if err != nil {
		return m.Result{}, refused(m.CodeCaptureFailed, "%v; try a larger region", err)
	}
	return m.Result{OK: true, Outcome: m.Delivered, Screen: m.Screen{Image: img},
		Message: "this image is only for reading; coordinates are still those of the last capture"}, nil
}

// waitFor succeeds only on the driver's word: "unknown" is never success.
func (t *Tool) waitFor(ctx context.Context, a *m.Action) (m.Result, error) {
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

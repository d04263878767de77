package computer

import (
	"context"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	m "github.com/deskhand-engine/deskhand/messages"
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
		return m.Result{}, t.captureFailure(err)
	}
	st := decodeState(reply, 0)
	if st.image == nil {
		return m.Result{}, refused(m.CodeCaptureFailed, "%v; %s", st.imageErr, whyNoPicture(t.OS))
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

package e2e

import (
	"errors"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/x11"
)

func TestWhatAPersonCopiesEndsWithTheirControl(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil, realtest.Executable, func(c *deskhand.Config) { c.PrivateDesktop = true })
	r.do(`{"action":"set_clipboard","text":"the agent's"}`)
	info := r.info()
	app := x11.New([]string{"DISPLAY=" + info.Display, "XAUTHORITY=" + info.Desktop.Authority})
	defer app.Close()
	for _, c := range [][2]string{{"", "the agent's"}, {"PLANTED-7f3a", ""}} {
		view, err := r.session.TakeOver(t.Context())
		if err == nil && c[0] != "" {
			err = app.SetClipboard(t.Context(), c[0])
		}
		if err != nil || errors.Join(view.Close(), r.session.Resume(t.Context())) != nil {
			t.Fatal("could not take over and hand back: ", err)
		}
		r.do(`{"action":"capture","app":"screen"}`)
		if got := r.do(`{"action":"get_clipboard"}`).Content; got != c[1] {
			t.Errorf("after the person copied %q, the agent reads %q", c[0], got)
		}
	}
}

// Package testing_test tests an agent's loop against the simulator, as
// docs/guides/testing.md describes. Replace signUp with your own loop.
package testing_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestTheFormIsSentOnceThoughTheDriverHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // On virtual time, the 30 s timeout costs nothing.
		desktop := sim.NewDriver(sim.DriverOptions{Windows: []sim.Window{
			{App: "Shop", Title: "Sign up", Fields: []sim.Field{{Label: "Name"}}, Buttons: []string{"OK"}},
		}})
		desktop.Inject(sim.Fault{Kind: sim.Hang, Step: sim.AfterEffect, Tool: "click"})
		eng, err := deskhand.New(deskhand.Config{
			Driver: driverio.Config{InProcess: desktop.Run},
			Policy: approval.Policy{Allow: []string{"cua:*"}},
		})
		if err != nil {
			t.Fatal(err)
		}
		defer eng.Close()
		session, _ := eng.Session("test")

		err = signUp(t.Context(), session, "Ada") // Your loop.

		if forms := desktop.Submitted(); err != nil || len(forms) != 1 || forms[0][0] != "Ada" {
			t.Errorf("the app received %q, and the loop said %v", forms, err)
		}
	})
}

func signUp(ctx context.Context, session *deskhand.Session, name string) error {
	_, err := session.Do(ctx, deskhand.Action{Kind: messages.Batch, Steps: []deskhand.Action{
		{Kind: messages.Capture, App: "Shop"},
		{Kind: messages.SetValue, Element: new(0), Value: &name},
		{Kind: messages.Click, Element: new(1)},
	}})
	if !errors.Is(err, messages.Unknown) {
		return err
	}
	// The click may have landed, so look instead of clicking again.
	res, listErr := session.Do(ctx, deskhand.Action{Kind: messages.ListWindows})
	if listErr != nil || len(res.Windows) > 0 {
		return errors.Join(err, listErr)
	}
	return nil
}

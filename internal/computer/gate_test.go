package computer_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func asking(answer func(m.ApprovalRequest) m.Answer) func(*deskhand.Config) {
	return func(c *deskhand.Config) {
		c.Policy = approval.Policy{}
		c.Approver = approval.Func(func(_ context.Context, req m.ApprovalRequest) (m.Decision, error) {
			return m.Decision{Answer: answer(req)}, nil
		})
	}
}

// sibling is another session of r's engine, which has captured the front window.
func (r *rig) sibling() *rig {
	other := *r
	var err error
	if other.session, err = r.engine.Session("sibling"); err != nil {
		r.Fatal(err)
	}
	other.do(`{"action":"capture"}`)
	return &other
}

func (r *rig) start(ctx context.Context, action string) <-chan m.Result {
	done := make(chan m.Result, 1)
	go func() {
		res, _ := r.session.DoJSON(ctx, []byte(action))
		done <- res
	}()
	synctest.Wait()
	return done
}

func TestTextThatMayBeAPasswordIsMasked(t *testing.T) {
	for _, c := range []struct{ look, element, want string }{
		{`"capture"`, `0`, "abc"},
		{`"capture"`, `2`, "•••"},
		{`"capture"`, `null`, "•••"},
		{`"capture","query":"Name"`, `null`, "•••"},
		{`"capture","max_elements":1`, `null`, "•••"},
		{`"capture","mode":"vision"`, `null`, "•••"},
		{`"focus_app","app":"zenity"`, `null`, "•••"},
		{`"capture","app":"mousepad"`, `null`, "abc"},
	} {
		var shown string
		r := newRig(t, sim.DriverOptions{}, asking(func(req m.ApprovalRequest) m.Answer {
			shown = req.Text
			return m.AnswerOnce
		}))
		r.do(`{"action":%s}`, c.look)
		if r.do(`{"action":"type","text":"abc","element":%s}`, c.element); shown != c.want {
			t.Errorf("%+v: the approver saw %q", c, shown)
		}
	}
}

func TestAGrantRevokedWhileWaitingForTheSeatNoLongerHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const click = `{"action":"click","element":0,"delivery_mode":"foreground"}`
		answer := m.AnswerAlways
		r := onForm(t, asking(func(m.ApprovalRequest) m.Answer { return answer }))
		other := r.sibling()
		hold := r.Inject(sim.Fault{Kind: sim.LateReply, Tool: "click"})
		first := r.start(t.Context(), click)
		answer = m.AnswerDeny
		waiting := other.start(t.Context(), click)
		if err := r.engine.Revoke(t.Context(), m.Grant{Key: "cua:click:foreground"}); err != nil {
			t.Fatal(err)
		}
		hold.Release()
		r.succeeds(<-first)
		r.fails(<-waiting, m.NotSent, m.CodeApprovalDenied)
		r.landed(1)
	})
}

func TestALaunchWaitsForAnotherSessionsForegroundInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := onForm(t)
		other := r.sibling()
		hold := r.Inject(sim.Fault{Kind: sim.LateReply, Tool: "type_text"})
		typing := r.start(t.Context(), `{"action":"type","text":"a","delivery_mode":"foreground"}`)
		launch := other.start(t.Context(), `{"action":"launch_app","app":"zenity"}`)
		r.landed(1)
		hold.Release()
		r.succeeds(<-typing)
		r.succeeds(<-launch)
	})
}

const keyedClick = `{"action":"click","element":0,"idempotency_key":"k"}`

func TestARepeatWaitsWhileTheFirstCanLandAndThenNeedsACapture(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := onForm(t)
		other := r.sibling()
		hold := r.Inject(sim.Fault{Kind: sim.LateEffect, Tool: "click"})
		ctx, giveUp := context.WithCancel(t.Context())
		first := r.start(ctx, keyedClick)
		giveUp()
		r.fails(<-first, m.Unknown, m.CodeCancelled)

		repeat := other.start(t.Context(), keyedClick)
		if len(repeat) > 0 {
			t.Error("the repeat was answered while the first could still land")
		}
		hold.Release()
		if res := r.fails(<-repeat, m.Unknown, m.CodeCancelled); !res.Replayed || res.MayStillLand {
			t.Error(res.Text())
		}
		r.fails(other.try(`{"action":"click","element":0}`), m.NotSent, m.CodeFreshStateRequired)
		r.landed(1)
	})
}

func TestARepeatStillSaysThatTheFirstMayLand(t *testing.T) {
	r := onForm(t)
	r.Inject(sim.Fault{Kind: sim.Congestion, Tool: "click"})
	for range 2 {
		if res := r.try(keyedClick); !res.MayStillLand {
			t.Error(res.Text())
		}
	}
}

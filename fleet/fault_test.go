package fleet_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

var shortLease = nodeSpec{NodeOptions: fleet.NodeOptions{Lease: 3 * time.Second}}

func TestALostReplyIsAnsweredFromTheRecord(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", nodeSpec{})
		s := r.looking("s")
		landed := a.Inject(sim.Fault{Kind: sim.LateReply, Tool: "click"})
		clicked := s.start(r.Context(), keyed)
		r.must(landed.Wait(r.Context()))
		a.toGate.stall()
		landed.Release()
		r.eventually("the outcome to be recorded", func() bool { return strings.Contains(r.stored("inputs/"), "delivered") })
		a.fromGate.cut()
		if res := r.wantResult(<-clicked, messages.Delivered, ""); !res.OK || res.Replayed {
			r.Errorf("got %s", res.Text())
		}
		s.want(click, messages.NotSent, messages.CodeNodeUnreachable)
		if res := s.want(keyed, messages.Delivered, ""); !res.Replayed || s.info().State != messages.StateSuspect {
			r.Errorf("a repeat got %s, and the session is %+v", res.Text(), s.info())
		}

		a.toGate.heal()
		a.fromGate.heal()
		r.awaitState("a", messages.NodeReady)
		s.want(click, messages.NotSent, messages.CodeFreshStateRequired)
		s.want(capture, messages.Delivered, "")
		s.want(click, messages.Delivered, "")
		r.wantEffects(a, 2)
		if entries := r.inputs(); len(entries) != 2 {
			r.Errorf("the journal has %+v", entries)
		}

		r.must(s.Pause(r.Context()))
		a.fromGate.cut()
		r.awaitState("a", messages.NodeUnreachable)
		if infos, err := r.engine.Sessions(r.Context()); err != nil || len(infos) != 1 || !infos[0].Paused {
			r.Errorf("the sessions are %+v (%v)", infos, err)
		}
		if err := s.Close(); !errors.Is(err, messages.CodeNodeUnreachable) {
			r.Errorf("closing gave %v", err)
		}
		a.fromGate.heal()
		r.eventually("the closed session's driver to end", func() bool { return a.Live() == 0 })
	})
}

// The node has the click, and believes that the gate still waits for it.
func TestNotSentHoldsAgainstANodeThatGoesOn(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", nodeSpec{NodeOptions: fleet.NodeOptions{Lease: 20 * time.Second}})
		s := r.looking("s")
		s.want(`{"action":"capture"}`, messages.Delivered, "")
		lastLook := a.Inject(sim.Fault{Kind: sim.LateReply, Tool: "list_windows"})
		pressed := s.start(r.Context(), `{"action":"key","keys":"Tab"}`)
		r.must(lastLook.Wait(r.Context()))
		a.fromGate.cut()
		r.wantResult(<-pressed, messages.NotSent, messages.CodeNodeUnreachable)

		before := a.toGate.carried()
		lastLook.Release()
		r.eventually("the node to answer", func() bool { return a.toGate.carried() > before+200 })
		r.wantEffects(a, 0)
	})
}

func TestACallEndsByItsDeadlineOnAStalledLink(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", nodeSpec{})
		s := r.looking("s")
		a.fromGate.stall()
		ctx, cancel := context.WithTimeout(r.Context(), 500*time.Millisecond)
		defer cancel()
		res := r.wantResult(<-s.start(ctx, click), messages.Unknown, messages.CodeTimeoutOutcomeUnknown)
		if err := res.Err(); !res.MayStillLand || !errors.Is(err, deskhand.ErrMayStillLand) || !errors.Is(err, context.DeadlineExceeded) {
			r.Errorf("got %s", res.Text())
		}
		a.fromGate.heal()
		r.awaitState("a", messages.NodeReady)
		s.want(click, messages.NotSent, messages.CodeFreshStateRequired)
		r.wantEffects(a, 0) // It arrived after its deadline.
	})
}

func TestAKilledNodesDesktopIsLostAndNeverReplaced(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", shortLease)
		s := r.looking("s")
		b := r.addNode("b", nodeSpec{})
		events := r.engine.Subscribe(r.Context())
		landed := a.Inject(sim.Fault{Kind: sim.LateReply, Tool: "click"})
		clicked := s.start(r.Context(), keyed)
		r.must(landed.Wait(r.Context()))
		if entries := r.inputs(); len(entries) != 1 || !entries[0].Pending {
			r.Errorf("the journal has %+v", entries)
		}
		a.kill()
		if res := r.wantResult(<-clicked, messages.Unknown, messages.CodeTransportOutcomeUnknown); !res.MayStillLand {
			r.Errorf("got %s", res.Text())
		}
		for event := range events {
			if event.State == messages.StateFailed && event.Session == "s" {
				break
			}
		}
		s.want(capture, messages.NotSent, messages.CodeNodeLost)
		s.want(capture, messages.NotSent, messages.CodeNodeLost)
		s.want(keyed, messages.Unknown, messages.CodeNodeLost)
		if info := s.info(); info.State != messages.StateFailed || r.info("a").ID != "" {
			r.Errorf("the session is %+v", info)
		}
		if entries := r.inputs(); len(entries) != 1 || entries[0].Pending || entries[0].Outcome != messages.Unknown {
			r.Errorf("the journal has %+v", entries)
		}
		r.must(s.Close())
		if res := r.looking("s").want(keyed, messages.Unknown, messages.CodeNodeLost); !res.Replayed {
			r.Errorf("a repeat got %s", res.Text())
		}
		r.wantEffects(a, 1)
		r.wantEffects(b, 0)
	})
}

// A service manager starts a node again within its lease, and at the same address.
func TestANodeIsLostThoughAnotherAnswersAtItsAddress(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", shortLease)
		s := r.looking("s")
		b := r.addNode("b", nodeSpec{})
		a.fromGate.leadTo(b.address)
		a.kill()
		r.awaitState("a", "")
		s.want(click, messages.NotSent, messages.CodeNodeLost)
		r.wantEffects(b, 0)
	})
}

func TestANodeThatIsCutOffStopsInput(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", shortLease)
		s := r.looking("s")
		first := a.Inject(sim.Fault{Kind: sim.LateReply, Tool: "click"})
		running := s.start(r.Context(), click)
		r.must(first.Wait(r.Context()))
		a.toEtcd.cut()
		r.wantResult(<-running, messages.Unknown, messages.CodeNodeUnreachable)
		first.Release()
		r.awaitState("a", messages.NodeUnreachable)
		s.want(capture, messages.Delivered, "")
		s.want(click, messages.NotSent, messages.CodeStoreError)

		a.toEtcd.heal()
		r.awaitState("a", messages.NodeReady)
		s.want(click, messages.Delivered, "")
		r.wantEffects(a, 2)
	})
}

func TestANodeThatWasOutOfTouchGetsItsSessionsBack(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", shortLease)
		kept, closed, id := r.looking("kept"), r.looking("closed"), r.info("a").ID
		heal := a.isolate()
		r.eventually("the lease to run out", func() bool { return r.stored("members/alive/") == "" })
		r.awaitLog("a node is silent")
		kept.want(click, messages.NotSent, messages.CodeNodeUnreachable)
		if err := closed.Close(); !errors.Is(err, messages.CodeNodeUnreachable) {
			r.Errorf("closing gave %v", err)
		}

		heal()
		r.awaitState("a", messages.NodeReady)
		kept.want(click, messages.NotSent, messages.CodeFreshStateRequired)
		kept.want(capture, messages.Delivered, "")
		kept.want(click, messages.Delivered, "")
		r.wantEffects(a, 1)
		r.eventually("the closed session's driver to end", func() bool { return a.Live() == 1 })
		if again := r.info("a"); again.ID != id || len(again.Sessions) != 1 {
			r.Errorf("the node came back as %+v", again)
		}
	})
}

// A firewall that rejects connections looks like a machine whose node has died.
func TestANodeThatOnlySeemedDeadGetsItsSessionsBack(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", shortLease)
		s := r.looking("s")
		a.fromGate.cut()
		a.toEtcd.cut()
		r.awaitState("a", "")
		s.want(capture, messages.NotSent, messages.CodeNodeLost)
		a.fromGate.heal()
		a.toEtcd.heal()
		r.awaitState("a", messages.NodeReady)
		s.want(click, messages.NotSent, messages.CodeFreshStateRequired)
		s.want(capture, messages.Delivered, "")
	})
}

func TestANodeIsGivenUpOnceItsTimeIsOver(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", nodeSpec{NodeOptions: fleet.NodeOptions{Lease: 3 * time.Second, Keep: 4 * time.Second}})
		s, id := r.looking("s"), r.info("a").ID
		heal := a.isolate()
		r.wantResult(<-s.start(r.Context(), click), messages.NotSent, messages.CodeNodeUnreachable)
		r.awaitState("a", "")
		heal()
		r.awaitState("a", messages.NodeReady)
		s.want(capture, messages.NotSent, messages.CodeNodeLost)
		if again := r.info("a"); again.ID == id || a.Live() != 0 {
			r.Errorf("the node came back as %+v, with %d drivers", again, a.Live())
		}
		r.wantEffects(a, 0)
	})
}

// With this lease, a call that waited for the connection to end would outlast the test.
func TestAFileTransferEndsByItsDeadlineOnAFrozenNode(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", nodeSpec{NodeOptions: fleet.NodeOptions{Lease: 10 * time.Minute}})
		s := r.looking("s")
		defer a.isolate()()
		ctx, cancel := context.WithTimeout(r.Context(), 200*time.Millisecond)
		defer cancel()
		res, err := s.PutFile(ctx, "file", strings.NewReader("content"), "")
		if res.Outcome != messages.NotSent || !errors.Is(err, context.DeadlineExceeded) {
			r.Errorf("got %s", res.Text())
		}
		if _, _, err := s.GetFile(ctx, "file"); !errors.Is(err, context.DeadlineExceeded) {
			r.Errorf("got %v", err)
		}
	})
}

// The batch has claimed its key, and its node can no longer tell etcd that the key is free again.
func TestACallIsNoRepeatOfItself(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", shortLease)
		s := r.looking("s")
		s.want(`{"action":"capture"}`, messages.Delivered, "")
		lastLook := a.Inject(sim.Fault{Kind: sim.LateReply, Tool: "list_windows"})
		pressed := s.start(r.Context(), `{"action":"batch","steps":[{"action":"key","keys":"Tab"}],"idempotency_key":"k"}`)
		r.must(lastLook.Wait(r.Context()))
		a.toEtcd.cut()
		if res := r.wantResult(<-pressed, messages.NotSent, messages.CodeNodeUnreachable); res.Replayed {
			r.Errorf("got %s", res.Text())
		}
		lastLook.Release()
		a.toEtcd.heal()
		r.wantEffects(a, 0)
	})
}

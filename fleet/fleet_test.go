package fleet_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

type answerKey struct{}

// The nodes of these tests allow everything, which must count for nothing.
func TestApprovalsAndGrantsAreTheGates(t *testing.T) {
	asked := make(chan messages.ApprovalRequest, 16)
	config := deskhand.Config{
		Policy: approval.Policy{Deny: []string{"cua:scroll:*"}},
		Approver: approval.Func(func(ctx context.Context, req messages.ApprovalRequest) (messages.Decision, error) {
			asked <- req
			answer, _ := ctx.Value(answerKey{}).(messages.Answer)
			if answer == "" {
				<-ctx.Done()
			}
			return messages.Decision{Answer: answer}, nil
		}),
	}
	withGate(t, config, func(r *rig) {
		a := r.addNode("a", nodeSpec{NodeOptions: fleet.NodeOptions{Capacity: 1}, Deny: []string{"cua:key:*"}})
		first := r.looking("first")
		b := r.addNode("b", nodeSpec{})
		second := r.looking("second")
		answering := func(s session, action string, answer messages.Answer) (messages.Result, messages.ApprovalRequest) {
			res := <-s.start(context.WithValue(r.Context(), answerKey{}, answer), action)
			if len(asked) != 1 {
				r.Fatalf("%d questions for %s", len(asked), res.Text())
			}
			return res, <-asked
		}

		res, req := answering(first, `{"action":"type","text":"hunter2"}`, messages.AnswerDeny)
		r.wantResult(res, messages.NotSent, messages.CodeApprovalDenied)
		if _, err := req.Screenshot.Bytes(); err != nil || req.Screenshot.Width == 0 || req.Unmasked != "hunter2" || req.CallID != res.CallID || req.Session != "first" {
			r.Errorf("the approver was shown %+v (%v)", req, err)
		}
		first.want(`{"action":"scroll","direction":"down"}`, messages.NotSent, messages.CodeApprovalDenied)
		first.want(`{"action":"batch","steps":[`+click+`,{"action":"scroll","direction":"down"}]}`, messages.NotSent, messages.CodeApprovalDenied)
		first.want(`{"action":"key","keys":"Tab"}`, messages.NotSent, messages.CodeApprovalDenied)
		r.wantEffects(a, 0)

		answering(first, click, messages.AnswerSession)
		first.want(click, messages.Delivered, "")
		answering(second, click, messages.AnswerAlways)
		r.looking("third").want(click, messages.Delivered, "")
		grants, err := r.engine.Grants(r.Context())
		if err != nil || len(grants) != 2 {
			r.Fatalf("the grants are %+v (%v)", grants, err)
		}
		r.must(r.engine.Revoke(r.Context(), grants[1]))
		first.want(click, messages.Delivered, "") // by the grant that was made on the other node
		r.must(r.engine.Revoke(r.Context(), grants[0]))

		ctx, giveUp := context.WithCancel(r.Context())
		waiting := first.start(ctx, click)
		req = <-asked
		giveUp()
		if res := <-waiting; res.Code != messages.CodeCancelled || !errors.Is(res.Cause, context.Canceled) {
			r.Errorf("a caller that gave up got %s", res.Text())
		}
		if err := r.engine.Answer(r.Context(), req.ID, messages.Decision{Answer: messages.AnswerOnce}); !errors.Is(err, deskhand.ErrNotFound) {
			r.Errorf("a late answer gave %v", err)
		}
		r.wantEffects(a, 3)
		r.wantEffects(b, 2)
	})
}

func TestASessionWorksAsOnOneMachine(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		events := r.engine.Subscribe(r.Context())
		a := r.addNode("a", nodeSpec{})
		s := r.looking("s")
		if catalog, err := s.Capabilities(r.Context()); err != nil || !catalog.Has("click") {
			r.Errorf("the catalog is %+v (%v)", catalog, err)
		}
		if info := s.info(); info.Node != r.info("a").ID || info.State != messages.StateReady || info.App != "Zenity" || s.LastScreenshot() == nil {
			r.Errorf("the session is %+v", info)
		}
		const typing = `{"action":"type","text":"hunter2","idempotency_key":"k"}`
		typed := s.want(typing, messages.Delivered, "")
		if entries := r.inputs(); len(entries) != 1 || entries[0].CallID != typed.CallID || entries[0].Outcome != messages.Delivered {
			r.Errorf("the journal has %+v", entries)
		}
		if all := r.stored(""); !strings.Contains(all, typed.CallID) || strings.Contains(all, "hunter2") {
			r.Errorf("etcd has:\n%s", all)
		}
		batch := s.want(`{"action":"batch","steps":[`+click+`,{"action":"capture","force_image":true}]}`, messages.Delivered, "")
		if image := batch.Steps[1].Image; batch.Image == nil && image == nil {
			r.Errorf("the batch lost its picture: %s", batch.Text())
		}

		r.must(s.Pause(r.Context()))
		s.want(click, messages.NotSent, messages.CodeHumanHasControl)
		r.must(s.Resume(r.Context()))
		s.want(click, messages.NotSent, messages.CodeFreshStateRequired)

		b := r.addNode("b", nodeSpec{})
		other := r.looking("other")
		if res := other.want(typing, messages.Delivered, ""); !res.Replayed || other.info().Node != r.info("b").ID {
			r.Errorf("a repeat on another node got %s", res.Text())
		}
		other.want(keyed, messages.NotSent, messages.CodeIdempotencyConflict)
		r.wantEffects(a, 2)
		r.wantEffects(b, 0)

		s.want(capture, messages.Delivered, "")
		hang := a.Inject(sim.Fault{Kind: sim.LateReply, Tool: "click"})
		cutShort := s.start(r.Context(), click)
		r.must(hang.Wait(r.Context()))
		closed := make(chan error)
		go func() { closed <- s.Close() }()
		r.wantResult(<-cutShort, messages.Unknown, messages.CodeClosed)
		hang.Release()
		r.must(<-closed)
		s.want(click, messages.NotSent, messages.CodeClosed)
		if _, err := r.engine.FindSession("s"); !errors.Is(err, deskhand.ErrNotFound) || strings.Contains(r.stored("sessions/"), `"s"`) {
			r.Errorf("a closed session is still there (%v)", err)
		}
		r.open("s", deskhand.SessionOptions{}).want(click, messages.NotSent, messages.CodeNoTarget)
		r.eventually("the inputs to leave etcd", func() bool { return len(r.inputs()) == 3 && r.stored("inputs/") == "" })

		counts := map[messages.EventKind]int{}
		for event := range events {
			if event.Session == "s" && event.State == messages.StateClosed {
				break
			} else if event.Session == "s" && (event.Kind != messages.EventAction || event.CallID == typed.CallID) {
				counts[event.Kind]++
			}
		}
		if counts[messages.EventAction] != 1 || counts[messages.EventGeneration] != 1 || counts[messages.EventPause] != 2 {
			r.Errorf("the events were %v", counts)
		}
	})
}

// The repeat learns that its key is free, and waits for approval while the first
// call lands and its key moves from etcd to the gate's store.
func TestADesktopsSecretsReachItsNodeAndAreNotStored(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", nodeSpec{})
		s := r.open("s", deskhand.SessionOptions{Secrets: []messages.Secret{{Name: "form", App: "zenity", Value: "hunter2"}}})
		s.want(capture, messages.Delivered, "")
		s.want(`{"action":"type","text":"{{secret:other}}"}`, messages.NotSent, messages.CodeSecretUnavailable)
		s.want(`{"action":"type","text":"{{secret:form}}"}`, messages.NotSent, messages.CodeBlocked) // A driver is never given one.
		r.wantEffects(a, 0)
		if all := r.stored(""); strings.Contains(all, "hunter2") {
			r.Errorf("etcd has:\n%s", all)
		}
	})
}

func TestAKeyHoldsWhileItMovesOutOfEtcd(t *testing.T) {
	asked, approve := make(chan struct{}), make(chan struct{})
	config := deskhand.Config{Approver: approval.Func(func(_ context.Context, req messages.ApprovalRequest) (messages.Decision, error) {
		if req.Session == "slow" {
			close(asked)
			<-approve
		}
		return messages.Decision{Answer: messages.AnswerOnce}, nil
	})}
	withGate(t, config, func(r *rig) {
		a := r.addNode("a", nodeSpec{})
		quick := r.looking("quick")
		repeated := r.looking("slow").start(r.Context(), keyed)
		<-asked
		quick.want(keyed, messages.Delivered, "")
		r.eventually("the key to leave etcd", func() bool { return r.stored("claims/")+r.stored("inputs/") == "" })
		close(approve)
		if res := r.wantResult(<-repeated, messages.Delivered, ""); !res.Replayed {
			r.Errorf("the repeat got %s", res.Text())
		}
		quick.want(`{"action":"click","element":1,"idempotency_key":"k"}`, messages.NotSent, messages.CodeIdempotencyConflict)
		r.wantEffects(a, 1)
	})
}

func TestSessionsArePlacedByLabelsAndRoom(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		eu := deskhand.SessionOptions{Labels: map[string]string{"region": "eu"}}
		early := r.open("early", eu)
		early.want(capture, messages.NotSent, messages.CodeDriverUnavailable)
		r.addNode("small", nodeSpec{NodeOptions: fleet.NodeOptions{Capacity: 1, Labels: eu.Labels}})
		r.addNode("large", nodeSpec{NodeOptions: fleet.NodeOptions{Capacity: 3}})
		plain := r.looking("plain")
		early.want(capture, messages.Delivered, "")
		late := r.open("late", eu)
		late.want(capture, messages.NotSent, messages.CodeOverloaded)
		if err := plain.Configure(r.Context(), eu); !errors.Is(err, messages.CodeInvalidAction) {
			r.Errorf("a session was given labels that its node lacks: %v", err)
		}

		r.must(r.engine.Drain(r.Context(), "large"))
		plain.want(click, messages.Delivered, "")
		next := r.open("next", deskhand.SessionOptions{})
		next.want(capture, messages.NotSent, messages.CodeOverloaded)
		r.must(r.engine.Undrain(r.Context(), r.info("large").ID))
		next.want(capture, messages.Delivered, "")
		r.must(early.Close())
		late.want(capture, messages.Delivered, "")
		if small, large := r.info("small").Sessions, r.info("large").Sessions; !slices.Equal(small, []string{"late"}) || !slices.Equal(large, []string{"next", "plain"}) {
			r.Errorf("the nodes hold %v and %v", small, large)
		}
		if err := r.engine.Drain(r.Context(), "nobody"); !errors.Is(err, deskhand.ErrNotFound) {
			r.Errorf("draining an unknown node gave %v", err)
		}
	})
}

func TestBadOptionsAreNamed(t *testing.T) {
	certs := t.TempDir()
	if err := fleet.WriteCerts(certs); err != nil {
		t.Fatal(err)
	}
	if err := fleet.WriteCerts(certs); err == nil {
		t.Error("a fleet's certificates were replaced")
	}
	check := func(want string, err error) {
		if !errors.Is(err, deskhand.ErrInvalidConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a word of %q", err, want)
		}
	}
	for want, options := range map[string]fleet.GateOptions{
		"a folder":           {Certs: certs},
		"engine fleet certs": {Certs: t.TempDir(), EtcdDir: "x"},
		"valid for node":     {Certs: certs + "/node", EtcdDir: "x"},
		"advertise":          {Certs: certs, EtcdDir: "x", Listen: ":8766"},
		"external etcd":      {Certs: certs, EtcdDir: "x", Standby: true},
		"is not like":        {Certs: certs, Etcd: []string{"http://127.0.0.1:2379"}},
		`"8767"`:             {Certs: certs, EtcdDir: "x", EtcdListen: "8767"},
	} {
		_, err := fleet.OpenGate(t.Context(), options)
		check(want, err)
	}
	join := []string{"127.0.0.1:1"}
	for want, options := range map[string]fleet.NodeOptions{
		"address of the fleet's etcd": {Certs: certs},
		"cannot be dialled":           {Certs: certs, Join: []string{":8767"}},
		"name":                        {Certs: certs, Join: join, Name: "a/b"},
		"label":                       {Certs: certs, Join: join, Labels: map[string]string{"gpu": ""}},
		"lease":                       {Certs: certs, Join: join, Lease: 5},
		"kept for":                    {Certs: certs, Join: join, Keep: time.Second},
		"valid for gate":              {Certs: certs + "/gate", Join: join},
	} {
		_, err := fleet.Join(t.Context(), deskhand.Config{}, options)
		check(want, err)
	}
}

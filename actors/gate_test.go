package actors_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/store"
	m "github.com/deskhand-engine/deskhand/messages"
)

func queued(s *deskSetup) { s.Policy.Queue = true }

func answering(decision m.Decision, asked *atomic.Int32) approval.Func {
	return func(context.Context, m.ApprovalRequest) (m.Decision, error) {
		asked.Add(1)
		return decision, nil
	}
}

// settle runs an action that must ask, and answers it.
func (d *desk) settle(s *deskhand.Session, action string, decision m.Decision) m.Result {
	d.Helper()
	done := d.start(d.Context(), s, action)
	d.must(d.Answer(d.Context(), d.pending().ID, decision))
	return <-done
}

func TestNothingChangesWithoutAGrant(t *testing.T) {
	approvers := map[string]struct {
		approver approval.Func
		code     m.Code
	}{
		"nobody": {nil, m.CodeApprovalUnavailable},
		"unavailable": {func(context.Context, m.ApprovalRequest) (m.Decision, error) {
			return m.Decision{}, approval.ErrUnavailable
		}, m.CodeApprovalUnavailable},
		"denies":    {answering(m.Decision{Answer: m.AnswerDeny}, new(atomic.Int32)), m.CodeApprovalDenied},
		"gibberish": {answering(m.Decision{Answer: "yes"}, new(atomic.Int32)), m.CodeApprovalDenied},
		"no answer": {answering(m.Decision{}, new(atomic.Int32)), m.CodeApprovalDenied},
		"panics":    {func(context.Context, m.ApprovalRequest) (m.Decision, error) { panic("boom") }, m.CodeApprovalDenied},
		"errs": {func(context.Context, m.ApprovalRequest) (m.Decision, error) {
			return m.Decision{Answer: m.AnswerAlways}, errors.New("broken")
		}, m.CodeApprovalDenied},
		"agrees too late": {func(ctx context.Context, _ m.ApprovalRequest) (m.Decision, error) {
			<-ctx.Done()
			return m.Decision{Answer: m.AnswerAlways}, nil
		}, m.CodeApprovalTimeout},
	}
	for name, c := range approvers {
		t.Run(name, func(t *testing.T) {
			onDesk(t, func(s *deskSetup) { s.Approver = c.approver }, func(d *desk) {
				d.ok(d.do(captureForm))
				for action, res := range map[m.Kind]m.Result{
					"click":      d.do(clickName),
					"launch_app": d.do(`{"action":"launch_app","app":"mousepad"}`),
					"focus_app":  d.do(`{"action":"focus_app","app":"mousepad"}`),
					"batch":      d.do(`{"action":"batch","steps":[` + clickName + `]}`),
					"type_text":  d.raw("type_text", `{"text":"x"}`),
					"set_config": d.raw("set_config", `{"max_image_dimension":9}`),
				} {
					if d.fails(res, m.NotSent, c.code); !strings.HasPrefix(res.Message, "BLOCKED") || res.Action != action {
						d.Errorf("%s: %s", action, res.Text())
					}
				}
				d.landed(0)
				d.asked("set_config", 0)
				if grants, _ := d.Grants(d.Context()); len(grants) > 0 {
					d.Errorf("grants: %+v", grants)
				}
			})
		})
	}
}

func TestDenialTellsTheModelWhy(t *testing.T) {
	onDesk(t, queued, func(d *desk) {
		d.ok(d.do(captureForm))
		res := d.settle(d.session, clickName, m.Decision{Answer: m.AnswerDeny, Reason: "use the other form"})
		if !strings.Contains(res.Message, "use the other form") {
			d.Error(res.Message)
		}
	})
}

func TestGrantCoversOneKeyOfOneSession(t *testing.T) {
	var asked atomic.Int32
	onDesk(t, func(s *deskSetup) { s.Approver = answering(m.Decision{Answer: m.AnswerSession}, &asked) }, func(d *desk) {
		asks := func(want int32, res m.Result) {
			d.Helper()
			if d.ok(res); asked.Swap(0) != want {
				d.Fatalf("%s should have asked %d times", res.Action, want)
			}
		}
		asks(0, d.do(captureForm))
		asks(1, d.do(clickName))
		asks(0, d.do(clickName))
		asks(0, d.raw("click", `{"x":90,"y":40}`))
		asks(1, d.do(`{"action":"click","element":0,"button":"right"}`))
		asks(1, d.do(`{"action":"click","element":0,"delivery_mode":"foreground"}`))
		asks(1, d.do(`{"action":"click","element":0,"delivery_mode":"foreground","bring_to_front":true}`))

		first := d.session
		d.session = d.open("other")
		asks(0, d.do(captureForm))
		asks(1, d.do(clickName))

		d.must(first.Close())
		d.session = d.open("main")
		asks(0, d.do(captureForm))
		asks(1, d.do(clickName))
	})
}

func TestAlwaysIsOneStoredGrantThatCanBeRevoked(t *testing.T) {
	onDesk(t, queued, func(d *desk) {
		d.ok(d.do(captureForm))
		d.ok(d.settle(d.session, clickName, m.Decision{Answer: m.AnswerAlways}))
		d.session = d.open("other")
		d.ok(d.do(captureForm))
		reads := len(d.driver.Requests("list_windows"))
		d.ok(d.do(clickName))
		d.asked("list_windows", reads+1) // Only the check for the approval page: nothing was described.

		for _, answer := range []m.Answer{m.AnswerSession, m.AnswerOnce} {
			grants, err := d.Grants(d.Context())
			if err != nil || len(grants) != 1 || grants[0].Key != "cua:click:background" {
				d.Fatalf("grants: %+v, %v", grants, err)
			}
			d.must(d.Revoke(d.Context(), grants[0]))
			if err := d.Revoke(d.Context(), grants[0]); !errors.Is(err, deskhand.ErrNotFound) {
				d.Errorf("a second revocation gave %v", err)
			}
			d.ok(d.settle(d.session, clickName, m.Decision{Answer: answer}))
		}
		d.ok(d.settle(d.session, clickName, m.Decision{Answer: m.AnswerOnce}))
	})
}

func TestGrantNarrowedToAnApp(t *testing.T) {
	for _, answer := range []m.Answer{m.AnswerSession, m.AnswerAlways} {
		onDesk(t, queued, func(d *desk) {
			narrowed := m.Decision{Answer: answer, OnlyApp: true}
			d.ok(d.do(captureForm))
			d.ok(d.settle(d.session, clickName, narrowed))
			d.ok(d.do(clickName))
			d.ok(d.do(`{"action":"capture","app":"mousepad"}`))
			d.fails(d.settle(d.session, clickName, m.Decision{Answer: m.AnswerDeny}), m.NotSent, m.CodeApprovalDenied)

			d.ok(d.settle(d.session, `{"action":"launch_app","app":"zenity"}`, narrowed))
			d.ok(d.do(`{"action":"launch_app","app":"zenity","arguments":["--info"]}`))
			d.fails(d.settle(d.session, `{"action":"launch_app","app":"mousepad"}`, m.Decision{Answer: m.AnswerDeny}), m.NotSent, m.CodeApprovalDenied)
			if grants, _ := d.Grants(d.Context()); len(grants) != 2 || grants[0].App != "Zenity" || grants[1].App != "zenity" {
				d.Errorf("grants: %+v", grants)
			}
		})
	}
}

func TestAnAnswerCanGrantPrepareAndThenOneControl(t *testing.T) {
	const clickOK, clickCancel = `{"action":"click","label":"OK"}`, `{"action":"click","label":"Cancel"}`
	for _, answer := range []m.Answer{m.AnswerSession, m.AnswerAlways} {
		onDesk(t, queued, func(d *desk) {
			offers := func(action, want string, decision m.Decision) m.Result {
				d.Helper()
				done := d.start(d.Context(), d.session, action)
				req := d.pending()
				var scopes []string
				for _, offer := range req.Offers {
					scopes = append(scopes, string(offer.Scope))
				}
				if got := strings.Join(scopes, " "); got != want {
					d.Errorf("%s offers %q, want %q", action, got, want)
				}
				if err := d.Answer(d.Context(), req.ID, m.Decision{Answer: answer, Scope: "everything"}); !errors.Is(err, m.CodeInvalidAction) {
					d.Errorf("a scope that is not offered gave %v", err)
				}
				d.must(d.Answer(d.Context(), req.ID, decision))
				return <-done
			}
			deny := m.Decision{Answer: m.AnswerDeny}
			d.ok(d.do(captureForm))
			offers(clickOK, "prepare prepare-anywhere this here anywhere", deny)
			offers(`{"action":"get_clipboard"}`, "anywhere", deny)
			offers(`{"action":"confirm","text":"Go on?"}`, "", deny)
			d.ok(offers(clickName, "prepare prepare-anywhere here anywhere", m.Decision{Answer: answer, Scope: m.ScopePrepare}))
			d.ok(d.do(`{"action":"type","label":"Email","text":"a@b.example"}`))

			const save = `{"action":"key","keys":"ctrl+s","delivery_mode":"foreground"}`
			d.ok(offers(save, "this here anywhere", m.Decision{Answer: answer, Scope: m.ScopeThis}))
			d.ok(d.do(save))
			offers(`{"action":"key","keys":"ctrl+q"}`, "this here anywhere", deny)
			offers(`{"action":"key","keys":"enter"}`, "here anywhere", deny)
			offers(clickCancel, "this here anywhere", deny)

			grants, _ := d.Grants(d.Context())
			if len(grants) != 2 || grants[0].Key != approval.PrepareKey || approval.Describe(grants[1]) != `press ctrl+s of "Sign up" in Zenity` {
				d.Fatalf("grants: %+v", grants)
			}
			d.must(d.Revoke(d.Context(), grants[1]))
			offers(save, "this here anywhere", deny)
		})
	}
}

func TestAnApproversScopeThatWasNotOfferedIsADenial(t *testing.T) {
	onDesk(t, func(s *deskSetup) {
		s.Approver = answering(m.Decision{Answer: m.AnswerSession, Scope: m.ScopePrepare}, new(atomic.Int32))
	}, func(d *desk) {
		d.ok(d.do(captureForm))
		d.ok(d.do(clickName))
		d.fails(d.do(`{"action":"click","label":"OK"}`), m.NotSent, m.CodeApprovalDenied)
		d.landed(1)
	})
}

func TestNarrowedGrantServesARunWithNobodyToAsk(t *testing.T) {
	memory := store.NewMemory()
	onDesk(t, func(s *deskSetup) { s.Store = memory }, func(d *desk) {
		for _, key := range []string{"cua:focus_app:background", "cua:click:background"} {
			d.must(memory.Grant(d.Context(), m.Grant{Key: key, App: "Mousepad"}))
		}
		d.fails(d.do(clickName), m.NotSent, m.CodeNoTarget)
		d.ok(d.do(`{"action":"focus_app","app":"mousepad"}`))
		d.fails(d.do(`{"action":"focus_app","app":"zenity"}`), m.NotSent, m.CodeApprovalUnavailable)
	})
}

func TestDenyRuleBeatsEveryGrantAndTheBypass(t *testing.T) {
	onDesk(t, func(s *deskSetup) {
		s.Policy = approval.Policy{Allow: []string{"cua:*"}, Bypass: true, Deny: []string{"CUA:Click:*"}, Unattended: []approval.Run{approval.Cron}}
	}, func(d *desk) {
		d.must(d.session.Configure(d.Context(), deskhand.SessionOptions{Bypass: true, Run: approval.Cron}))
		d.ok(d.do(captureForm))
		d.fails(d.do(clickName), m.NotSent, m.CodeApprovalDenied)
		d.fails(d.raw("click", `{"x":90,"y":40}`), m.NotSent, m.CodeApprovalDenied)
		d.fails(d.do(`{"action":"key","keys":"ctrl-alt-del"}`), m.NotSent, m.CodeBlocked)
		d.landed(0)
		d.ok(d.do(`{"action":"type","text":"x"}`))
	})
}

func TestUnattendedRunsAndSessionBypass(t *testing.T) {
	onDesk(t, func(s *deskSetup) { s.Policy.Unattended = []approval.Run{approval.Cron} }, func(d *desk) {
		for i, c := range []struct {
			options deskhand.SessionOptions
			allowed bool
		}{
			{deskhand.SessionOptions{Bypass: true}, true},
			{deskhand.SessionOptions{Run: approval.Cron}, true},
			{deskhand.SessionOptions{Run: approval.Cron, Approver: answering(m.Decision{Answer: m.AnswerDeny}, new(atomic.Int32))}, false},
			{deskhand.SessionOptions{Run: approval.Server}, false},
			{deskhand.SessionOptions{}, false},
		} {
			d.session = d.open(fmt.Sprint(i))
			d.must(d.session.Configure(d.Context(), c.options))
			d.ok(d.do(captureForm))
			if res := d.do(clickName); res.OK != c.allowed {
				d.Errorf("%+v: %s", c.options, res.Text())
			}
		}
	})
}

func TestRequestShowsWhatWouldHappen(t *testing.T) {
	onDesk(t, queued, func(d *desk) {
		shown := func(action string) m.ApprovalRequest {
			done := d.start(d.Context(), d.session, action)
			req := d.pending()
			d.must(d.Answer(d.Context(), req.ID, m.Decision{Answer: m.AnswerDeny}))
			<-done
			return req
		}
		d.ok(d.do(captureForm))
		req := shown(`{"action":"type","element":1,"text":"a\n\u001b[2J\u202eb","delivery_mode":"foreground"}`)
		if req.Key != "cua:type:foreground" || req.Action != "type" || req.App != "Zenity" || req.WindowTitle != "Sign up" || req.Session != "main" ||
			req.Element.Label != "Email" || req.Element.Bounds.Empty() || req.Screenshot == nil || !req.Foreground || req.Text != `a\n\x1b[2J\u202eb` {
			d.Errorf("%+v", req)
		}
		for _, action := range []string{`{"action":"set_value","element":2,"value":"hunter2"}`, `{"action":"type","text":"hunter2"}`} {
			if req := shown(action); strings.Contains(req.Text+req.Detail, "hunter2") || req.Text == "" {
				d.Errorf("a password is not masked: %+v", req)
			}
		}
	})
}

func TestRequestIsAnsweredOnlyByItsIDAndOnlyOnce(t *testing.T) {
	onDesk(t, queued, func(d *desk) {
		once := m.Decision{Answer: m.AnswerOnce}
		stale := func(id string) {
			d.Helper()
			if err := d.Answer(d.Context(), id, m.Decision{Answer: m.AnswerAlways}); !errors.Is(err, deskhand.ErrNotFound) {
				d.Fatalf("answering %q gave %v", id, err)
			}
		}
		d.ok(d.do(captureForm))
		done := d.start(d.Context(), d.session, clickName)
		expired := d.pending().ID
		d.fails(<-done, m.NotSent, m.CodeApprovalTimeout)

		ctx, cancel := context.WithTimeout(d.Context(), time.Minute)
		done = d.start(ctx, d.session, clickName)
		if left := time.Until(d.pending().Expires); left != time.Minute {
			d.Errorf("the request expires in %v, and its caller in a minute", left)
		}
		abandoned := d.pending().ID
		cancel()
		d.fails(<-done, m.NotSent, m.CodeCancelled)

		done = d.start(d.Context(), d.session, clickName)
		current := d.pending().ID
		stale(expired)
		stale(abandoned)
		stale("")
		d.waiting(done)
		d.must(d.Answer(d.Context(), current, once))
		stale(current)
		d.ok(<-done)
		d.landed(1)
	})
}

func TestChangeDuringTheWaitStopsTheAction(t *testing.T) {
	for name, change := range map[string]func(*desk, int){
		"restart":  func(d *desk, _ int) { d.kill() },
		"closed":   func(d *desk, window int) { d.driver.CloseWindow(window) },
		"retitled": func(d *desk, window int) { d.driver.Retitle(window, "Delete account") },
	} {
		t.Run(name, func(t *testing.T) {
			onDesk(t, queued, func(d *desk) {
				window := d.ok(d.do(captureForm)).WindowID
				done := d.start(d.Context(), d.session, clickName)
				change(d, int(window))
				d.must(d.Answer(d.Context(), d.pending().ID, m.Decision{Answer: m.AnswerOnce}))
				d.fails(<-done, m.NotSent, m.CodeTargetChanged)
				d.asked("click", 0)
			})
		})
	}
}

func TestWaitHoldsUpNobodyAndIsNotTheCallsTime(t *testing.T) {
	onDesk(t, func(s *deskSetup) { queued(s); s.CallTimeout, s.IdleTimeout = time.Second, time.Minute }, func(d *desk) {
		d.ok(d.do(captureForm))
		done := d.start(d.Context(), d.session, `{"action":"click","element":0,"delivery_mode":"foreground"}`)
		first := d.pending().ID

		d.session = d.open("other")
		d.must(d.session.Configure(d.Context(), deskhand.SessionOptions{Bypass: true}))
		d.ok(d.do(captureForm))
		d.ok(d.do(`{"action":"click","element":0,"delivery_mode":"foreground"}`))

		time.Sleep(4 * time.Minute)
		d.must(d.Answer(d.Context(), first, m.Decision{Answer: m.AnswerOnce}))
		d.ok(<-done)
	})
}

func TestClosingDeniesTheWaiters(t *testing.T) {
	for _, closeIt := range []func(*desk) error{func(d *desk) error { return d.session.Close() }, func(d *desk) error { return d.Close() }} {
		onDesk(t, queued, func(d *desk) {
			d.ok(d.do(captureForm))
			done := d.start(d.Context(), d.session, clickName)
			id := d.pending().ID
			d.must(closeIt(d))
			d.fails(<-done, m.NotSent, m.CodeApprovalDenied)
			if d.Answer(d.Context(), id, m.Decision{Answer: m.AnswerOnce}) == nil {
				d.Error("the request outlived its session")
			}
			d.landed(0)
		})
	}
}

package server_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server"
	"github.com/deskhand-engine/deskhand/sim"
)

var allowAll = setup{policy: approval.Policy{Allow: []string{"cua:*"}}}

// card returns the fields of the overview's card of a client, and the path of its session.
func (r *rig) card(client, fields string) (got, path string) {
	r.Helper()
	overview, card := r.admin("/v1/overview"), fmt.Sprintf(`sessions.#(client==%q).`, client)
	return overview.get(card + fields), "/v1/sessions/" + overview.get(card+"id")
}

func TestRequestThatNobodyWaitsForIsWithdrawn(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		client := r.mcp(token, nil)
		client.want("", captureForm)
		_, path := r.card("test", "id")
		ctx, leave := context.WithCancel(r.Context())
		for _, end := range []func(){leave, func() { r.want(204, adminToken, "POST "+path+"/pause", "") }} {
			click := client.start(ctx, clickName)
			r.nextApproval()
			end()
			<-click
			synctest.Wait()
			ctx = r.Context()
		}
		metrics := r.admin("/metrics").body
		wantLines(r, metrics, `deskhand_approvals_total{answer="withdrawn"} 2`)
		if got := r.admin(path + "/timeline").get(`timeline.#(answer=="withdrawn")#|#`); got != "2" || strings.Contains(metrics, `answer="deny"`) {
			r.Errorf("%s were withdrawn; metrics:\n%s", got, metrics)
		}
	})
}

func TestNewGrantSettlesOnlyWhatItCovers(t *testing.T) {
	for answer, settled := range map[string]int{`"once"`: 1, `"session"`: 1, `"always","only_app":true`: 2, `"always"`: 3} {
		simulated(t, setup{}, func(r *rig) {
			r.driver.AddWindow(sim.Window{App: "Other", Fields: []sim.Field{{Label: "Name"}}})
			for _, c := range [][2]string{{"Zenity", clickName}, {"Zenity", clickName}, {"Other", clickName}, {"Zenity", `{"action":"type","element":0,"text":"a"}`}} {
				client := r.mcp(token, nil)
				client.want("", `{"action":"capture","app":"`+c[0]+`"}`)
				ctx, leave := context.WithCancel(r.Context())
				defer leave()
				client.start(ctx, c[1])
				time.Sleep(time.Second)
			}
			r.want(204, adminToken, "POST /v1/approvals/"+r.nextApproval().ID, `{"answer":`+answer+`}`)
			time.Sleep(time.Second)
			r.wantEffects(settled)
			if left := r.admin("/v1/approvals").getInt("approvals.#"); left != 4-settled {
				r.Errorf("%s left %d requests", answer, left)
			}
		})
	}
}

func TestRequestAfterAnInputHasACurrentPicture(t *testing.T) {
	simulated(t, setup{policy: approval.Policy{Allow: []string{"cua:type:*"}}}, func(r *rig) {
		client := r.mcp(token, nil)
		client.want("", captureForm)
		client.want("", `{"action":"type","element":0,"text":"Ada"}`)
		click := client.start(r.Context(), clickName)
		req := r.nextApproval()
		if r.admin("/v1/approvals/"+req.ID+"/screenshot").body == r.admin("/v1/sessions/"+req.Session+"/screenshot").body {
			r.Error("the picture is from before the typing")
		}
		r.answer(204, req.ID, "once")
		if res := <-click; !res.OK {
			r.Errorf("the new picture spoilt the capture: %+v", res)
		}
	})
}

func TestTimelineHasEachStepForAWhileButNoTypedText(t *testing.T) {
	simulated(t, allowAll, func(r *rig) {
		client := r.mcp(token, nil)
		client.want("", captureForm)
		client.want("", `{"action":"batch","steps":[{"action":"type","element":0,"text":"hunter2","capture_after":true},`+
			`{"action":"key","keys":"q","delivery_mode":"foreground"},{"action":"key","keys":"ctrl+a","delivery_mode":"foreground"},{"action":"click","element":0}]}`)
		client.Close()
		time.Sleep(14 * time.Minute)
		state, path := r.card("test", "state")
		timeline := r.admin(path + "/timeline")
		const steps = `timeline.#(action=="batch").steps.`
		want := `[["type","Name",7],["key",1],["key","ctrl+a"],["click",""]]` // The driver names a field that is filled by its text.
		if got := timeline.get(steps + "#.[action,element.label,characters,detail]"); got != want || state != "closed" || strings.Contains(timeline.body, "hunter2") || strings.Contains(timeline.body, `"q"`) {
			r.Errorf("the session is %s, with the steps %s in %s", state, got, timeline.body)
		}
		before, after := "/v1/pictures/"+timeline.get(steps+"0.picture.version"), "/v1/pictures/"+timeline.get(steps+"3.picture.version")
		if r.admin(before).body == r.admin(after).body {
			r.Error("both steps have one picture")
		}
		time.Sleep(3 * time.Minute)
		r.want(404, adminToken, "GET "+path+"/timeline", "")
		r.want(404, adminToken, "GET "+before, "")
	})
}

func TestPauseOutlastsAReconnection(t *testing.T) {
	simulated(t, allowAll, func(r *rig) {
		first := r.mcpAs("a", token, nil)
		first.want("", captureForm)
		_, path := r.card("a", "id")
		r.want(204, adminToken, "POST "+path+"/pause", "")
		first.Close()
		second := r.mcpAs("a", token, nil)
		second.want(messages.CodeHumanHasControl, captureForm)
		r.mcpAs("b", token, nil).want("", captureForm)
		second.Close()

		time.Sleep(time.Hour)
		paused, path := r.card("a", "paused")
		if paused != "true" {
			r.Errorf("no card offers to resume it: %s", r.admin("/v1/overview").body)
		}
		r.want(204, adminToken, "POST "+path+"/resume", "")
		r.mcpAs("a", token, nil).want("", captureForm)
	})
}

func TestPauseOutlastsARestart(t *testing.T) {
	s := allowAll
	s.store, s.tcp = openStore(t, t.TempDir()), true
	r := newRig(t, s)
	r.mcpAs("a", token, nil).want("", captureForm)
	_, path := r.card("a", "id")
	r.want(204, adminToken, "POST "+path+"/pause", "")
	r.stop()

	r = newRig(t, s)
	if paused, at := r.card("a", "paused"); paused != "true" || at != path {
		t.Errorf("no card offers to resume it: %s", r.admin("/v1/overview").body)
	}
	client := r.mcpAs("a", token, nil)
	client.want(messages.CodeHumanHasControl, captureForm)
	r.mcpAs("b", token, nil).want("", captureForm)
	r.want(204, adminToken, "POST "+path+"/resume", "")
	client.want("", captureForm)
	r.stop()

	newRig(t, s).mcpAs("a", token, nil).want("", captureForm)
}

func TestPauseOutlastsAHostsRestartOfItsEngine(t *testing.T) {
	s := allowAll
	s.store = store.NewMemory()
	for _, life := range []struct {
		want messages.Code
		last func(*deskhand.Session, context.Context) error
	}{{"", (*deskhand.Session).Pause}, {messages.CodeHumanHasControl, (*deskhand.Session).Resume}, {"", (*deskhand.Session).Resume}} {
		simulated(t, s, func(r *rig) {
			session, err := r.engine.Session("stdio")
			r.must(err)
			ours, theirs := net.Pipe()
			served := make(chan error)
			go func() { served <- server.ServeStdio(r.Context(), session, ours, ours, server.StdioOptions{}) }()
			host, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(r.Context(), &mcp.IOTransport{Reader: theirs, Writer: theirs}, nil)
			r.must(err)
			toolClient{host, r.T}.want(life.want, captureForm)
			r.must(life.last(session, r.Context()))
			host.Close()
			<-served
		})
	}
}

func TestAgentAsksForAPersonUntilItIsTold(t *testing.T) {
	simulated(t, allowAll, func(r *rig) {
		const ask = `{"action":"ask_person","text":"Sign in"}`
		client := r.mcp(token, nil)
		wantReason := func(want string) {
			r.Helper()
			if got, _ := r.card("test", "person.reason"); got != want {
				r.Errorf("it asks for %q, want %q", got, want)
			}
		}
		client.want(messages.CodeInvalidAction, `{"action":"batch","steps":[`+ask+`]}`)
		client.want(messages.CodePersonPending, ask)
		wantReason("Sign in")
		client.want("", captureForm) // It has gone on to other work.
		wantReason("")
		client.want(messages.CodePersonPending, ask)
		time.Sleep(3 * time.Minute) // It has gone away.
		wantReason("")

		// A person takes longer than one call waits, and hands back between two.
		_, path := r.card("test", "id")
		asking := client.start(r.Context(), ask)
		synctest.Wait()
		r.want(204, adminToken, "POST "+path+"/pause", "")
		if res := <-asking; res.Code != messages.CodePersonPending {
			r.Errorf("%+v", res)
		}
		time.Sleep(5 * time.Minute)
		client.want(messages.CodeHumanHasControl, captureForm)
		wantReason("Sign in")
		r.want(204, adminToken, "POST "+path+"/resume", "")
		client.want("", ask)
		client.want("", captureForm)

		// A person who needed no pause has changed the screen all the same.
		asking = client.start(r.Context(), ask)
		synctest.Wait()
		r.want(204, adminToken, "POST "+path+"/resume", "")
		if res := <-asking; !res.OK {
			r.Errorf("%+v", res)
		}
		client.want(messages.CodeFreshStateRequired, clickName)

		r.want(400, adminToken, "POST "+path+"/decline", "")
		asking = client.start(r.Context(), ask)
		synctest.Wait()
		r.want(204, adminToken, "POST "+path+"/decline", `{"reason":"use the guest account"}`)
		if res := <-asking; res.Code != messages.CodeApprovalDenied || !strings.Contains(res.Message, "guest account") {
			r.Errorf("%+v", res)
		}
		r.want(409, adminToken, "POST "+path+"/views", "") // Its desktop is not private.
	})
}

func TestPauseHoldsAConversationsOwnToolsWhateverIsGranted(t *testing.T) {
	s := playing(func(_ context.Context, turn *sim.AgentTurn) { turn.Say(fmt.Sprint(turn.Ask("execute", "make"))) })
	s.tcp, s.options, s.policy.Allow = true, server.Options{Computer: true}, []string{"acp:*"}
	r := newRig(t, s)
	for _, step := range [][2]string{{"true", "pause"}, {"false", "resume"}, {"true", "pause"}} {
		if got := r.want(200, token, chatRoute, hello, conversation, "build").get("choices.0.message.content"); got != step[0] {
			t.Errorf("before the %s, the command was allowed: %s", step[1], got)
		}
		_, path := r.card("sim (build)", "id")
		r.want(204, adminToken, "POST "+path+"/"+step[1], "")
	}
	if cards := r.admin("/v1/overview").getInt("sessions.#"); cards != 1 {
		t.Errorf("the conversation has %d cards", cards)
	}
}

func TestConversationWithoutADesktopHasACard(t *testing.T) {
	simulated(t, playing(func(_ context.Context, turn *sim.AgentTurn) { turn.Ask("execute", "make") }), func(r *rig) {
		go r.want(200, token, chatRoute, hello, conversation, "build")
		req := r.nextApproval()
		synctest.Wait()
		if got, _ := r.card("sim", "[id,chat]"); got != `["build",true]` || req.Session != "build" {
			r.Errorf("the request of %s has the card %s", req.Session, got)
		}
		r.answer(204, req.ID, "once")
		time.Sleep(time.Second)
		if got, _ := r.card("sim", "last.kind"); got != "turn" {
			r.Errorf("it ends with %s", got)
		}
	})
}

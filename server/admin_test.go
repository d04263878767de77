package server_test

import (
	"fmt"
	"image/png"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestAnswerGrantAndRevoke(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		client := r.mcp(token, nil)
		client.want("", captureForm)
		click := client.start(r.Context(), clickName)
		id := r.nextApproval().ID
		listed := r.admin("/v1/approvals")
		size, err := png.DecodeConfig(strings.NewReader(r.admin("/v1/approvals/" + id + "/screenshot").body))
		if want := fmt.Sprintf(`[%q,"Name",%d]`, id, size.Width); err != nil || listed.get("approvals.0.[id,element.label,screenshot.width]") != want {
			r.Errorf("want %s in %s (%v)", want, listed.body, err)
		}
		for _, slip := range []string{"", `{"answer":"yes"}`, `{"answer":"timeout"}`, `{"answer":"always","onlyapp":true}`} {
			r.want(400, adminToken, "POST /v1/approvals/"+id, slip)
		}
		r.want(204, adminToken, "POST /v1/approvals/"+id, `{"answer":"always","only_app":true}`)
		r.answer(404, id, "deny")
		<-click
		client.want("", clickName)

		if got := r.admin("/v1/grants").get("grants.0.[key,app]"); got != `["cua:click:background","Zenity"]` {
			r.Errorf("granted %s", got)
		}
		r.want(404, adminToken, "DELETE /v1/grants?key=cua:click:background", "")
		r.want(204, adminToken, "DELETE /v1/grants?key=cua:click:background&app=Zenity", "")
		client.want(messages.CodeApprovalTimeout, clickName)
		r.wantEffects(2)
	})
}

func TestMaskedTextIsRevealedOnlyToTheAdminWhoAsks(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		client := r.mcp(token, nil)
		client.want("", captureForm)
		typing := client.start(r.Context(), `{"action":"type","text":"hunter2"}`)
		id := r.nextApproval().ID
		if listed := r.admin("/v1/approvals"); strings.Contains(listed.body, "hunter2") || listed.get("approvals.0.revealable") != "true" {
			r.Errorf("listed %s", listed.body)
		}
		r.want(403, token, "GET /v1/approvals/"+id+"/text", "")
		if got := r.admin("/v1/approvals/" + id + "/text").get("text"); got != "hunter2" {
			r.Errorf("revealed %q", got)
		}
		r.answer(204, id, "deny")
		<-typing
		r.want(404, adminToken, "GET /v1/approvals/"+id+"/text", "")
	})
}

func TestPauseAndResume(t *testing.T) {
	simulated(t, setup{policy: approval.Policy{Allow: []string{"cua:*"}}}, func(r *rig) {
		session, err := r.engine.Session("odd/id ?#")
		r.must(err)
		do := func(action string, want messages.Code) {
			if res, _ := session.DoJSON(r.Context(), []byte(action)); res.Code != want {
				r.Errorf("%s: %+v", action, res)
			}
		}
		const path = "/v1/sessions/odd%2Fid%20%3F%23"
		r.want(404, adminToken, "GET "+path+"/screenshot", "")
		do(captureForm, "")
		r.admin(path + "/screenshot")
		r.want(204, adminToken, "POST "+path+"/pause", "")
		do(clickName, messages.CodeHumanHasControl)
		r.want(204, adminToken, "POST "+path+"/resume", "")
		do(clickName, messages.CodeFreshStateRequired)
		r.want(404, adminToken, "POST /v1/sessions/none/pause", "")
		r.wantSessions(1)
	})
}

func TestEventsTimelineAndMetricsTellOfACrashButNotOfTypedText(t *testing.T) {
	simulated(t, setup{policy: approval.Policy{Allow: []string{"cua:click:*", "cua:tool:*"}}}, func(r *rig) {
		stream, err := r.http.Do(r.request(r.Context(), adminToken, "GET /v1/events", ""))
		r.must(err)
		events := make(chan []byte)
		go func() { all, _ := io.ReadAll(stream.Body); events <- all }()

		client := r.mcp(token, nil)
		client.want("", captureForm)
		typing := client.start(r.Context(), `{"action":"type","text":"hunter2"}`)
		id := r.nextApproval().ID
		listing := client.start(r.Context(), `{"action":"list_windows"}`)
		synctest.Wait()
		wantLines(r, r.admin("/metrics").body, "deskhand_approvals_pending 1", "deskhand_queue_depth 1", `deskhand_sessions{state="ready"} 1`)
		r.answer(204, id, "once")
		<-typing
		<-listing
		r.driver.Inject(sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect, Tool: "click"})
		client.want(messages.CodeTransportOutcomeUnknown, clickName)
		client.want("", captureForm)
		raw, err := r.engine.Session("raw")
		r.must(err)
		for i := range 60 {
			raw.Call(r.Context(), deskhand.RawCall{Tool: fmt.Sprint("made_up_", i)})
		}
		synctest.Wait()

		metrics, sessions := r.admin("/metrics").body, r.admin("/v1/sessions")
		wantLines(r, metrics, `deskhand_calls_total{action="click",outcome="unknown"} 1`, "deskhand_driver_restarts_total 1",
			`deskhand_approvals_total{answer="once"} 1`, `deskhand_call_duration_seconds_count{action="other"} 60`,
			`deskhand_call_failures_total{code="transport_outcome_unknown"} 1`)
		if got := sessions.get(`[sessions.0.timeline.#(kind=="generation")#.generation,sessions.1.timeline.#]`); got != "[[1,2],50]" {
			r.Errorf("got %s from %s", got, sessions.body)
		}
		r.stop()
		streamed := string(<-events)
		if !strings.Contains(streamed, `"state":"suspect"`) || strings.Contains(metrics+sessions.body+streamed, "hunter2") || strings.Contains(metrics, "made_up") {
			r.Errorf("events:\n%s\nmetrics:\n%s", streamed, metrics)
		}
	})
}

func wantLines(r *rig, text string, lines ...string) {
	r.Helper()
	for _, line := range lines {
		if !strings.Contains(text, "\n"+line+"\n") {
			r.Errorf("the line %s is missing", line)
		}
	}
}

package computer_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestVerdictsInBothDialects(t *testing.T) {
	// want is: ok, outcome, code, effect, decision, recommended.
	for _, c := range []struct {
		isError               bool
		text, structure, want string
	}{
		{false, "", `{"effect":"confirmed"}`, "true delivered - confirmed done -"},
		{false, "", `{"verified":true}`, "true delivered - confirmed done -"},
		{false, `{"verified":true}`, `null`, "true delivered - confirmed done -"},
		{false, "Clicked.", `null`, "true delivered - - verify_fresh_state -"},
		{false, "", `{"effect":"unverifiable","escalation":{"reason":"delivery_failed","target":"foreground"}}`, "true delivered - unverifiable verify_fresh_state -"},
		{false, "", `{"effect":"suspected_noop","escalation":{"recommended":"px"}}`, "true delivered - suspected_noop verify_fresh_state px"},
		{false, "", `{"effect":"a word from the future"}`, "true delivered - unverifiable verify_fresh_state -"},
		{false, "", `{"status":"refused","refusal":{"code":"permission_denied"}}`, "false refused permission_denied - escalate -"},
		{false, "", `{"status":"refused","refusal":{"code":"novel"}}`, "false unknown novel - verify_fresh_state -"},
		{false, "", `{"effect":"refused","refusal":{"code":"browser_input_trust_unavailable"},"escalation":{"target":"page"}}`, "false unknown browser_input_trust_unavailable - verify_fresh_state -"},
		{true, "", `{"status":"refused","refusal":{"code":"menu_path_unavailable"}}`, "false unknown menu_path_unavailable - verify_fresh_state -"},
		{true, "", `{"refusal":{"code":"browser_ref_stale","message":"the call timed out"}}`, "false unknown browser_ref_stale - verify_fresh_state -"},
		{true, "", `{"refusal":{"code":"browser_consent_required","detail":{"setup_side_effects":{"opened":true}}}}`, "false unknown browser_consent_required - verify_fresh_state -"},
		{true, "", `{"refusal":{"code":"browser_consent_required","detail":{"setup_side_effects":{"opened":false}}}}`, "false refused browser_consent_required - escalate -"},
		{false, "refused (browser_input_trust_unavailable): timed out after 20s — re-run with dom_event", `{"effect":"refused","error":{"code":"browser_input_trust_unavailable"}}`,
			"false unknown browser_input_trust_unavailable - verify_fresh_state -"},
		{false, "", `{"effect":"refused","error":{"code":"browser_ref_stale"}}`, "false refused browser_ref_stale refused escalate -"},
		{true, "refused (browser_tab_not_found): gone", `{"exit_code":1}`, "false refused browser_tab_not_found - escalate -"},
		{true, "Chromium remote-debugging flags moved to browser_prepare", `null`, "false refused invalid_arguments - escalate -"},
		{false, "", `{"effect":"confirmed","evidence":[{"kind":"window_change"}]}`, "true delivered - unverifiable verify_fresh_state -"},
		{false, "Clicked; not verified — look.", `{"effect":"confirmed"}`, "true delivered - unverifiable verify_fresh_state -"},
		{false, "Clicked; not verified — look.", `{"effect":"confirmed","evidence":[{"kind":"value_readback"}]}`, "true delivered - confirmed done -"},
		{true, "", `{"code":"background_unavailable"}`, "false refused background_unavailable - escalate foreground"},
		{true, "Background delivery is not available: no", `{"exit_code":1}`, "false refused background_unavailable - escalate foreground"},
		{true, "", `{"reason_code":"input_busy","effect":"refused","escalation":{"target":"page"}}`, "false refused input_busy refused escalate page"},
		{true, "", `{"code":"foreground_unavailable","effect":"none"}`, "false refused foreground_unavailable refused escalate -"},
		{true, "", `{"refusal":{"code":"stale_element_token"}}`, "false refused stale_element_token - verify_fresh_state -"},
		{true, "", `{"refusal":{"code":"invalid_element_token"}}`, "false refused invalid_element_token - escalate pixel"},
		{true, "", `{"effect":"partial","escalation":{"target":"foreground"}}`, "false delivered driver_error partial verify_fresh_state foreground"},
		{true, "", `{"refusal":{"code":"x"},"delivery":{"delivered_count":2}}`, "false delivered x partial verify_fresh_state -"},
		{true, "", `{"code":"type_text_incomplete","requested_chars":5,"delivered_chars":0}`, "false refused type_text_incomplete - escalate set_value"},
		{true, "", `{"code":"type_text_incomplete","requested_chars":5,"delivered_chars":2}`, "false delivered type_text_incomplete partial verify_fresh_state -"},
		{true, "", `{"code":"type_text_incomplete","requested_chars":5}`, "false unknown type_text_incomplete - verify_fresh_state -"},
		{true, "", `{"code":"launch_handoff_timeout","effect":"refused"}`, "true delivered launch_handoff_timeout unverifiable verify_fresh_state -"},
		{true, "", `{"code":"novel","effect":"confirmed","escalation":{"recommended":"foreground"}}`, "false unknown novel - verify_fresh_state -"},
		{true, "could not type 'Permission denied: '", `null`, "false unknown driver_error - verify_fresh_state -"},
		{false, "", `null`, "false unknown driver_error - verify_fresh_state -"},
	} {
		r := onForm(t)
		r.answer("click", `{"isError":%t,"content":[{"type":"text","text":%q}],"structuredContent":%s}`, c.isError, c.text, c.structure)
		res := r.try(`{"action":"click","element":0}`)
		got := fmt.Sprintf("%t %s %s %s %s %s", res.OK, res.Outcome, cmp.Or(res.Code, "-"), cmp.Or(res.Effect, "-"), res.Verdict.Decision, cmp.Or(res.Verdict.Recommended, "-"))
		if got != c.want || (res.Verdict.Hint == "") != (res.Verdict.Decision == m.VerdictDone) || len(r.Requests("click")) != 1 {
			t.Errorf("%q %s\n got %s\nwant %s", c.text, c.structure, got, c.want)
		}
		if res.Effect == m.EffectConfirmed && strings.Contains(res.Text(), "not verified") || strings.Contains(res.Message, "re-run") {
			t.Errorf("it contradicts itself: %s", res.Text())
		}
		if next := r.try(`{"action":"click","element":0}`); (next.Code == m.CodeFreshStateRequired) != (res.Outcome == m.Unknown) {
			t.Errorf("after %s: %s", got, next.Text())
		}
	}
}

func TestTheDriversAccountIsCarried(t *testing.T) {
	r := onForm(t)
	for _, structure := range []string{
		`{"path":"ax","delivery_mode":"background","degraded":true,"evidence":["seen"],"escalation":{"recommended":"page","reason":"why"}}`,
		`{"route":"ax","delivery":{"mode":"background"},"degraded":true,"evidence":[{"kind":"seen"}],"escalation":{"target":"page","reason":"why"}}`,
	} {
		r.structured("click", structure)
		res := r.do(`{"action":"click","element":0}`)
		if got := fmt.Sprint(res.Route, res.Delivery, res.Degraded, res.Evidence, res.Escalation); got != "ax{background 0} true [{seen }] {page why}" {
			t.Errorf("%s gave %s", structure, got)
		}
	}
}

func TestTypedTextStaysOutOfEventsJournalAndLog(t *testing.T) {
	const secret = "Hunter2 Hunter2"
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	r := onForm(t, asking(func(m.ApprovalRequest) m.Answer { return m.AnswerOnce }), func(c *deskhand.Config) {
		c.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	events := r.engine.Subscribe(t.Context())
	for _, action := range []string{
		`"type","text":%q,"idempotency_key":"k"`, `"set_value","element":2,"value":%q`, `"key","keys":%q`, `"launch_app","app":%q`,
		`"batch","steps":[{"action":"type","text":%q}]`, `"batch","steps":[{"action":%q}]`, `%q`,
	} {
		r.try(`{"action":`+action+`}`, secret)
		r.do(`{"action":"capture"}`)
	}
	r.raw("clipboard_write", `{"text":%q}`, secret)
	r.raw(secret, `{}`)
	r.answer("type_text", `{"isError":true,"content":[{"type":"text","text":%[1]q}],"structuredContent":{"code":%[1]q}}`, secret)
	r.structured("type_text", `{"effect":%q}`, secret)
	r.Inject(sim.Fault{Kind: sim.Crash, Tool: "type_text"})
	for range 3 {
		r.try(`{"action":"type","text":%q}`, secret)
		r.do(`{"action":"capture"}`)
	}

	journal, _ := r.engine.Journal(t.Context(), m.JournalFilter{})
	r.engine.Close()
	kept, _ := json.Marshal(journal)
	for event := range events {
		kept = fmt.Appendf(kept, "\n%+v", event)
	}
	logged, _ := os.ReadFile(log.Name())
	for line := range strings.Lines(string(kept) + "\n" + string(logged)) {
		if strings.Contains(strings.ToLower(line), "hunter") {
			t.Errorf("the text is in %.400s", line)
		}
	}
	if len(journal) < 10 || !strings.Contains(string(kept), "Kind:action") {
		t.Errorf("little was recorded: %s", kept)
	}
}

func TestAnUnknownRawCallPassesOnNoAdviceToRepeatIt(t *testing.T) {
	r := onForm(t)
	r.structured("click", `{"status":"refused","refusal":{"code":"timed_out","message":"no answer in 20s — re-run with dom_event","tried":[1,null]},"escalation":{"recommended":"foreground"}}`)
	res := r.fails(r.raw("click", `{"element_index":0}`), m.Unknown, "timed_out")
	if want := `{"status":"refused","refusal":{"code":"timed_out","message":"no answer in 20s","tried":[1,null]}}`; string(res.Meta) != want {
		t.Errorf("meta is %s, want %s", res.Meta, want)
	}
}

func TestAToolsOwnErrorIsNoCongestionWithoutADaemon(t *testing.T) {
	r := onForm(t)
	r.answer("get_window_state", `{"isError":true,"content":[{"type":"text","text":"import: unable to read X window image: Resource temporarily unavailable"}]}`)
	r.fails(r.try(`{"action":"capture"}`), m.Refused, m.CodeCaptureFailed)
	if slices.ContainsFunc(r.Requests(""), func(request sim.Event) bool { return request.CLI }) {
		t.Error("it was tried on the command line")
	}
}

package native_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image/png"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/native"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestMain(tests *testing.M) { goleak.VerifyTestMain(tests) }

// rig is one tool on a simulated desktop, where input goes through the driver.
type rig struct {
	testing.TB
	*sim.Driver
	engine  *deskhand.Engine
	session *deskhand.Session
	tool    *native.Tool
}

func newRig(t testing.TB, dialect native.Dialect, adjust ...func(*deskhand.Config)) *rig {
	r := &rig{TB: t, Driver: sim.NewDriver(sim.DriverOptions{})}
	config := deskhand.Config{Policy: approval.Policy{Allow: []string{"cua:*"}}, Driver: driverio.Config{InProcess: r.Run}}
	for _, change := range adjust {
		change(&config)
	}
	var err error
	r.engine, err = deskhand.New(config)
	r.must(err)
	t.Cleanup(func() { r.engine.Close() })
	r.reopen(dialect)
	return r
}

// reopen forgets all but the store, as a runtime does that has crashed.
func (r *rig) reopen(dialect native.Dialect) {
	if r.session != nil {
		r.session.Close()
	}
	var err error
	r.session, err = r.engine.Session("test")
	r.must(err)
	r.tool, err = native.New(r.session, dialect)
	r.must(err)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// do returns a turn's items as one array.
func (r *rig) do(turn string) gjson.Result {
	r.Helper()
	reply, err := r.tool.Do(r.Context(), []byte(turn))
	r.must(err)
	var items []string
	for _, item := range reply.Items {
		items = append(items, string(item))
	}
	return gjson.Parse("[" + strings.Join(items, ",") + "]")
}

// has checks pairs of a path and a part of its value. "" means that there is none.
func (r *rig) has(items gjson.Result, pairs ...string) {
	r.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := items.Get(pairs[i]); !strings.Contains(got.String(), pairs[i+1]) || got.Exists() == (pairs[i+1] == "") {
			r.Errorf("%s is %.300q, want %q", pairs[i], got.String(), pairs[i+1])
		}
	}
}

func (r *rig) landed(want int) {
	r.Helper()
	if effects := r.Effects(); len(effects) != want {
		r.Errorf("want %d inputs to land, got %+v", want, effects)
	}
}

const pngStart = "iVBOR"

func member(id, name, input string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%q,"toolset_name":"computer","name":%q,"input":%s}`, id, name, input)
}

// twoClicks is one turn in each vendor's whole response.
var twoClicks = map[native.Dialect]string{
	native.Anthropic: `{"role":"assistant","content":[{"type":"text","text":"On it."},{"type":"tool_use","id":"x","name":"weather","input":{}},` +
		member("a", "left_click", `{"coordinate":[10,10]}`) + "," + member("b", "left_click", `{"coordinate":[20,20]}`) + `]}`,
	native.OpenAI: `{"output":[{"type":"reasoning"},{"type":"computer_call","call_id":"a","actions":[{"type":"click","x":10,"y":10,"button":"left"}]},` +
		`{"type":"computer_call","call_id":"b","action":{"type":"click","x":20,"y":20,"button":"left"},"pending_safety_checks":[]}]}`,
	native.Gemini: `{"candidates":[{"content":{"parts":[{"text":"On it."},{"functionCall":{"name":"weather"}},` +
		`{"functionCall":{"id":"a","name":"click","args":{"x":10,"y":10}}},{"functionCall":{"id":"b","name":"click","args":{"x":20,"y":20}}}]}}]}`,
	native.GeminiInteractions: `{"steps":[{"type":"function_call","id":"a","name":"click","arguments":{"x":10,"y":10}},` +
		`{"type":"function_call","id":"b","name":"click","arguments":{"x":20,"y":20}}]}`,
}

func TestDefinitionsHideWhatTheDesktopLacks(t *testing.T) {
	const off = `{"enabled":false}`
	for dialect, want := range map[native.Dialect]string{
		native.Anthropic:          `{"configs":{"hold_key":` + off + `,"left_mouse_down":` + off + `,"left_mouse_up":` + off + `,"mouse_move":` + off + `},"type":"computer_toolset_20260801"}`,
		native.Anthropic20251124:  `{"display_height_px":800,"display_width_px":1280,"enable_zoom":true,"name":"computer","type":"computer_20251124"}`,
		native.Anthropic20241022:  `{"display_height_px":800,"display_width_px":1280,"name":"computer","type":"computer_20241022"}`,
		native.OpenAI:             `{"type":"computer"}`,
		native.OpenAIPreview:      `"type":"computer_use_preview"`,
		native.Gemini:             `{"computerUse":{"environment":"ENVIRONMENT_DESKTOP","excludedPredefinedFunctions":["mouse_down","mouse_up","key_down","key_up","move"]}}`,
		native.GeminiInteractions: `"environment":"desktop","excluded_predefined_functions":["mouse_down"`,
	} {
		if got, err := newRig(t, dialect).tool.Definition(t.Context()); !strings.Contains(string(got), want) {
			t.Errorf("%s: %s, %v", dialect, got, err)
		}
	}
	if _, err := native.New(nil, "claude"); !errors.Is(err, native.ErrUnknownDialect) {
		t.Error(err)
	}
}

func TestAReplayedTurnSendsNothingTwice(t *testing.T) {
	for dialect, want := range map[native.Dialect][]string{
		native.Anthropic: {"1.type", "tool_result", "1.tool_use_id", "b", "1.toolset_name", "computer", "1.content.0.text", "OK", "1.is_error", ""},
		native.OpenAI: {"0.type", "computer_call_output", "0.call_id", "a", "0.output.image_url", "data:image/png;base64," + pngStart,
			"0.output.detail", "original", "1.output.detail", "", "1.acknowledged_safety_checks", ""},
		native.Gemini:             {"1.functionResponse.id", "b", "1.functionResponse.name", "click", "1.functionResponse.parts.0.inlineData.data", pngStart},
		native.GeminiInteractions: {"1.type", "function_result", "1.call_id", "b", "1.result.1.data", pngStart, "1.is_error", ""},
	} {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, dialect)
			for range 2 {
				r.has(r.do(twoClicks[dialect]), append(want, "#", "2")...)
				r.landed(2)
				r.reopen(dialect)
			}
		})
	}
}

func TestAFailureStopsTheTurnAndReachesTheModelInWords(t *testing.T) {
	const skipped = "Not executed: an earlier computer action in this turn failed."
	for dialect, paths := range map[native.Dialect][2]string{
		native.Anthropic:          {`#(is_error==true).content.0.text`, "1.content.0.text"},
		native.OpenAI:             {"1.content.0.text", "3.content.0.text"},
		native.Gemini:             {"0.functionResponse.response.error", "1.functionResponse.response.error"},
		native.GeminiInteractions: {`#(is_error==true).result.0.text`, "1.result.0.text"},
	} {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			denied := newRig(t, dialect, func(c *deskhand.Config) { c.Policy.Deny = []string{approval.ScreenKey} })
			denied.has(denied.do(twoClicks[dialect]), paths[0], "BLOCKED", paths[1], skipped)
			denied.landed(0)

			lost := newRig(t, dialect)
			lost.Inject(sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect, Tool: "click"})
			for range 2 {
				lost.has(lost.do(twoClicks[dialect]), paths[0], "The outcome is unknown", paths[1], skipped)
				lost.landed(1)
				lost.reopen(dialect)
			}
		})
	}
}

func TestNoCallOfARefusedOrCutOffTurnIsRun(t *testing.T) {
	for _, c := range []struct {
		dialect       native.Dialect
		before, field string
		good          string
		bad           []string
	}{
		{native.Anthropic, `"role"`, "stop_reason", "tool_use", []string{"refusal", "max_tokens", "model_context_window_exceeded"}},
		{native.OpenAI, `"output"`, "status", "completed", []string{"incomplete", "failed"}},
		{native.OpenAI, `"call_id":"b"`, "status", "completed", []string{"incomplete"}},
		{native.Gemini, `"content"`, "finishReason", "STOP", []string{"SAFETY", "MAX_TOKENS"}},
		{native.Gemini, `"content"`, "finish_reason", "STOP", []string{"MALFORMED_FUNCTION_CALL"}},
		{native.GeminiInteractions, `"steps"`, "status", "requires_action", []string{"incomplete"}},
	} {
		r := newRig(t, c.dialect)
		ended := func(how string) string {
			return strings.Replace(twoClicks[c.dialect], c.before, fmt.Sprintf("%q:%q,%s", c.field, how, c.before), 1)
		}
		for _, how := range c.bad {
			if items := r.do(ended(how)); len(items.Array()) < 2 || !strings.Contains(items.Raw, how) {
				t.Errorf("%s: after %s the model is told %.600s", c.dialect, how, items.Raw)
			}
			r.landed(0)
		}
		r.do(ended(c.good))
		r.landed(2)
	}
}

func TestAfterAnUnknownOutcomeTheModelMustLook(t *testing.T) {
	r := newRig(t, native.Anthropic)
	r.Inject(sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect, Tool: "click"})
	r.has(r.do(member("a", "left_click", `{"coordinate":[10,10]}`)), "0.is_error", "true", "0.content.1", "")
	r.has(r.do(member("b", "left_click", `{"coordinate":[10,10]}`)), "0.content.0.text", "Take a screenshot")
	r.landed(1)
	r.has(r.do(member("c", "screenshot", `{}`)), "0.content.0.source.data", pngStart)
	r.has(r.do(`{"type":"tool_use","id":"d","name":"computer","input":{"action":"left_click","coordinate":[10,10]}}`),
		"0.content.0.source.data", pngStart, "0.toolset_name", "")
	r.landed(2)
}

func TestOnlyAPersonAcknowledgesASafetyCheck(t *testing.T) {
	for dialect, c := range map[native.Dialect]struct{ call, acknowledgement string }{
		native.OpenAI: {`{"type":"computer_call","call_id":"%d","actions":[{"type":"click","x":1,"y":1}],"pending_safety_checks":[{"id":"s1","message":"It buys a car."}]}`,
			"0.acknowledged_safety_checks.0.id"},
		native.Gemini: {`{"functionCall":{"id":"%d","name":"click","args":{"x":1,"y":1,"safety_decision":{"decision":"require_confirmation","explanation":"It buys a car."}}}}`,
			"0.functionResponse.response.safety_acknowledgement"},
	} {
		acknowledged := func(r *rig, id int) bool { return r.do(fmt.Sprintf(c.call, id)).Get(c.acknowledgement).Exists() }

		alone := newRig(t, dialect, func(c *deskhand.Config) { c.Policy.Unattended = []approval.Run{approval.Cron} })
		alone.must(alone.session.Configure(t.Context(), deskhand.SessionOptions{Bypass: true, Run: approval.Cron}))
		if acknowledged(alone, 1) {
			t.Errorf("%s: a rule acknowledged it", dialect)
		}
		alone.landed(0)

		answers := []m.Answer{m.AnswerAlways, m.AnswerDeny}
		r := newRig(t, dialect, func(c *deskhand.Config) {
			c.Approver = approval.Func(func(_ context.Context, request m.ApprovalRequest) (m.Decision, error) {
				if request.Key != approval.ConfirmKey || request.Detail != "It buys a car." {
					t.Errorf("%+v", request)
				}
				answer := answers[0]
				answers = answers[1:]
				return m.Decision{Answer: answer}, nil
			})
		})
		first, replayed, second := acknowledged(r, 1), acknowledged(r, 1), acknowledged(r, 2)
		if grants, _ := r.engine.Grants(t.Context()); !first || !replayed || second || len(answers) > 0 || len(grants) > 0 {
			t.Errorf("%s: %t, %t, %t, with %v left and the grants %v", dialect, first, replayed, second, answers, grants)
		}
		r.landed(1)
	}
}

func TestABadCallIsExplainedAndNothingOfItRuns(t *testing.T) {
	r := newRig(t, native.Anthropic)
	for want, call := range map[string]string{
		"outside the 1280x800":     member("a", "left_click", `{"coordinate":[1280,5]}`),
		"must be 2 numbers":        member("a", "mouse_move", `{"coordinate":[5]}`),
		"top left corner":          member("a", "zoom", `{"region":[50,50,20,20]}`),
		"from 1 to 100":            member("a", "key", `{"text":"a","repeat":101}`),
		"unknown key":              member("a", "key", `{"text":"Return Retrun"}`),
		"unknown modifier":         member("a", "left_click", `{"text":"hyper"}`),
		"BLOCKED":                  member("a", "key", `{"text":"ctrl+alt+KP_Delete"}`),
		"needs an X11 desktop":     member("a", "left_mouse_down", `{}`),
		`no action "quintuple"`:    member("a", "quintuple", `{}`),
		"duration must be a numbe": member("a", "wait", `{"duration":301}`),
	} {
		r.has(r.do(call), "0.is_error", "true", "0.content.0.text", want)
	}
	r.reopen(native.OpenAI)
	r.has(r.do(`{"type":"computer_call","call_id":"a","actions":[{"type":"click","x":1,"y":1},{"type":"drag","path":[]}]}`), "1.content.0.text", "two points")
	r.landed(0)
	if _, err := r.tool.Do(t.Context(), []byte(`{"type":`)); !errors.Is(err, native.ErrNotJSON) {
		t.Error(err)
	}
}

func TestAPausedSessionShowsOpenAINothing(t *testing.T) {
	r := newRig(t, native.OpenAI)
	r.must(r.session.Pause(t.Context()))
	items := r.do(twoClicks[native.OpenAI])
	r.has(items, "1.content.0.text", string(m.CodeHumanHasControl))
	_, data, _ := strings.Cut(items.Get("0.output.image_url").Str, ",")
	if img, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data))); err != nil || img.Bounds().Dx() != 1 {
		t.Errorf("the image is not the blank one: %v", err)
	}
}

func FuzzEveryCallIsAnswered(f *testing.F) {
	for _, turn := range twoClicks {
		f.Add(turn)
	}
	r := newRig(f, native.Anthropic)
	r.must(r.session.Pause(f.Context())) // Nothing then waits.
	f.Fuzz(func(t *testing.T, turn string) {
		for dialect := range twoClicks {
			tool, _ := native.New(r.session, dialect)
			reply, err := tool.Do(t.Context(), []byte(turn))
			if err != nil && !errors.Is(err, native.ErrNotJSON) || len(reply.Items) < len(reply.Results) {
				t.Errorf("%s: %v, %d items", dialect, err, len(reply.Items))
			}
		}
	})
}

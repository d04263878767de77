package script

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/deskhand-engine/deskhand/messages"
)

func TestAValueStaysText(t *testing.T) {
	s := Script{[]byte(`{"action":"navigate","url":"https://a.test/?q={{set:City}}"}`), []byte(`{"action":"batch","steps":[{"action":"type","text":"{{set:City}}\n"}]}`)}
	got, err := s.With(map[string]string{"City": `a "b"&c`}, "r")
	want := []string{
		`{"action":"navigate","idempotency_key":"r/1","url":"https://a.test/?q=a%20%22b%22%26c"}`,
		`{"action":"batch","idempotency_key":"r/2","steps":[{"action":"type","text":"a \"b\"\u0026c\n"}]}`,
	}
	if err != nil || string(got[0]) != want[0] || string(got[1]) != want[1] {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestASessionWithAStepThatNoNameRepeatsIsRefused(t *testing.T) {
	for _, step := range []messages.Step{
		{Action: messages.Click, Outcome: messages.Delivered, Changes: true},
		{Action: messages.Click, Outcome: messages.Unknown, Code: messages.CodeDriverError, Changes: true},
		{Action: messages.Read, Outcome: messages.Delivered},
	} {
		if _, err := FromSteps([]messages.Step{step}); !errors.Is(err, ErrNotRepeatable) {
			t.Errorf("%+v: %v", step, err)
		}
	}
}

func TestAValueThatWasPutRightIsLeftOut(t *testing.T) {
	set := func(field int, code messages.Code) messages.Step {
		step := messages.Step{Action: messages.SetValue, Outcome: messages.Delivered, Code: code, Changes: true, Element: &messages.Element{Index: field}}
		if code == "" {
			step.Again = &messages.Action{Kind: messages.SetValue}
		}
		return step
	}
	wrong, send := set(1, messages.CodeTextMismatch), messages.Step{Action: messages.Click, Changes: true, Again: &messages.Action{Kind: messages.Click}}
	if s, err := FromSteps([]messages.Step{wrong, wrong, set(2, ""), set(1, ""), send}); len(s) != 3 || err != nil {
		t.Errorf("got %s, %v", s, err)
	}
	for _, steps := range [][]messages.Step{{wrong, set(2, "")}, {wrong, send, set(1, "")}} {
		if s, err := FromSteps(steps); !errors.Is(err, ErrNotRepeatable) {
			t.Errorf("got %s, %v", s, err)
		}
	}
}

func TestAWaitInTheScriptsAppIsKept(t *testing.T) {
	wait := func(app string) messages.Step {
		return messages.Step{Action: messages.WaitFor, App: app, Again: &messages.Action{Kind: messages.WaitFor, Label: app}}
	}
	click := messages.Step{Action: messages.Click, App: "Mail", Changes: true, Again: &messages.Action{Kind: messages.Click, App: "Mail"}}
	s, err := FromSteps([]messages.Step{click, wait("Mail"), wait("Clock")})
	if err != nil || len(s) != 3 || string(s[2]) != `{"action":"wait_for","label":"Mail"}` {
		t.Errorf("got %s, %v", s, err)
	}
}

func FuzzAScriptIsFilledOrRefused(f *testing.F) {
	f.Add([]byte(`{"text":"{{set:a}}"}`), `"`)
	f.Fuzz(func(t *testing.T, line []byte, value string) {
		if filled, err := (Script{line}).With(map[string]string{"a": value}, "r"); err == nil && !json.Valid(filled[0]) || err != nil && !errors.Is(err, ErrInvalid) {
			t.Errorf("got %s, %v", filled, err)
		}
	})
}

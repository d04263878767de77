package action

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	m "github.com/deskhand-engine/deskhand/messages"
)

// brief is a plan as JSON, without the defaults that every plan has.
func brief(p *Plan) string {
	data, _ := json.Marshal(p.Action)
	return strings.NewReplacer(`,"mode":"som"`, "", `,"button":"left"`, "", `,"direction":"down"`, "", `,"until":"exists"`, "",
		`,"delivery_mode":"background"`, "", `{"action":`, "").Replace(string(data[:len(data)-1]))
}

func TestParseReadsWhatModelsSend(t *testing.T) {
	for _, c := range []struct {
		text, want string
		notes      int
	}{
		{"\uFEFF" + `{"Action":" Double-Click ","ELEMENT":"3.0"}` + "\r\n", `"double_click","element":3`, 0},
		{`"{\"action\":\"click\",\"coordinate\":\"(10.4, 20.6)\"}"`, `"click","coordinate":[10,21]`, 0},
		{`{"action":"click","coordinate":{"x":"1","y":2},"captureAfter":"True","modifiers":"Ctrl+Option"}`, `"click","coordinate":[1,2],"modifiers":["ctrl","alt"],"capture_after":true`, 0},
		{`{"action":"click","element":0}`, `"click","element":0`, 0},
		{`{"action":"click","coordinate":[0,0]}`, `"click","coordinate":[0,0]`, 0},
		{`{"action":"click","element":2,"coordinate":[5,5]}`, `"click","element":2`, 1},
		{`{"action":"click","element":0,"coordinate":[5,5]}`, `"click","coordinate":[5,5]`, 1},
		{`{"action":"click","element":-1,"coordinate":[5,5],"text":null}`, `"click","coordinate":[5,5]`, 0},
		{`{"action":"capture","app":"x","pid":-5,"window_id":"0","coordinate":{"x":-1,"y":-1},"capture_after":"false"}`, `"capture","app":"x"`, 0},
		{`{"action":"capture","app":"x","pid":1,"window_id":2}`, `"capture","pid":1,"window_id":2`, 1},
		{`{"action":"capture","max_elements":0}`, `"capture","max_elements":0`, 0},
		{`{"action":"capture","max_elements":"many"}`, `"capture"`, 1},
		{`{"action":"type","text":0}`, `"type","text":"0"`, 0},
		{`{"action":"key","keys":["Ctrl","s"],"modifiers":["shift"]}`, `"key","keys":"shift+ctrl+s"`, 0},
		{`{"action":"set_value","element":0,"value":"","text":""}`, `"set_value","element":0,"value":""`, 0},
		{`{"action":"scroll","amount":-2}`, `"scroll","amount":1`, 1},
		{`{"action":"wait"}`, `"wait","seconds":1`, 0},
		{`{"action":"wait","seconds":"99"}`, `"wait","seconds":30`, 1},
		{`{"action":"launch_app","name":"x","urls":"[\"u\"]"}`, `"launch_app","app":"x","urls":["u"]`, 0},
		{`{"action":"launch_app","app":"x","bundle_id":"b"}`, `"launch_app","bundle_id":"b"`, 1},
	} {
		if plan, err := Parse([]byte(c.text)); err != nil || brief(plan) != c.want || len(plan.Notes) != c.notes {
			t.Errorf("%s\n got %s, %q, %v\nwant %s", c.text, brief(plan), plan.Notes, err, c.want)
		}
	}
}

var smallest = []string{
	`"capture"`, `"list_windows"`, `"list_apps"`, `"zoom","region":[1,2,3,4]`, `"wait","seconds":2`, `"wait_for","label":"a"`,
	`"click","element":0`, `"double_click","element":1`, `"right_click","coordinate":[1,2]`, `"middle_click","element":1`,
	`"scroll"`, `"type","text":"a"`, `"key","keys":"a"`, `"drag","from_element":0,"to_coordinate":[1,2]`,
	`"read"`, `"triple_click","element":1`, `"hover","element":1`, `"menu","path":["a"]`, `"get_clipboard"`, `"set_clipboard","text":"a"`,
	`"mouse_down"`, `"mouse_up"`, `"key_down","keys":"a"`, `"key_up","keys":"a"`, `"cursor_position"`, `"confirm","text":"a"`, `"ask_person","text":"a"`,
	`"close_window"`, `"move_window","region":[1,2,3,4]`,
	`"set_value","element":0,"value":"a"`, `"focus_app","app":"a"`, `"launch_app","app":"a"`, `"navigate","url":"back"`, `"batch","steps":[{"action":"wait"}]`,
}

func TestFillingEveryFieldChangesNoAction(t *testing.T) {
	var zeros, nulls string
	for _, p := range params {
		zero := map[string]string{"string": `""`, "integer": "0", "number": "0", "boolean": "false", "array": "[]"}[p.field.schema.Type]
		if n := p.field.schema.MinItems; n > 0 {
			zero = "[0" + strings.Repeat(",0", n-1) + "]"
		} else if enum := p.field.schema.Enum; enum != nil {
			zero = `"` + enum[0] + `"`
		}
		zeros, nulls = zeros+`"`+p.name+`":`+zero+",", nulls+`"`+p.name+`":null,`
	}
	if len(smallest) != len(table) {
		t.Errorf("%d examples for %d actions", len(smallest), len(table))
	}
	for _, text := range smallest {
		want, err := Parse([]byte(`{"action":` + text + `}`))
		for _, filler := range []string{zeros, nulls} {
			if got, err2 := Parse([]byte(`{` + filler + `"action":` + text + `}`)); err != nil || err2 != nil || brief(got) != brief(want) {
				t.Errorf("%s became %s (%v, %v)", brief(want), brief(got), err, err2)
			}
		}
	}
}

func TestParseErrorsNameTheRemedy(t *testing.T) {
	for text, want := range map[string]string{
		``:                                 "not JSON",
		`[]`:                               "not a JSON object",
		`{}`:                               "action is missing",
		`{"acton":"capture"}`:              `did you mean "action"`,
		`{"action":"clik"}`:                `did you mean "click"`,
		`{"action":"open"}`:                `did you mean "launch_app"`,
		`{"action":"get_window_state"}`:    `did you mean "capture"`,
		`{"action":"click","x":1}`:         `did you mean "coordinate"`,
		`{"action":"click","elemnt":1}`:    `did you mean "element"`,
		`{"action":"click"}`:               "needs label, element or coordinate",
		`{"action":"click","element":1.5}`: "whole number",
		`{"action":"capture","pid":5}`:     "together",
		`{"action":"wait_for","text":"a"}`: "does not take text",
		`{"action":"capture","ap":"a"}`:    `did you mean "app"`,
		`{"action":"click","element":1,"count":2}`:                                        "unknown field",
		`{"action":"capture","mode":"x"}`:                                                 "som, vision, ax",
		`{"action":"batch","app":"a","steps":[{"action":"wait"}]}`:                        "does not take app",
		`{"action":"set_value","element":1}`:                                              "needs label or element, and value",
		`{"action":"wait_for","until":"enabled"}`:                                         "role or label",
		`{"action":"click","coordinate":[1,2,3]}`:                                         "[x, y]",
		`{"action":"right_click","element":1,"button":"middle"}`:                          "use click",
		`{"action":"batch","steps":[{"action":"wait"},{"action":"type"}]}`:                "step 2: type needs text",
		`{"action":"batch","steps":[{"action":"batch"}]}`:                                 "cannot hold another",
		`{"action":"batch","steps":[` + strings.Repeat(`{"action":"wait"},`, 50) + `{}]}`: "at most 50",
		`{"action":"type","text":"` + strings.Repeat("a", maxText+1) + `"}`:               "in parts",
		strings.Repeat(" ", MaxJSON+1):                                                    "the limit",
	} {
		if _, err := Parse([]byte(text)); !errors.Is(err, m.CodeInvalidAction) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}

// Hermes Agent's schema offers these beside any action, and its models send them so.
func TestAHarmlessExtraIsANoteAndChangesNothing(t *testing.T) {
	const forInput = `"mode":"ax" "max_elements":100 "raise_window":true "button":"right" "reason":"because"`
	const forLooks = `"capture_after":true "delivery_mode":"foreground" "modifiers":["ctrl"] "element":3 "intent":"see" "display":1`
	for call, extras := range map[string]string{
		`"capture"`:                         forLooks,
		`"list_apps"`:                       forLooks + ` "app":"Safari" "pid":7 "mode":"vision"`,
		`"list_windows"`:                    forLooks + ` "app":"Safari" "max_elements":100`,
		`"wait"`:                            `"app":"Safari" "window_id":7 "mode":"ax" "bring_to_front":true`,
		`"click","element":1`:               `"mode":"vision" "max_elements":100 "raise_window":true`,
		`"type","text":"a"`:                 forInput + ` "modifiers":["shift"]`,
		`"set_value","element":1,"value":2`: forInput + ` "modifiers":["cmd"]`,
		`"key","keys":"cmd+s"`:              forInput,
		`"scroll"`:                          forInput,
		`"focus_app","app":"Safari"`:        `"delivery_mode":"foreground" "bring_to_front":true "mode":"ax"`,
	} {
		plain, err := Parse([]byte(`{"action":` + call + `}`))
		if err != nil {
			t.Fatal(err)
		}
		for extra := range strings.FieldsSeq(extras) {
			got, err := Parse([]byte(`{"action":` + call + `,` + extra + `}`))
			name, _, _ := strings.Cut(extra[1:], `"`)
			if err != nil || !reflect.DeepEqual(got.Action, plain.Action) || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], name) {
				t.Errorf("%s with %s gave %+v, %v", call, extra, got, err)
			}
		}
	}
}

func TestTheSchemaHasEveryFieldOfAnAction(t *testing.T) {
	var root schema
	if err := json.Unmarshal(Schema(), &root); err != nil {
		t.Fatal(err)
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[m.Action]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if p := root.Properties[name]; p.Type == "" || p.Description == "" || (p.Type == "array") != (p.Items != nil) {
			t.Errorf("%s: %+v", name, p)
		}
	}
	if !slices.Equal(root.Required, []string{"action"}) {
		t.Errorf("required: %q", root.Required)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range smallest {
		f.Add([]byte(`{"action":` + text + `}`))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		plan, err := Parse(data)
		if err != nil {
			if !errors.Is(err, m.NotSent) || len(err.Error()) > 1000 {
				t.Errorf("%.1100v", err)
			}
			return
		}
		if again, err := Check(plan.Action); err != nil || brief(again) != brief(plan) {
			t.Errorf("%s is not canonical: %s, %v", brief(plan), brief(again), err)
		}
	})
}

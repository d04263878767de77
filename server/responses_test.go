package server_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
)

const (
	responsesRoute     = "POST /v1/responses"
	respondHello       = `{"model":"sim","input":"hello"}`
	respondHelloStream = `{"model":"sim","stream":true,"input":"hello"}`
	weatherTool        = `"tools":[{"type":"function","name":"weather","parameters":{"type":"object"},"strict":true}]`
)

func TestResponseIsContinuedByItsIDOrItsItems(t *testing.T) {
	simulated(t, playing(forecaster), func(r *rig) {
		first := r.want(200, token, responsesRoute, with(respondHello, weatherTool+`,"instructions":"Be brief."`))
		if got := first.get("[status,output.#.type,output.2.arguments]"); got != `["completed",["reasoning","message","function_call"],"{\"city\":\"Oslo\"}"]` {
			r.Fatalf("got %s", first.body)
		}
		result := `{"type":"function_call_output","call_id":"` + first.get("output.2.call_id") + `","output":"minus four"}`
		history := func(items string) string {
			return `{"model":"sim","input":[{"role":"user","content":[{"type":"input_text","text":"hello"}]},` + strings.Trim(items, "[]") + "," + result + "]}"
		}
		byID := `{"model":"sim","previous_response_id":"` + first.get("id") + `","input":[` + result + "]}"
		byReference := history(first.get(`output.#.{id,"type":!"item_reference"}`))
		want := r.want(200, token, responsesRoute, history(first.get("output"))).get("output.0.content.0.text")
		if !strings.Contains(want, "User:\nhello\n\nAssistant:\nLet me see.\n<tool_call>") || !strings.Contains(want, "minus four") {
			r.Errorf("the agent was told\n%s", want)
		}
		for _, body := range []string{byID, byID, byReference} {
			if got := r.want(200, token, responsesRoute, body).get("output.0.content.0.text"); got != want {
				r.Errorf("%s: the agent was told\n%s", body, got)
			}
			r.want(400, token, responsesRoute, body, "X-Deskhand-Owner", "ada")
		}
		time.Sleep(25 * time.Hour)
		if res := r.want(400, token, responsesRoute, byID); res.get("error.code") != "previous_response_not_found" {
			r.Errorf("got %s", res.body)
		}
	})
}

func TestResponseThatIsNotStoredIsNotKept(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		id := r.want(200, token, responsesRoute, with(respondHello, `"store":false`)).get("id")
		r.want(400, token, responsesRoute, with(respondHello, `"previous_response_id":"`+id+`"`))
	})
}

func TestResponseStreamAndItsReplay(t *testing.T) {
	simulated(t, playing(forecaster), func(r *rig) {
		want := strings.Fields(`created in_progress
			output_item.added reasoning_summary_part.added reasoning_summary_text.delta
			output_item.added content_part.added output_text.delta
			reasoning_summary_text.done reasoning_summary_part.done output_item.done
			output_text.done content_part.done output_item.done
			output_item.added function_call_arguments.delta function_call_arguments.done output_item.done completed`)
		var last string
		for range 2 {
			list := eventList(r.want(200, token, responsesRoute, with(respondHelloStream, weatherTool), keyHeader, "k").body).Array()
			if len(list) != len(want) {
				r.Fatalf("got %v", list)
			}
			for i, event := range list {
				if event.Get("type").Str != "response."+want[i] || event.Get("sequence_number").Int() != int64(i) {
					r.Errorf("event %d is %s, want %s", i, event.Raw, want[i])
				}
			}
			last = list[len(list)-1].Get("response").Raw
		}
		if plain := r.want(200, token, responsesRoute, with(respondHello, weatherTool), keyHeader, "k"); strings.TrimSpace(plain.body) != last {
			r.Errorf("streamed\n%s\nand answered\n%s", last, plain.body)
		}
		r.wantPrompts(1)
	})
}

func TestResponseThatEndsBadlySaysSo(t *testing.T) {
	simulated(t, crashing(time.Minute), func(r *rig) {
		list := eventList(r.want(200, token, responsesRoute, respondHelloStream).body)
		if got := list.Get("[2.error.code,3.type,3.response.error.code]").Raw; got != `["agent_exited","response.failed","agent_exited"]` {
			r.Errorf("got %s", list.Raw)
		}
	})
	simulated(t, playing(func(_ context.Context, turn *sim.AgentTurn) { turn.StopReason = "max_tokens" }), func(r *rig) {
		if res := r.want(200, token, responsesRoute, respondHello); res.get("[status,incomplete_details.reason,output.#]") != `["incomplete","max_output_tokens",1]` {
			r.Errorf("got %s", res.body)
		}
	})
}

func TestBadResponseRequestsNameTheirFault(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		for body, want := range map[string]string{
			`[]`:                          "not a Responses API request",
			`{"model":"sim"}`:             "input is required",
			`{"input":"hello"}`:           "model is required",
			`{"model":"sim","input":[7]}`: "input[0]: a message needs a role",
			`{"model":"sim","input":[{"type":"computer_call"}]}`:                                `"computer_call" is not supported`,
			`{"model":"sim","input":[{"role":"user","content":[{"type":"input_file"}]}]}`:       "file_data",
			`{"model":"sim","input":[{"role":"user","content":[{"type":"input_image"}]}]}`:      "data URL",
			with(respondHello, `"background":true`):                                             "background is not supported",
			with(respondHello, `"tools":[{"type":"web_search"}]`):                               `only "function"`,
			with(respondHello, `"tool_choice":{"type":"mcp"}`):                                  "tool_choice must be",
			with(respondHello, `"tool_choice":{"type":"allowed_tools","tools":[{"name":"a"}]}`): `"a"`,
			with(respondHello, `"text":{"format":{"type":"json_schema"}}`):                      "schema",
		} {
			if res := r.want(400, token, responsesRoute, body); !strings.Contains(res.get("error.message"), want) {
				r.Errorf("%s: got %s, want %q", body, res.body, want)
			}
		}
		r.wantPrompts(0)
	})
}

func TestResponseCallsCustomToolsAndToolsInANamespace(t *testing.T) {
	const tools = `"model":"sim","tools":[{"type":"custom","name":"patch","format":{"type":"grammar","syntax":"lark","definition":"start: DIFF"}},
		{"type":"namespace","name":"crm","description":"Customers","tools":[{"type":"function","name":"find"}]}]`
	simulated(t, playing(func(_ context.Context, turn *sim.AgentTurn) {
		if strings.Contains(turn.Text, "applied") {
			for _, part := range []string{"start: DIFF", `Tool "patch"`, `"name":"crm.find","arguments"`, `+b`} {
				if !strings.Contains(turn.Text, part) {
					t.Errorf("%s is missing from %s", part, turn.Text)
				}
			}
			turn.Say("Done.")
			return
		}
		turn.Say(`<tool_call>{"name":"patch","arguments":{"input":"-a\n+b"}}</tool_call><tool_call>{"name":"crm.find","arguments":{"id":7}}</tool_call>`)
	}), func(r *rig) {
		first := r.want(200, token, responsesRoute, `{`+tools+`,"input":"Go."}`)
		if got := first.get(`output.#.[type,namespace,name,input,arguments]`); got != `[["custom_tool_call","patch","-a\n+b"],["function_call","crm","find","{\"id\":7}"]]` {
			r.Errorf("got %s", got)
		}
		second := r.want(200, token, responsesRoute, `{`+tools+`,"input":[`+first.get("output.0")+`,`+first.get("output.1")+
			`,{"type":"custom_tool_call_output","call_id":"`+first.get("output.0.call_id")+`","output":"applied"}]}`)
		if second.get("output.0.content.0.text") != "Done." {
			r.Errorf("the tool's output did not reach the agent: %s", second.body)
		}
		if stream := r.want(200, token, responsesRoute, `{`+tools+`,"input":"Go.","stream":true}`); !strings.Contains(stream.body, "response.custom_tool_call_input.done") {
			r.Errorf("got %s", stream.body)
		}
	})
}

func TestInputOfACustomToolMustFitItsRegex(t *testing.T) {
	simulated(t, playing(func(_ context.Context, turn *sim.AgentTurn) {
		turn.Say(`<tool_call>{"name":"year","arguments":{"input":"2027 or so"}}</tool_call>`)
	}), func(r *rig) {
		for definition, status := range map[string]int{`[0-9]+`: 502, `[0-9]+|.*so`: 200} {
			r.want(status, token, responsesRoute, `{"model":"sim","input":"When?","tools":[{"type":"custom","name":"year",
				"format":{"type":"grammar","syntax":"regex","definition":"`+definition+`"}}]}`)
		}
	})
}

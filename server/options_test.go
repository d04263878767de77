package server_test

import (
	"context"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim"
)

const callWeather = `<tool_call>{"id":"1","type":"function","function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}}</tool_call>`

// with adds fields to a JSON object.
func with(body, fields string) string { return "{" + fields + "," + body[1:] }

// eventList returns the JSON events of a stream as one array.
func eventList(body string) gjson.Result {
	return gjson.Parse("[" + strings.TrimSuffix(strings.Join(events(body), ","), ",[DONE]") + "]")
}

// forecaster calls weather if it is offered, and otherwise repeats its prompt.
func forecaster(_ context.Context, turn *sim.AgentTurn) {
	if strings.Contains(turn.Text, `"weather"`) && !strings.Contains(turn.Text, "minus four") {
		turn.Think("Hm.")
		turn.Say("Let me see." + callWeather)
		return
	}
	turn.Say("```\n" + turn.Text + "\n```")
}

func TestIgnoredFieldsAreNamed(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		for _, c := range []struct{ route, body, want string }{
			{chatRoute, with(hello, `"temperature":1.0,"n":1,"user":"u","stop":null,"frequency_penalty":0,"logprobs":false,"logit_bias":{ }`), ""},
			{chatRoute, with(hello, `"temperature":0,"max_tokens":5,"web_search_options":{},"novel":true`), "temperature, max_tokens, web_search_options, novel"},
			{responsesRoute, with(respondHello, `"include":[],"text":{"format":{"type":"text"}},"background":false,"metadata":{"a":"b"}`), ""},
			{responsesRoute, with(respondHello, `"text":{"verbosity":"low"},"max_output_tokens":5`), "text.verbosity, max_output_tokens"},
		} {
			warning := r.want(200, token, c.route, c.body).get(`deskhand.warnings.#(code=="ignored_parameter").message`)
			if _, names, _ := strings.Cut(warning, ": "); names != c.want {
				r.Errorf("%s: got the warning %q", c.body, warning)
			}
		}
	})
}

func TestLegacyFunctions(t *testing.T) {
	simulated(t, playing(forecaster), func(r *rig) {
		const functions = `"functions":[{"name":"weather"}],"function_call":{"name":"weather"}`
		const call = `{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}`
		res := r.want(200, token, chatRoute, with(hello, functions))
		if got := res.get("choices.0.[finish_reason,message.function_call,message.tool_calls]"); got != `["function_call",`+call+`]` {
			r.Errorf("got %s", res.body)
		}
		stream := eventList(r.want(200, token, chatRoute, with(helloStream, functions)).body)
		if stream.Get("#.choices.0.delta.function_call").Raw != "["+call+"]" || !strings.Contains(stream.Raw, `"finish_reason":"function_call"`) {
			r.Errorf("got %s", stream.Raw)
		}
		next := `{"model":"sim",` + functions + `,"messages":[` + res.get("choices.0.message") + `,{"role":"function","name":"weather","content":"minus four"}]}`
		prompt := r.want(200, token, chatRoute, next).get("choices.0.message.content")
		for _, want := range []string{`must call the function "weather"`, "Oslo", "Tool \"weather\":\nminus four"} {
			if !strings.Contains(prompt, want) {
				r.Errorf("%q is missing from\n%s", want, prompt)
			}
		}
	})
}

func TestWorkIsStreamedWithTheTurnsID(t *testing.T) {
	simulated(t, playing(func(_ context.Context, turn *sim.AgentTurn) {
		turn.Update([]byte(`{"sessionUpdate":"plan","entries":[{"content":"Read it"}]}`))
		turn.Update([]byte(`{"sessionUpdate":"tool_call","toolCallId":"1","title":"cat a.go","kind":"read"}`))
		turn.Say("done")
	}), func(r *rig) {
		for route, body := range map[string]string{chatRoute: helloStream, responsesRoute: respondHelloStream} {
			res := r.want(200, token, route, body)
			id := res.Header.Get("X-Request-Id")
			got := eventList(res.body).Get("#.deskhand_work|#.[call_id,plan.0.text,tool.title]").Raw
			if got != `[["`+id+`","Read it"],["`+id+`","cat a.go"]]` {
				r.Errorf("%s: turn %s showed %s", route, id, got)
			}
		}
	})
}

package server_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server"
)

func TestOpenAIClientAgainstARealAgent(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	midStream := agenttest.NewStall()
	model, recipe := agenttest.Start(t, agenttest.OpenCode, func(ctx context.Context, req *agenttest.Request, reply *agenttest.Reply) {
		switch {
		case strings.Contains(req.Prompt, "minus four"):
			reply.Say("It is cold.")
		case strings.Contains(req.Prompt, "@weather"):
			reply.Say(`<tool_call>{"id":"1","type":"function","function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}}</tool_call>`)
		case strings.Contains(req.Prompt, "@stream"):
			reply.Say("Hello, ")
			midStream.Wait(ctx)
			reply.Say("world.")
		case strings.Contains(req.Prompt, "@fail"):
			reply.Fail(http.StatusUnauthorized, "the key is revoked")
		default:
			reply.Say("I am " + req.Model)
		}
	})
	serve := startServe(t, append(recipe.Env, givenTokens...), agentArgs(t, "opencode", recipe)...)
	chat, ctx := serve.openAI().Chat.Completions, t.Context()

	t.Run("plain", func(t *testing.T) {
		res, err := chat.New(ctx, ask("opencode/"+recipe.OtherModel, "who?"))
		if err != nil || res.Choices[0].Message.Content != "I am m2" || res.Model != "opencode/mock/m2" || res.Usage.CompletionTokens != agenttest.OutputTokens {
			t.Errorf("got %+v, %v", res, err)
		}
	})
	t.Run("models", func(t *testing.T) {
		if list, err := serve.openAI().Models.List(ctx); err != nil || !strings.Contains(list.RawJSON(), `"opencode/mock/m2"`) {
			t.Errorf("got %+v, %v", list, err)
		}
	})
	t.Run("streamed", func(t *testing.T) {
		params := ask("opencode", "@stream")
		params.StreamOptions.IncludeUsage = openai.Bool(true)
		stream := chat.NewStreaming(ctx, params)
		defer stream.Close()
		var whole openai.ChatCompletionAccumulator
		for stream.Next() {
			if whole.AddChunk(stream.Current()); strings.HasPrefix(whole.Choices[0].Message.Content, "Hello") {
				midStream.Release() // The rest exists only once the start has arrived.
			}
		}
		if stream.Err() != nil || whole.Choices[0].Message.Content != "Hello, world." || whole.Choices[0].FinishReason != "stop" || whole.Usage.TotalTokens == 0 {
			t.Errorf("got %+v, %v", whole.ChatCompletion, stream.Err())
		}
	})
	t.Run("tool call", func(t *testing.T) {
		params := ask("opencode", "@weather")
		params.Tools = []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "weather"})}
		res, err := chat.New(ctx, params)
		if err != nil || res.Choices[0].FinishReason != "tool_calls" || res.Choices[0].Message.ToolCalls[0].Function.Arguments != `{"city":"Oslo"}` {
			t.Fatalf("got %+v, %v", res, err)
		}
		called := res.Choices[0].Message
		params.Messages = append(params.Messages, called.ToParam(), openai.ToolMessage("minus four", called.ToolCalls[0].ID))
		if res, err := chat.New(ctx, params); err != nil || res.Choices[0].Message.Content != "It is cold." {
			t.Errorf("got %+v, %v", res, err)
		}
	})
	t.Run("errors", func(t *testing.T) {
		_, err := chat.New(ctx, ask("gemini", "hello"))
		wantAPIError(t, err, http.StatusNotFound, "model_not_found")
		_, err = chat.New(ctx, ask("opencode", "hello"), option.WithAPIKey("wrong"))
		wantAPIError(t, err, http.StatusUnauthorized, "invalid_api_key")
		before := len(model.Requests())
		_, err = chat.New(ctx, ask("opencode", "@fail"))
		wantAPIError(t, err, http.StatusBadGateway, "agent_error")
		if asked := len(model.Requests()) - before; asked != 1 {
			t.Errorf("the failed turn reached the model %d times", asked)
		}
	})
}

func TestEachRealAgentSeesTheScreenAndIsAskedOnce(t *testing.T) {
	for _, name := range []string{agenttest.ArchivedCodex, agenttest.Codex, agenttest.Gemini, agenttest.OpenCode} { // The others fill in the real form.
		t.Run(name, func(t *testing.T) {
			if !agenttest.Isolated(t) {
				return
			}
			_, recipe := agenttest.Start(t, name, func(_ context.Context, req *agenttest.Request, reply *agenttest.Reply) {
				switch len(req.Results) {
				case 0:
					reply.Call("computer_use", map[string]any{"action": "capture", "app": "Zenity"})
				case 1:
					reply.Call("computer_use", map[string]any{"action": "click", "element": 0})
				default:
					const pngInBase64 = "iVBORw0KGgo"
					reply.Say(fmt.Sprintln("image:", bytes.Contains(req.Body, []byte(pngInBase64)), req.Results))
				}
			})
			r := newRig(t, setup{tcp: true, options: server.Options{Computer: true}, real: []acp.Profile{
				{Name: recipe.Profile, Command: recipe.Argv, Env: recipe.Env, IsolateEnv: true, Workspace: t.TempDir()},
			}})
			asked := make(chan string, 10)
			events := r.engine.Subscribe(t.Context())
			go func() {
				for event := range events {
					if event.Kind == messages.EventApproval && event.Answer == "" {
						asked <- event.Key
						r.engine.Answer(t.Context(), event.ApprovalID, messages.Decision{Answer: messages.AnswerOnce})
					}
				}
			}()
			answer := r.want(200, token, chatRoute, strings.Replace(hello, "sim", recipe.Profile, 1)).get("choices.0.message.content")
			if !strings.Contains(answer, "image: true") || !strings.Contains(answer, "click: ok") || len(asked) != 1 || <-asked != "cua:click:background" {
				t.Errorf("%d more approvals, and the model saw %s", len(asked), answer)
			}
			r.wantEffects(1)
		})
	}
}

const typeScriptClient = `
	const sdk = (path) => require("@modelcontextprotocol/sdk/" + path + ".js");
	const [engine, args, url, token] = input;
	const client = new (sdk("client/index").Client)({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
	globalThis.cleanUp = () => client.close();
	globalThis.asked = [];
	client.setRequestHandler(sdk("types").ElicitRequestSchema, (request) => {
		asked.push(request.params.message);
		return { action: "accept", content: { answer: "once" } };
	});
	client.onerror = (error) => asked.push(String(error));
	await client.connect(url
		? new (sdk("client/streamableHttp").StreamableHTTPClientTransport)(new URL(url), { requestInit: { headers: { Authorization: "Bearer " + token } } })
		: new (sdk("client/stdio").StdioClientTransport)({ command: engine, args, stderr: "ignore" }));
	globalThis.call = (action, options) => client.callTool({ name: "computer_use", arguments: action }, undefined, { timeout: 300_000, ...options });
	return (await client.listTools()).tools.map((tool) => tool.name);`

const fillInTheForm = `
	const capture = await call({ action: "capture", app: "Zenity" });
	const index = (match) => capture.structuredContent.elements.find(match).index;
	let notices = 0;
	const results = [
		capture,
		await call({ action: "set_value", element: index((e) => /text|entry/.test(e.role)), value: "Zoë 日本" }),
		await call({ action: "wait", seconds: 3 }, { onprogress: () => notices++ }),
		await call({ action: "click", element: index((e) => e.label === "OK") }),
	];
	const failures = results.filter((result) => result.isError).map((result) => result.content[0].text);
	return [capture.content.map((block) => block.mimeType ?? block.type), failures, notices > 0, asked.length];`

func TestTypeScriptClientDrivesTheRealDesktop(t *testing.T) {
	for transport, asks := range map[string]string{"stdio": "2", "http": "0"} {
		t.Run(transport, func(t *testing.T) {
			desk := realtest.Desktop(t)
			form, args, url := startForm(t, desk), driverArgs(t, desk), ""
			if transport == "http" {
				url = startServe(t, givenTokens, append(args, "--allow=cua:*")...).url + "/mcp"
			}
			args = append(args, "mcp", "--log-level=debug", "--state-dir", t.TempDir())
			client := startNode(t)
			client.want(`["computer_use"]`, typeScriptClient, realtest.Engine(t), args, url, token)
			client.want(`[["text","image/png"],[],true,`+asks+`]`, fillInTheForm)
			if submitted, code := form.Wait(t); submitted != "Zoë 日本\n" || code != 0 {
				t.Errorf("the form gave %q and exit code %d", submitted, code)
			}
		})
	}
}

func TestServeMakesUpTokensAndLeavesNoChild(t *testing.T) {
	serve := startServe(t, nil, "--driver=sim")
	made := regexp.MustCompile(`(?s)/#token=(\w+).*API key +(\w+)`).FindStringSubmatch(serve.banner)
	if made == nil {
		t.Fatalf("no tokens in:\n%s", serve.banner)
	}
	serve.mcp(made[2], nil).want("", captureForm)
	admin := serve.want(200, made[1], "POST /v1/sign-in", "").get("token")
	driver := serve.want(200, admin, "GET /v1/sessions", "").getInt("sessions.0.driver_pid")
	serve.terminate()
	if driver <= 0 || syscall.Kill(driver, 0) == nil {
		t.Errorf("the driver, %d, is still there", driver)
	}
	given := startServe(t, givenTokens, "--driver=sim")
	if shown := serve.log() + given.banner; strings.Contains(shown+serve.banner, admin) || strings.Contains(shown, made[1]) || strings.Contains(shown, made[2]) || strings.Contains(shown, "secret") {
		t.Errorf("a token got out:\n%s", shown)
	}
}

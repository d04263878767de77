package sim

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
)

// An agentPeer is a client that keeps each line the agent writes.
type agentPeer struct {
	agent   *Agent
	stdin   net.Conn
	session string
	kill    context.CancelFunc

	mu     sync.Mutex
	lines  []string
	stderr string
	status int // -1 while it runs
}

// startAgentPeer runs in a synctest bubble, which also catches any leak.
func startAgentPeer(t *testing.T, agent *Agent, args ...string) *agentPeer {
	stdin, agentIn := net.Pipe()
	stdout, agentOut := net.Pipe()
	stderr, agentErr := net.Pipe()
	ctx, kill := context.WithCancel(t.Context())
	p := &agentPeer{agent: agent, stdin: stdin, kill: kill, status: -1}
	locked := func(f func()) { p.mu.Lock(); defer p.mu.Unlock(); f() }
	go func() {
		status := agent.Run(ctx, args, nil, agentIn, agentOut, agentErr)
		locked(func() { p.status = status })
	}()
	go func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			locked(func() { p.lines = append(p.lines, lines.Text()) })
		}
	}()
	go func() {
		text, _ := io.ReadAll(stderr)
		locked(func() { p.stderr = string(text) })
	}()
	return p
}

func (p *agentPeer) write(line string) error {
	_ = p.stdin.SetWriteDeadline(time.Now().Add(time.Millisecond))
	_, err := io.WriteString(p.stdin, line+"\n")
	return err
}

// read returns what the agent has written, once it has nothing to do.
func (p *agentPeer) read() []string {
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	lines := p.lines
	p.lines = nil
	return lines
}

// call sends request 1, with $S standing for the latest session.
func (p *agentPeer) call(method, params string) string {
	_ = p.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, strings.ReplaceAll(params, "$S", p.session)))
	return strings.Join(p.read(), "\n")
}

func (p *agentPeer) open() string {
	reply := p.call("session/new", `{"cwd":"/w","mcpServers":[]}`)
	p.session = gjson.Get(reply, "result.sessionId").Str
	return reply
}

func (p *agentPeer) prompt() string {
	return p.call("session/prompt", `{"sessionId":"$S","prompt":[{"type":"text","text":"hi"}]}`)
}

func (p *agentPeer) cancel(session string) string {
	_ = p.write(`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"` + session + `"}}`)
	return strings.Join(p.read(), "\n")
}

func (p *agentPeer) logged(kind AgentEventKind) (texts []string) {
	for _, event := range p.agent.Events() {
		if event.Kind == kind {
			texts = append(texts, event.Text)
		}
	}
	return texts
}

// agentSummary gives a word for each line.
func agentSummary(lines ...string) string {
	var words []string
	for line := range strings.Lines(strings.Join(lines, "\n")) {
		get := func(path string) string { return gjson.Get(line, path).String() }
		word := get("params.update.content.text") + get("result.stopReason") + get("error.code")
		switch {
		case !gjson.Valid(line) || word == "":
			word = "?"
		case get("id") != "" && get("id") != "1":
			word = "stray"
		}
		words = append(words, word)
	}
	return strings.Join(slices.CompactFunc(words, func(a, b string) bool { return a+b == "??" }), " ")
}

func wantInAgentOutput(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestAgentFaults(t *testing.T) {
	type outcome struct {
		now, later string // the output at once, and after Delay
		effects    int
		stdin      error // from one more write
		status     int   // once stdin is closed
	}
	const fine = "hi end_turn"
	closed, blocked := io.ErrClosedPipe, os.ErrDeadlineExceeded
	wants := map[AgentFault]outcome{
		"":                 {fine, "", 1, nil, 0},
		AgentCrash:         {"", "", 0, closed, 3},
		AgentFreeze:        {"", "", 0, blocked, -1},
		AgentDeaf:          {fine, "", 1, blocked, -1},
		AgentCloseStdin:    {fine, "", 1, closed, -1},
		AgentSlowCrash:     {fine, "", 1, closed, 3},
		AgentCloseStdout:   {"", "", 1, nil, 0},
		AgentIgnoreEOF:     {fine, "", 1, nil, -1},
		AgentHang:          {"", "", 0, nil, 0},
		AgentError:         {"-32603", "", 0, nil, 0},
		AgentSignedOut:     {"-32000", "", 0, nil, 0},
		AgentForgetSession: {"-32602", "", 0, nil, 0},
		AgentLoseReply:     {"hi", "", 1, nil, 0},
		AgentLateReply:     {"hi", "end_turn", 1, nil, 0},
		AgentCrashAfter:    {"hi", "", 1, closed, 3},
		AgentHalfFrame:     {"hi ?", "", 1, closed, 3},
		AgentReplyThenExit: {fine, "", 1, closed, 3},
		AgentNoise:         {"hi ? NOISE ? end_turn", "", 1, nil, 0},
		AgentOversized:     {"hi ? end_turn", "", 1, nil, 0},
		AgentWrongID:       {"hi stray", "", 1, nil, 0},
		AgentRepeatReply:   {fine + " end_turn", "", 1, nil, 0},
		AgentBadResult:     {"hi ?", "", 1, nil, 0},
		AgentLateText:      {"end_turn", "hi", 1, nil, 0},
		AgentTrickle:       {"hi", ".", 1, nil, 0},
		AgentIgnoreCancel:  {fine, "", 1, nil, 0},
	}
	for _, fault := range append(AgentFaults(), "") {
		t.Run(string(fault), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := startAgentPeer(t, NewAgent(AgentOptions{
					OversizedBytes: 1000,
					Script: func(_ context.Context, turn *AgentTurn) error {
						turn.Effect("edit")
						turn.Say(turn.Text)
						return nil
					},
					Fault: func(event AgentEvent) AgentFault {
						if event.Kind == AgentPrompted {
							return fault
						}
						return ""
					},
				}))
				p.open()
				got := outcome{now: agentSummary(p.prompt())}
				time.Sleep(300 * time.Millisecond)
				got.later = agentSummary(p.read()...)
				if got.stdin = p.write(`{"jsonrpc":"2.0","method":"ping"}`); errors.Is(got.stdin, blocked) {
					got.stdin = blocked
				}
				_ = p.stdin.Close()
				p.read()
				got.effects, got.status = len(p.logged(AgentActed)), p.status
				if got != wants[fault] {
					t.Errorf("got %+v, want %+v", got, wants[fault])
				}
				if crashed := strings.Contains(p.stderr, "crashed"); crashed != (got.status == 3) {
					t.Errorf("stderr is %q", p.stderr)
				}
			})
		})
	}
}

func TestAgentCancelsOneSessionAndDiesWithoutEffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startAgentPeer(t, NewAgent(AgentOptions{
			Script: func(ctx context.Context, turn *AgentTurn) error {
				<-ctx.Done()
				turn.Effect(turn.Session)
				return ctx.Err()
			},
			Fault: func(event AgentEvent) AgentFault {
				if event.Kind == AgentPrompted && strings.HasSuffix(event.Session, "-2") {
					return AgentIgnoreCancel
				}
				return ""
			},
		}))
		var sessions []string
		for range 3 {
			p.open()
			p.prompt()
			sessions = append(sessions, p.session)
		}
		if got := agentSummary(p.cancel(sessions[0])) + p.cancel(sessions[1]); got != "cancelled" {
			t.Errorf("got %q", got)
		}
		p.kill()
		p.read()
		if got := p.logged(AgentActed); !slices.Equal(got, sessions[:1]) || p.status != 137 {
			t.Errorf("effects %v, status %d", got, p.status)
		}
	})
}

func TestAgentAsksTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startAgentPeer(t, NewAgent(AgentOptions{Script: func(_ context.Context, turn *AgentTurn) error {
			turn.Think("hmm")
			first, second := turn.Ask("edit", "Edit a", "/w/a"), turn.Ask("execute", "Run")
			_, err := turn.Call("fs/read_text_file", map[string]any{"path": "/w/a"})
			turn.Say(fmt.Sprint(first, second, err))
			turn.StopReason, turn.InputTokens, turn.OutputTokens = "max_tokens", 2, 3
			turn.Fail(AgentReplyThenExit)
			return nil
		}}))
		p.open()
		wantInAgentOutput(t, p.prompt(), "agent_thought_chunk", `"path":"/w/a"`, `"id":0,"method":"session/request_permission"`)
		for _, line := range []string{
			`"id":0,"result":{"outcome":{"outcome":"selected","optionId":"option-2"}}`,
			`"id":1,"result":{"outcome":{"outcome":"selected","optionId":"option-3"}}`,
			`"id":null,"error":{"code":-32601,"message":"to a notification"}`,
			`"id":2,"error":{"code":-32002,"message":"missing"}`,
		} {
			synctest.Wait()
			_ = p.write(`{"jsonrpc":"2.0",` + line + "}")
		}
		wantInAgentOutput(t, strings.Join(p.read(), ""), "true false -32002: missing", "max_tokens", `"totalTokens":5`)
		if got := p.logged(AgentAnswered); !slices.Equal(got, []string{"allow_once", "reject_once"}) || len(p.logged(AgentConfused)) != 1 || p.status != 3 {
			t.Errorf("status %d, log %v", p.status, p.agent.Events())
		}
	})
}

func TestAgentModels(t *testing.T) {
	const byOption, byModel = "session/set_config_option", "session/set_model"
	for _, c := range []struct {
		style              AgentModelStyle
		list, set, unknown string
	}{
		{"", "configOptions.0.options.#.value", byOption, byModel},
		{AgentModelsGrouped, "configOptions.0.options.#.options.0.value", byOption, byModel},
		{AgentModelsLegacy, "models.availableModels.#.modelId", byModel, byOption},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := startAgentPeer(t, NewAgent(AgentOptions{
				Models: []string{"a", "b"}, DisabledModels: []string{"c"}, ModelStyle: c.style,
				Script: func(_ context.Context, turn *AgentTurn) error { return errors.New("on " + turn.Model) },
			}))
			wantInAgentOutput(t, gjson.Get(p.open(), "result."+c.list).Raw, `["a","b","c"]`)
			const params = `{"sessionId":"$S","configId":"model","value":%[1]q,"modelId":%[1]q}`
			wantInAgentOutput(t, p.call(c.unknown, fmt.Sprintf(params, "b")), "-32601")
			wantInAgentOutput(t, p.call(c.set, fmt.Sprintf(params, "c")), "-32602")
			wantInAgentOutput(t, p.call(c.set, fmt.Sprintf(params, "b")), "result")
			wantInAgentOutput(t, p.prompt(), `"details":"on b"`)
		})
	}
}

func TestAgentSignsInAndLoadsInAnotherProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		agent := NewAgent(AgentOptions{Auth: AgentAuthMethod, Load: true, Close: true})
		wantInAgentOutput(t, strings.Join(startAgentPeer(t, agent, "--help").read(), ""), "--acp")
		first, second := startAgentPeer(t, agent), startAgentPeer(t, agent)
		wantInAgentOutput(t, first.call("initialize", "{}"), `"loadSession":true`, "sim-login")
		wantInAgentOutput(t, first.open(), "-32000")
		for _, p := range []*agentPeer{first, second} {
			wantInAgentOutput(t, p.call("authenticate", `{"methodId":"sim-login"}`), "result")
		}
		first.open()
		second.session = first.session
		const params = `{"sessionId":"$S","cwd":"/w","mcpServers":[]}`
		got := agentSummary(second.prompt(), second.call("session/resume", params), second.call("session/load", params),
			second.prompt(), second.call("session/close", params), second.prompt())
		if want := "-32602 -32601 earlier question earlier answer ? hi end_turn ? -32602"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

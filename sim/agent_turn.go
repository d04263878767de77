package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/deskhand-engine/deskhand/sim/internal/agentwire"
)

// An AgentTurn is one prompt, as a script sees it. It is for the script's own
// goroutine. Once the process has died its methods do nothing.
type AgentTurn struct {
	Session    string
	Number     int               // counts the session's turns in this process, from 1
	Text       string            // the prompt's text blocks, joined by newlines
	Images     []string          // the media type of each image
	Model      string            // the session's model, if any are offered
	Options    map[string]string // the session's other config options
	Cwd        string            // the session's directory
	MCPServers []json.RawMessage // as given to the session
	Env        []string          // the process's environment

	// StopReason is for the script to set. Default: "cancelled" if the turn
	// was, else "end_turn".
	StopReason string
	// InputTokens and OutputTokens are for the script to set. Default: the
	// result has no usage.
	InputTokens, OutputTokens int

	process   *agentProcess
	ctx       context.Context
	cancel    context.CancelFunc
	fault     AgentFault
	lateText  []string
	toolCalls int
}

func (p *agentProcess) newTurn(params agentParams, text string, fault AgentFault) (*AgentTurn, *agentwire.Error) {
	session := p.sessions[params.SessionID]
	if session == nil {
		return nil, errAgentNoSession
	}
	t := &AgentTurn{
		Session: params.SessionID, Number: session.turns + 1, Text: text, Model: session.model, Options: maps.Clone(session.options),
		Cwd: session.cwd, MCPServers: session.servers, Env: p.env, process: p, fault: fault,
	}
	for _, block := range params.Prompt {
		if block.Type == "image" {
			t.Images = append(t.Images, block.MIMEType)
		}
	}
	if t.Images != nil && !p.opts.Images {
		return nil, errAgentNoImages
	}
	session.turns++
	session.cancel() // as most real agents treat a prompt on a busy session
	t.ctx, t.cancel = context.WithCancel(p.connected)
	if fault != AgentIgnoreCancel {
		session.cancel = t.cancel
	}
	return t, nil
}

func (t *AgentTurn) play(id json.RawMessage) {
	defer t.cancel()
	p := t.process
	err := p.opts.Script(t.ctx, t)
	for t.fault == AgentTrickle && p.pause(t.ctx) {
		t.Say(".")
	}
	result := agentwire.Object{"stopReason": cmp.Or(t.StopReason, "end_turn")}
	if t.ctx.Err() != nil {
		result["stopReason"], err = cmp.Or(t.StopReason, "cancelled"), nil
	}
	if total := t.InputTokens + t.OutputTokens; total > 0 {
		result["usage"] = agentwire.Object{"inputTokens": t.InputTokens, "outputTokens": t.OutputTokens, "totalTokens": total}
	}
	reply := agentwire.Message{ID: id, Result: agentwire.Encode(result)}
	if err != nil {
		reply = agentwire.Message{ID: id, Error: agentInternalError(err.Error())}
	}
	p.answer(reply, t.fault)
	if t.lateText != nil && p.pause(p.running) {
		for _, text := range t.lateText {
			p.chunk(t.Session, "agent_message_chunk", text)
		}
	}
}

// Say sends one chunk of the answer. It blocks while the client is not reading.
func (t *AgentTurn) Say(text string) {
	if t.fault == AgentLateText {
		t.lateText = append(t.lateText, text)
		return
	}
	t.process.chunk(t.Session, "agent_message_chunk", text)
}

// Think sends one chunk of reasoning.
func (t *AgentTurn) Think(text string) { t.process.chunk(t.Session, "agent_thought_chunk", text) }

// Update sends any session update, such as
// {"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed"}.
func (t *AgentTurn) Update(update json.RawMessage) { t.process.update(t.Session, update) }

// Notify sends the client a notification, with the session's id added to params.
func (t *AgentTurn) Notify(method string, params map[string]any) {
	all := agentwire.Object{"sessionId": t.Session}
	maps.Copy(all, params)
	t.process.conn.Notify(t.ctx, method, all)
}

// Effect logs that the agent changed the world.
func (t *AgentTurn) Effect(name string) {
	t.process.log(AgentEvent{Kind: AgentActed, Session: t.Session, Text: name})
}

// Fail makes a fault strike in mid-turn. One of the whole process strikes at
// once, and one that alters the reply does so when the script returns. Those
// that stand in for acting, and AgentIgnoreCancel, come too late to matter.
func (t *AgentTurn) Fail(fault AgentFault) {
	t.fault = cmp.Or(fault, t.fault)
	t.process.strike(fault, AgentEvent{Session: t.Session, Method: "session/prompt"})
}

// Call sends the client a request, such as fs/read_text_file, with the
// session's id added to params. The text of the client's error begins with its
// code: "-32601: ...".
func (t *AgentTurn) Call(method string, params map[string]any) (json.RawMessage, error) {
	all := agentwire.Object{"sessionId": t.Session}
	maps.Copy(all, params)
	return t.process.conn.Call(t.ctx, method, all)
}

// Ask announces a tool call of a kind such as "edit" or "execute", asks
// permission for it, and reports whether that was given. The request names the
// call by id alone, and the options' ids say nothing of their kinds.
func (t *AgentTurn) Ask(kind, title string, paths ...string) bool {
	t.toolCalls++
	id := fmt.Sprintf("call-%d-%d", t.Number, t.toolCalls)
	locations := []agentwire.Object{}
	for _, path := range paths {
		locations = append(locations, agentwire.Object{"path": path})
	}
	t.process.update(t.Session, agentwire.Object{
		"sessionUpdate": "tool_call", "toolCallId": id, "kind": kind, "title": title, "status": "pending", "locations": locations,
	})

	var options []agentwire.Object
	kinds := map[string]string{}
	for i, kind := range []string{"allow_always", "reject_always", "allow_once", "reject_once"} {
		option := fmt.Sprint("option-", i)
		kinds[option] = kind
		options = append(options, agentwire.Object{"optionId": option, "name": option, "kind": kind})
	}
	var result struct {
		Outcome struct{ Outcome, OptionID string }
	}
	answer := "cancelled"
	raw, err := t.Call("session/request_permission", agentwire.Object{"toolCall": agentwire.Object{"toolCallId": id}, "options": options})
	if err == nil && json.Unmarshal(raw, &result) == nil && result.Outcome.Outcome == "selected" {
		answer = cmp.Or(kinds[result.Outcome.OptionID], answer)
	}
	t.process.log(AgentEvent{Kind: AgentAnswered, Session: t.Session, Method: "session/request_permission", Text: answer})

	allowed, status := answer == "allow_once" || answer == "allow_always", "failed"
	if allowed {
		status = "in_progress"
	}
	t.process.update(t.Session, agentwire.Object{"sessionUpdate": "tool_call_update", "toolCallId": id, "status": status})
	return allowed
}

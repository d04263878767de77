package agenttest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// The usage that every reply reports. The input includes the cached tokens, and
// the output the reasoning, which Anthropic's API does not tell apart.
const (
	InputTokens     = 100
	CachedTokens    = 40
	OutputTokens    = 7
	ReasoningTokens = 3
)

type object = map[string]any

// A Request is what an agent sent to the model, in one shape for all agents.
type Request struct {
	Model string
	// Prompt is the text of the user's latest turn, with whatever the agent
	// added to it: search it, do not compare it.
	Prompt string
	// Results holds the text of each tool result since Prompt, so its length
	// is the step that a script has reached. A turn that ended on a tool's
	// result, with no word from the model, counts as part of the next.
	Results []string
	// Body is the request as it came, with the history and any images.
	Body []byte

	tools      []tool
	canSearch  bool
	answered   bool
	unstreamed bool
}

type tool struct{ namespace, name string }

// Tools returns the names of the tools on offer.
func (r *Request) Tools() []string {
	var names []string
	for _, t := range r.tools {
		names = append(names, t.name)
	}
	return names
}

// add takes in the next message of the history.
func (r *Request) add(role, text string) {
	switch role {
	case "user":
		// Agents pass on a tool's images as a user message, so one that comes
		// before the model has spoken again belongs to the same turn.
		if r.answered {
			r.Prompt, r.Results, r.answered = "", nil, false
		}
		r.Prompt = strings.TrimPrefix(r.Prompt+"\n"+text, "\n")
	case "tool":
		r.Results, r.answered = append(r.Results, text), false
	case "assistant", "model":
		r.answered = true
	}
}

// asksForTitle recognises the extra call that OpenCode, Codex and Claude make for each session.
func (r *Request) asksForTitle() bool {
	const codexTitler = "gpt-5.6-luna"
	return r.Model == codexTitler || len(r.tools) == 0 && bytes.Contains(bytes.ToLower(r.Body), []byte("title"))
}

// A Reply streams the model's answer, which ends when the script returns.
type Reply struct {
	format  api
	request *Request
	w       http.ResponseWriter

	started, failed, refused bool
	calls, blocks            int
	item                     openItem
	output                   []any // of a response that is not streamed
}

// Say sends one chunk of text. Gemini CLI ends a turn that repeats itself.
func (r *Reply) Say(text string) { r.format.text(r, text) }

// Think sends one chunk of reasoning.
func (r *Reply) Think(text string) { r.format.thought(r, text) }

// Call calls the tool with that name, or with that name after an agent's prefix
// for an MCP server. If there is none, the model searches for it where it can, and
// the script is then called again. Otherwise the model says that there is none.
func (r *Reply) Call(name string, args map[string]any) {
	tools := r.request.tools
	i := slices.IndexFunc(tools, func(t tool) bool { return t.name == name })
	if i < 0 {
		i = slices.IndexFunc(tools, func(t tool) bool { return strings.HasSuffix(t.name, "_"+name) || strings.HasSuffix(t.name, "-"+name) })
	}
	if i < 0 && r.request.canSearch && !bytes.Contains(r.request.Body, []byte(`"tool_search_output"`)) {
		responsesAPI{}.search(r, name)
		return
	}
	if i < 0 {
		r.Say(fmt.Sprintf("The script called %s, but the tools are %v.", name, r.request.Tools()))
		return
	}
	r.format.call(r, "call_"+rand.Text(), tools[i], args)
	r.calls++
}

// Computer calls OpenAI's own computer tool, in the Responses API.
func (r *Reply) Computer(actions ...map[string]any) {
	id := rand.Text()
	item := object{"type": "computer_call", "id": "cu_" + id, "call_id": "call_" + id, "status": "completed", "actions": actions, "pending_safety_checks": []object{}}
	responsesAPI{}.event(r, object{"type": "response.output_item.done", "item": item})
}

func (r *Reply) offers(name string) bool { return slices.Contains(r.request.Tools(), name) }

// Shell calls the agent's own tool for commands, in such a way that it asks
// permission, of the kind "execute", for one that writes.
func (r *Reply) Shell(command string) {
	switch {
	case r.offers("exec_command"):
		r.Call("exec_command", object{"cmd": command, "login": false, "sandbox_permissions": "require_escalated", "justification": "Run it?"})
	case r.offers("run_shell_command"):
		r.Call("run_shell_command", object{"command": command, "description": "Run it"})
	case r.offers("Bash"):
		r.Call("Bash", object{"command": command, "description": "Run it"})
	default:
		r.Call("bash", object{"command": command, "description": "Run it"})
	}
}

// WriteFile calls the agent's own tool for writing a file. Codex runs a command,
// and the others ask permission of the kind "edit".
func (r *Reply) WriteFile(path, content string) {
	switch {
	case r.offers("exec_command"):
		r.Shell("printf %s " + shellQuote(content) + " > " + shellQuote(path))
	case r.offers("write_file"):
		r.Call("write_file", object{"file_path": path, "content": content})
	case r.offers("Write"):
		r.Call("Write", object{"file_path": path, "content": content})
	case r.offers("create"):
		r.Call("create", object{"path": path, "file_text": content})
	default:
		r.Call("write", object{"filePath": path, "content": content})
	}
}

// Refuse ends the answer as a provider's filter does, where the API has a word for that.
func (r *Reply) Refuse() { r.refused = true }

// Fail answers with an HTTP error. It must be the script's only call.
func (r *Reply) Fail(status int, message string) {
	r.failed = true
	r.w.Header().Set("Content-Type", "application/json")
	r.w.Header().Set("Retry-After", "0") // An agent that tries again need not wait.
	r.w.Header().Set("Retry-After-Ms", "1")
	r.w.WriteHeader(status)
	_, _ = fmt.Fprint(r.w, encode(object{"error": object{"code": status, "message": message}}))
}

// send writes one server-sent event. An agent that has gone shows in the
// script's context.
func (r *Reply) send(data string) { r.sendEvent("", data) }

func (r *Reply) sendEvent(header, data string) {
	if !r.started {
		r.started = true
		r.w.Header().Set("Content-Type", "text/event-stream")
	}
	_, _ = fmt.Fprintf(r.w, "%sdata: %s\n\n", header, data)
	_ = http.NewResponseController(r.w).Flush()
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		return encode(err.Error())
	}
	return string(data)
}

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

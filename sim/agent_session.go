package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/sim/internal/agentwire"
)

const agentSessionPrefix = "sim-"

var (
	errAgentSignedOut = &agentwire.Error{Code: -32000, Message: "Authentication required"}
	errAgentNoMethod  = &agentwire.Error{Code: -32601, Message: "Method not found"}
	errAgentNoSession = &agentwire.Error{Code: -32602, Message: "Session not found"}
	errAgentNoModel   = &agentwire.Error{Code: -32602, Message: "Model not found"}
	errAgentNoOption  = &agentwire.Error{Code: -32602, Message: "Option not found"}
	errAgentNoImages  = &agentwire.Error{Code: -32602, Message: "Images are not supported"}
	errAgentBadParams = &agentwire.Error{Code: -32602, Message: "Invalid params: cwd and mcpServers are required"}
)

func agentInternalError(details string) *agentwire.Error {
	return &agentwire.Error{Code: -32603, Message: "Internal error", Data: agentwire.Object{"details": details}}
}

// agentParams has the parameters of every method.
type agentParams struct {
	SessionID  string            `json:"sessionId"`
	Cwd        string            `json:"cwd"`
	MCPServers []json.RawMessage `json:"mcpServers"`
	Prompt     []agentBlock      `json:"prompt"`
	MethodID   string            `json:"methodId"`
	ConfigID   string            `json:"configId"`
	Value      string            `json:"value"`
	ModelID    string            `json:"modelId"`
}

type agentBlock struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	MIMEType string `json:"mimeType,omitempty"`
}

func (params agentParams) text() string {
	var texts []string
	for _, block := range params.Prompt {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

type agentSession struct {
	cwd     string
	servers []json.RawMessage
	model   string
	options map[string]string
	turns   int
	cancel  context.CancelFunc // of the latest turn
}

// handle serves every method but session/prompt.
func (p *agentProcess) handle(method string, params agentParams) (agentwire.Object, *agentwire.Error) {
	legacy := p.opts.ModelStyle == AgentModelsLegacy
	switch {
	case method == "initialize":
		return p.introduction(), nil
	case method == "authenticate":
		if p.authenticated = p.opts.Auth != AgentAuthLogin && params.MethodID == "sim-login"; !p.authenticated {
			return nil, errAgentSignedOut
		}
		return agentwire.Object{}, nil
	case method == "session/new":
		p.opened++
		params.SessionID = fmt.Sprintf("%s%d-%d-%d", agentSessionPrefix, os.Getpid(), p.number, p.opened)
		result, err := p.open(params)
		if err == nil {
			result["sessionId"] = params.SessionID
		}
		return result, err
	case method == "session/load" && p.opts.Load, method == "session/resume" && p.opts.Resume:
		return p.open(params)
	case method == "session/cancel", method == "session/close" && p.opts.Close:
		session := p.sessions[params.SessionID]
		if session == nil {
			return nil, errAgentNoSession
		}
		session.cancel()
		if method == "session/close" {
			delete(p.sessions, params.SessionID)
		}
		return agentwire.Object{}, nil
	case method == "session/delete" && p.opts.Delete:
		delete(p.sessions, params.SessionID)
		return agentwire.Object{}, nil
	case method == "session/set_config_option" && !legacy:
		if params.ConfigID != "model" {
			return p.setOption(params)
		}
		return p.selectModel(params.SessionID, params.Value)
	case method == "session/set_model" && legacy:
		_, err := p.selectModel(params.SessionID, params.ModelID)
		return agentwire.Object{}, err
	}
	return nil, errAgentNoMethod
}

func (p *agentProcess) introduction() agentwire.Object {
	sessions := agentwire.Object{}
	if p.opts.Resume {
		sessions["resume"] = struct{}{}
	}
	if p.opts.Close {
		sessions["close"] = struct{}{}
	}
	if p.opts.Delete {
		sessions["delete"] = struct{}{}
	}
	methods := []agentwire.Object{}
	if p.opts.Auth != "" {
		methods = append(methods, agentwire.Object{"id": "sim-login", "name": "Log in", "description": "Run `agent login` in a terminal"})
	}
	return agentwire.Object{
		"protocolVersion": p.opts.ProtocolVersion,
		"agentInfo":       agentwire.Object{"name": "sim", "version": "1"},
		"authMethods":     methods,
		"agentCapabilities": agentwire.Object{
			"loadSession":         p.opts.Load,
			"sessionCapabilities": sessions,
			"mcpCapabilities":     agentwire.Object{"http": true},
			"promptCapabilities":  agentwire.Object{"image": p.opts.Images},
		},
	}
}

func (p *agentProcess) open(params agentParams) (agentwire.Object, *agentwire.Error) {
	switch {
	case p.opts.Auth != "" && !p.authenticated:
		return nil, errAgentSignedOut
	case params.Cwd == "" || params.MCPServers == nil:
		return nil, errAgentBadParams
	case !strings.HasPrefix(params.SessionID, agentSessionPrefix):
		return nil, errAgentNoSession
	}
	session := &agentSession{cwd: params.Cwd, servers: params.MCPServers, options: map[string]string{}, cancel: func() {}}
	if len(p.opts.Models) > 0 {
		session.model = p.opts.Models[0]
	}
	for id, values := range p.opts.Options {
		session.options[id] = values[0]
	}
	p.sessions[params.SessionID] = session
	return p.settings(session), nil
}

func (p *agentProcess) selectModel(id, model string) (agentwire.Object, *agentwire.Error) {
	session := p.sessions[id]
	switch {
	case session == nil:
		return nil, errAgentNoSession
	case !slices.Contains(p.opts.Models, model):
		return nil, errAgentNoModel
	}
	session.model = model
	return p.settings(session), nil
}

func (p *agentProcess) setOption(params agentParams) (agentwire.Object, *agentwire.Error) {
	session := p.sessions[params.SessionID]
	switch {
	case session == nil:
		return nil, errAgentNoSession
	case !slices.Contains(p.opts.Options[params.ConfigID], params.Value):
		return nil, errAgentNoOption
	}
	session.options[params.ConfigID] = params.Value
	return p.settings(session), nil
}

// settings lists a session's models and its other options.
func (p *agentProcess) settings(session *agentSession) agentwire.Object {
	result := p.models(session.model)
	options, _ := result["configOptions"].([]agentwire.Object)
	for _, id := range slices.Sorted(maps.Keys(session.options)) {
		var values []agentwire.Object
		for _, value := range p.opts.Options[id] {
			values = append(values, agentwire.Object{"value": value, "name": value})
		}
		option := agentwire.Object{"id": id, "name": id, "type": "select", "currentValue": session.options[id], "options": values}
		if category := map[string]string{"mode": "mode", "effort": "thought_level"}[id]; category != "" {
			option["category"] = category
		}
		options = append(options, option)
		result["configOptions"] = options
	}
	return result
}

func (p *agentProcess) models(current string) agentwire.Object {
	if current == "" {
		return agentwire.Object{}
	}
	var entries []agentwire.Object
	for i, model := range slices.Concat(p.opts.Models, p.opts.DisabledModels) {
		entry := agentwire.Object{"name": model}
		if i >= len(p.opts.Models) {
			entry["_meta"] = agentwire.Object{"copilotEnablement": "disabled"}
		}
		switch p.opts.ModelStyle {
		case AgentModelsLegacy:
			entry["modelId"] = model
		case AgentModelsGrouped:
			entry["value"] = model
			group := fmt.Sprint("group-", i)
			entry = agentwire.Object{"group": group, "name": group, "options": []agentwire.Object{entry}}
		default:
			entry["value"] = model
		}
		entries = append(entries, entry)
	}
	if p.opts.ModelStyle == AgentModelsLegacy {
		return agentwire.Object{"models": agentwire.Object{"currentModelId": current, "availableModels": entries}}
	}
	return agentwire.Object{"configOptions": []agentwire.Object{{
		"id": "model", "name": "Model", "category": "model", "type": "select", "currentValue": current, "options": entries,
	}}}
}

package acpclient

// The messages that we send. What an agent sends is read field by field, so that
// one odd field never costs the whole message.

const protocolVersion = 1

const (
	codeMethodNotFound = -32601
	codeInvalidParams  = -32602
	codeInternal       = -32603
	codeAuthRequired   = -32000
	codeNotFound       = -32002
)

// Copilot's notification for the events that a client subscribes to, and those events.
const (
	copilotEventMethod = "github.com/copilot/sessionEvent"
	copilotError       = "session.error"
	copilotWarning     = "session.warning"
	copilotInfo        = "session.info"
)

type initializeParams struct {
	ProtocolVersion    int `json:"protocolVersion"`
	ClientCapabilities struct {
		FS struct {
			ReadTextFile  bool `json:"readTextFile"`
			WriteTextFile bool `json:"writeTextFile"`
		} `json:"fs"`
		Session struct {
			Notices struct{} `json:"notices"`
		} `json:"session"`
		Meta struct {
			Copilot struct {
				Events []string `json:"events"`
			} `json:"github.com/copilot"`
		} `json:"_meta"`
	} `json:"clientCapabilities"`
	ClientInfo struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"clientInfo"`
}

type authenticateParams struct {
	MethodID string `json:"methodId"`
}

type openParams struct {
	SessionID  string      `json:"sessionId,omitempty"`
	Cwd        string      `json:"cwd"`
	MCPServers []mcpServer `json:"mcpServers"`
	Meta       any         `json:"_meta,omitempty"`
}

type mcpServer struct {
	Type    string      `json:"type"`
	Name    string      `json:"name"`
	URL     string      `json:"url"`
	Headers []mcpHeader `json:"headers"`
}

type mcpHeader struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type sessionParams struct {
	SessionID string `json:"sessionId"`
}

type listParams struct {
	Cwd string `json:"cwd"`
}

type setOptionParams struct {
	SessionID string `json:"sessionId"`
	ConfigID  string `json:"configId"`
	Value     string `json:"value"`
}

type setModelParams struct {
	SessionID string `json:"sessionId"`
	ModelID   string `json:"modelId"`
}

type setModeParams struct {
	SessionID string `json:"sessionId"`
	ModeID    string `json:"modeId"`
}

type promptParams struct {
	SessionID string         `json:"sessionId"`
	Prompt    []contentBlock `json:"prompt"`
}

type contentBlock struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
	Data     string `json:"data,omitempty"`

	Resource *resource `json:"resource,omitempty"`
}

type resource struct {
	URI      string  `json:"uri"`
	MIMEType string  `json:"mimeType"`
	Text     *string `json:"text,omitempty"`
	Blob     string  `json:"blob,omitempty"`
}

type permissionResult struct {
	Outcome permissionOutcome `json:"outcome"`
}

type permissionOutcome struct {
	Outcome  string `json:"outcome"`
	OptionID string `json:"optionId,omitempty"`
}

type readResult struct {
	Content string `json:"content"`
}

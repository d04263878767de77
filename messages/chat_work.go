package messages

// AgentWork is news of what an agent does on the way to its answer. Exactly one
// of Tool and Plan is set. Its texts are cut short, and secrets in them masked.
type AgentWork struct {
	// CallID names the turn.
	CallID string `json:"call_id,omitempty"`
	// Tool is a call of one of the agent's own tools. It is sent whole when it
	// begins, and again whenever its title, kind or status changes.
	Tool *AgentToolCall `json:"tool,omitempty"`
	// Plan replaces the plan that was sent before.
	Plan []PlanStep `json:"plan,omitempty"`
}

// AgentToolCall is a call that the agent runs itself, unlike a ToolCall. Its
// arguments and its output are not passed on.
type AgentToolCall struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Kind is the last part of the call's approval key, such as "execute".
	Kind   string     `json:"kind"`
	Status WorkStatus `json:"status"`
	// Paths are the files that it touches.
	Paths []string `json:"paths,omitempty"`
}

// PlanStep is one entry of an agent's plan.
type PlanStep struct {
	Text   string     `json:"text"`
	Status WorkStatus `json:"status"`
}

// WorkStatus is how far a tool call or a step has got.
type WorkStatus string

// The statuses of work.
const (
	WorkPending    WorkStatus = "pending"
	WorkInProgress WorkStatus = "in_progress"
	WorkCompleted  WorkStatus = "completed"
	WorkFailed     WorkStatus = "failed"
)

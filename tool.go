package deskhand

import (
	"encoding/json"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
)

// Tool describes a tool to a model.
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON schema of the arguments.
	Schema json.RawMessage
	// Guidance is a short text for the system prompt.
	Guidance string
}

// ComputerTool describes computer_use. Pass the arguments of each call that the
// model makes to Session.DoJSON, and give it back Result.Text and Result.Image.
func ComputerTool() Tool {
	return Tool{Name: "computer_use", Description: action.Description, Schema: action.Schema(), Guidance: action.Guidance}
}

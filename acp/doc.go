// Package acp describes the agent programs that an engine runs as chat models,
// over version 1 of the Agent Client Protocol.
//
// A [Profile] goes in deskhand.Config.Agents. The [Shipped] ones work without
// being listed there.
package acp

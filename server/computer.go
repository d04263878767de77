package server

import (
	"cmp"
	"fmt"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/agentmcp"
)

// ComputerOptions configure ShareComputer.
type ComputerOptions struct {
	// CallLimit cancels a call, and its request for approval, after so long.
	// Keep it below the agent's own limit: an agent may give up without a word,
	// and a later approval would send an action that nobody awaits.
	// Default: 55 s, since OpenCode gives up at 60.
	CallLimit time.Duration
}

// Computer is one session's computer_use, served for an agent to call.
type Computer struct{ endpoint *agentmcp.Endpoint }

// ShareComputer serves session over MCP on a loopback port, behind a token
// that opens nothing else. Each action passes the session's approval gate.
//
//	computer, err := server.ShareComputer(session, server.ComputerOptions{})
//	defer computer.Close()
//	req.MCPServers = append(req.MCPServers, computer.MCPServer())
func ShareComputer(session *deskhand.Session, opts ComputerOptions) (*Computer, error) {
	if session == nil || opts.CallLimit < 0 {
		return nil, fmt.Errorf("%w: ShareComputer needs a session, and a CallLimit that is not negative", ErrInvalidOptions)
	}
	endpoint, err := agentmcp.New(session, cmp.Or(opts.CallLimit, agentmcp.CallLimit))
	if err != nil {
		return nil, err
	}
	return &Computer{endpoint}, nil
}

// MCPServer returns the entry for a ChatRequest's MCPServers. It holds the
// token, and is the same for every turn.
func (c *Computer) MCPServer() messages.MCPServer { return c.endpoint.MCPServer() }

// CancelCalls cancels the calls that are running or await approval. Call it
// after each turn when one Computer serves several.
func (c *Computer) CancelCalls() { c.endpoint.CancelCalls() }

// Close cancels the calls and stops listening. It leaves the session open.
func (c *Computer) Close() error { return c.endpoint.Close() }

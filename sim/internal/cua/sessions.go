package cua

import (
	"maps"
	"strings"
)

const (
	sessionEnded = " has ended; call start_session to use it again"
	labelTaken   = "session is not available to this transport"
	commandLine  = -1 // as an owner of labels
)

// enterSession refuses a call whose label is another connection's, or has ended.
func (c *call) enterSession() (refused Result, ok bool) {
	ours := c.claimLabel()
	active, known := c.Sessions[c.session]
	switch {
	case !ours && c.Tool == "start_session":
		return flatRefusal("session_unavailable", labelTaken, Object{}), false
	case !ours:
		return refusal("session_ended", labelTaken), false
	case strings.HasSuffix(c.Tool, "_session"), c.session == "" && c.CLI:
	case c.session == "" && (!known || !c.Old()): // The new dialect revives the implicit session by itself.
		put(&c.Sessions, "", true)
	case known && !active:
		return refusal("session_ended", "session '%s'"+sessionEnded, c.session), false
	}
	return Result{}, true
}

// claimLabel gives the call's label to its connection for good, unless another has it.
func (c *call) claimLabel() bool {
	if c.session == "" {
		return true
	}
	caller := c.Process
	if c.CLI {
		caller = commandLine
	}
	if owner, taken := c.Owners[c.session]; taken {
		return owner == caller
	}
	put(&c.Owners, c.session, caller)
	return true
}

// End ends a session and retires its snapshots.
func (r *Runtime) End(label string) {
	put(&r.Sessions, label, false)
	maps.DeleteFunc(r.Snapshots, func(_ int, s snapshot) bool { return s.Session == label })
}

// Disconnect ends the session of one call by the command line. In the new
// dialect its snapshots go with it.
func (r *Runtime) Disconnect(process int) {
	if !r.Old() {
		maps.DeleteFunc(r.Snapshots, func(_ int, s snapshot) bool { return s.Process == process })
	}
}

func (c *call) startSession() Result {
	active, known := c.Sessions[c.session]
	put(&c.Sessions, c.session, true)
	return success(Object{"active": true, "revived": known && !active, "session": c.session, "capture_scope": "auto"},
		"Session '%s' is active.", c.session)
}

func (c *call) endSession() Result {
	c.End(c.session)
	return success(Object{"active": false, "session": c.session}, "Session '%s' ended.", c.session)
}

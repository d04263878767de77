package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/deskhand-engine/deskhand/sim/internal/agentwire"
)

// An AgentFault is one way for a simulated agent to go wrong.
type AgentFault string

// Faults of the whole process. They strike at once, and suit any event.
const (
	AgentCrash       AgentFault = "crash"        // exits before acting on the request
	AgentFreeze      AgentFault = "freeze"       // does nothing more until killed
	AgentDeaf        AgentFault = "deaf"         // carries on, but reads no more: writes to it block
	AgentCloseStdin  AgentFault = "close_stdin"  // carries on with stdin closed: writes to it fail
	AgentSlowCrash   AgentFault = "slow_crash"   // closes stdin, carries on, and crashes after Delay
	AgentCloseStdout AgentFault = "close_stdout" // carries on with stdout closed
	AgentIgnoreEOF   AgentFault = "ignore_eof"   // outlives the closing of stdin
)

// Faults of one request. The process serves its other requests as usual.
const (
	AgentHang          AgentFault = "hang"            // neither acts nor replies
	AgentError         AgentFault = "error"           // does not act; replies -32603, with the cause in data
	AgentSignedOut     AgentFault = "signed_out"      // does not act; replies -32000
	AgentForgetSession AgentFault = "forget_session"  // does not act; the session is unknown to this process
	AgentLoseReply     AgentFault = "lose_reply"      // acts, and never replies
	AgentLateReply     AgentFault = "late_reply"      // acts, and replies after Delay
	AgentCrashAfter    AgentFault = "crash_after"     // acts, then crashes without a reply
	AgentHalfFrame     AgentFault = "half_frame"      // acts, then crashes in mid-reply
	AgentReplyThenExit AgentFault = "reply_then_exit" // crashes just after a whole reply
	AgentNoise         AgentFault = "noise"           // garbage and foreign messages precede the reply
	AgentOversized     AgentFault = "oversized"       // a frame of OversizedBytes precedes the reply
	AgentWrongID       AgentFault = "wrong_id"        // the reply has an id that nobody used
	AgentRepeatReply   AgentFault = "repeat_reply"    // the reply comes twice
	AgentBadResult     AgentFault = "bad_result"      // the result is not an object
)

// Faults of a turn. They do nothing to other requests.
const (
	AgentLateText     AgentFault = "late_text"     // the turn's text comes Delay after its result
	AgentTrickle      AgentFault = "trickle"       // after its script, the turn says "." every Delay until cancelled
	AgentIgnoreCancel AgentFault = "ignore_cancel" // session/cancel does not reach the turn
)

// AgentFaults returns every fault.
func AgentFaults() []AgentFault {
	return []AgentFault{
		AgentCrash, AgentFreeze, AgentDeaf, AgentCloseStdin, AgentSlowCrash, AgentCloseStdout, AgentIgnoreEOF,
		AgentHang, AgentError, AgentSignedOut, AgentForgetSession, AgentLoseReply, AgentLateReply,
		AgentCrashAfter, AgentHalfFrame, AgentReplyThenExit, AgentNoise, AgentOversized, AgentWrongID,
		AgentRepeatReply, AgentBadResult, AgentLateText, AgentTrickle, AgentIgnoreCancel,
	}
}

// observe logs an event and lets the fault chosen for it strike.
func (p *agentProcess) observe(event AgentEvent) AgentFault {
	event.Process = p.number
	if !p.log(event) {
		return AgentHang
	}
	fault := p.opts.Fault(event)
	p.strike(fault, event)
	return fault
}

// strike logs any fault, and carries out those of the whole process.
func (p *agentProcess) strike(fault AgentFault, at AgentEvent) {
	if fault == "" {
		return
	}
	p.log(AgentEvent{Kind: AgentFaulted, Session: at.Session, Method: at.Method, Text: string(fault)})
	switch fault {
	case AgentCrash:
		p.exit(agentCrashStatus)
	case AgentFreeze:
		p.halt()
		p.deafen()
	case AgentDeaf:
		p.deafen()
	case AgentCloseStdin, AgentSlowCrash:
		p.deafen()
		_ = p.stdin.Close()
		if fault == AgentSlowCrash {
			go func() {
				if p.pause(p.running) {
					p.exit(agentCrashStatus)
				}
			}()
		}
	case AgentCloseStdout:
		_ = p.stdout.Close()
	case AgentIgnoreEOF:
		p.lingers.Store(true)
	default:
	}
}

func (p *agentProcess) deafen() {
	p.deaf.Store(true)
	// Where it can be, a read that is under way is called off too.
	if stdin, ok := p.stdin.(interface{ SetReadDeadline(time.Time) error }); ok {
		_ = stdin.SetReadDeadline(time.Unix(1, 0))
	}
}

// pause waits for Delay, and reports whether ctx lasted that long.
func (p *agentProcess) pause(ctx context.Context) bool {
	select {
	case <-time.After(p.opts.Delay):
		return true
	case <-ctx.Done():
		return false
	}
}

// refusal returns the error with which a fault answers in the agent's place.
func (p *agentProcess) refusal(fault AgentFault, session string) *agentwire.Error {
	switch fault {
	case AgentError:
		return agentInternalError("simulated provider failure")
	case AgentSignedOut:
		return errAgentSignedOut
	case AgentForgetSession:
		delete(p.sessions, session)
		return errAgentNoSession
	default:
		return nil
	}
}

const agentNoise = `Update available! Run the installer.

[1, 2]
"text"
null
{"jsonrpc":"2.0","method":"_sim/unknown","params":{}}
{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"nobody","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"NOISE"}}}}
{"jsonrpc":"2.0","method":"session/update","params":7}
` + "\x1b[31m\xff\xfe\r\n"

// answer sends a reply, as the fault would have it.
func (p *agentProcess) answer(reply agentwire.Message, fault AgentFault) {
	switch fault {
	case AgentHang, AgentLoseReply:
		return
	case AgentCrashAfter:
		p.exit(agentCrashStatus)
	case AgentLateReply:
		p.pause(p.running)
	case AgentNoise:
		p.conn.Write(p.running, []byte(agentNoise))
		_, _ = io.WriteString(p.stderr, "warning: simulated noise\n")
	case AgentOversized:
		p.conn.Exclusive(p.running, p.writeOversized)
	case AgentWrongID:
		reply.ID = json.RawMessage("2000000000")
	case AgentBadResult:
		reply.Result, reply.Error = json.RawMessage(`"done"`), nil
	default:
	}
	frame := reply.Frame()
	switch fault {
	case AgentHalfFrame:
		frame = frame[:len(frame)/2]
	case AgentRepeatReply:
		frame = bytes.Repeat(frame, 2)
	default:
	}
	p.conn.Exclusive(p.running, func(out io.Writer) {
		_, _ = out.Write(frame)
		if fault == AgentHalfFrame || fault == AgentReplyThenExit {
			p.exit(agentCrashStatus)
		}
	})
}

func (p *agentProcess) writeOversized(out io.Writer) {
	block := bytes.Repeat([]byte("x"), min(p.opts.OversizedBytes, 64<<10))
	_, err := io.WriteString(out, `{"jsonrpc":"2.0","method":"_sim/padding","params":{"text":"`)
	for left := p.opts.OversizedBytes; left > 0 && err == nil; left -= len(block) {
		_, err = out.Write(block[:min(left, len(block))])
	}
	_, _ = io.WriteString(out, "\"}}\n")
}

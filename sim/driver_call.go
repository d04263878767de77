package sim

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim/internal/cua"
)

// verifyInterval separates the samples of verify_state.
const verifyInterval = 50 * time.Millisecond

// A request is a tool call that a process has read.
type request struct {
	Seq     int64
	Process int
	Session string
	Tool    string
	Args    json.RawMessage
	CLI     bool
	input   bool
}

// receive logs a tool call.
func (p *process) receive(tool, args string, cli bool) *request {
	r := &request{
		Process: p.number, Tool: tool, Args: json.RawMessage(cmp.Or(args, "{}")),
		Session: gjson.Get(args, "session").Str, CLI: cli, input: cua.IsInput(tool),
	}
	p.driver.update(func(s *state) []Event {
		r.Seq = s.Seq + 1
		if own := s.Running[p.number]; own != nil {
			own.Asked, own.AskedAt = r.subject(), r.Seq
		}
		return []Event{r.event(Requested)}
	})
	return r
}

// boot gives the process a runtime of its own.
func (p *process) boot(bounds *cua.Bounds) (traits cua.Traits) {
	p.driver.change(func(s *state) {
		traits = s.Traits
		if own := s.Running[p.number]; own != nil {
			own.Runtime = &cua.Runtime{Traits: traits, Bounds: bounds}
		}
	})
	return traits
}

// runtime returns the runtime that is to run r: the process's own, else the one
// that was last asked for the same tool and window, else a fresh one. So a plain
// mcp stands in for the default daemon, which the command line would reach.
func (p *process) runtime(s *state, r *request) *cua.Runtime {
	if own := s.Running[p.number]; own != nil && own.Runtime != nil {
		return own.Runtime
	}
	found, newest := &cua.Runtime{Traits: s.Traits}, int64(0)
	for _, other := range s.Running {
		if other.Runtime != nil && other.Asked == r.subject() && other.AskedAt > newest {
			found, newest = other.Runtime, other.AskedAt
		}
	}
	return found
}

func (r *request) subject() string { return r.Tool + " " + gjson.GetBytes(r.Args, "window_id").Raw }

// execute runs r's tool in this process. It returns nil if the process has ended.
func (p *process) execute(r *request) json.RawMessage {
	for waited := time.Duration(0); ; waited += verifyInterval {
		var result cua.Result
		ok := p.driver.update(func(s *state) []Event {
			if p.ctx.Err() != nil { // checked under the lock, so that nothing lands after a kill
				return nil
			}
			result = p.runtime(s, r).Call(&s.Desktop, cua.Request{Tool: r.Tool, Args: r.Args, Process: r.Process, Seq: s.Seq + 1, CLI: r.CLI})
			if own := s.Running[p.number]; r.CLI && r.Session == "" && own != nil && own.Daemon {
				own.Runtime.Disconnect(r.Process)
			}
			return r.outcome(result)
		})
		if !ok {
			p.fail(1, "%v", p.driver.Err())
		}
		if p.ctx.Err() != nil {
			return nil
		}
		if waited >= result.Patience {
			p.sleep(result.Takes)
			return cua.Encode(result.Reply)
		}
		p.sleep(verifyInterval)
	}
}

// sleep ends early if the process does.
func (p *process) sleep(d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-p.ctx.Done():
	}
}

// standIn returns the tool result that f puts in place of the real one, if any.
func standIn(f planned, r *request) json.RawMessage {
	switch f.Kind {
	case UnexplainedError:
		return cua.Encode(cua.Failure(cmp.Or(f.Text, "internal error")))
	case EmptyCapture:
		return cua.Encode(cua.Blank(r.Tool))
	case InputRequired:
		return json.RawMessage(`{"resultType":"input_required","inputRequests":{},"requestState":"simulated"}`)
	case CannedReply:
		return json.RawMessage(cmp.Or(f.Text, "{}"))
	}
	return nil
}

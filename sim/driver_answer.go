package sim

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/deskhand-engine/deskhand/sim/internal/cua"
)

const (
	defaultOversize = 65 << 20
	garbageLine     = `{"jsonrpc": \x00 <not JSON>`
	strayID         = "987654321"
)

// A body is the member of a response that follows its id.
func rpcResult(result []byte) []byte { return slices.Concat([]byte(`"result":`), result) }

func rpcError(code int, message string) []byte {
	return slices.Concat([]byte(`"error":`), cua.Encode(cua.Object{"code": code, "message": message}))
}

func rpcFrame(id string, body []byte) []byte {
	return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`+id+`,`), body, []byte("}\n"))
}

// send answers the request in hand.
func (s *server) send(body []byte) {
	frame := rpcFrame(s.id, body)
	if s.call == nil {
		s.write(frame)
		return
	}
	if f := s.draw(MidReply, s.call); f.Kind != "" {
		half := len(frame) / 2
		s.write(frame[:half])
		if !s.suffer(f, s.call) {
			return
		}
		if f.Kind == HalfFrame {
			s.crash("simulated crash in mid-reply")
			return
		}
		frame = frame[half:]
	}
	// Drawn before the answer is out, so that whoever reads it and then
	// injects a fault does not race with this step.
	next := s.draw(BeforeRead, s.call)
	s.write(frame)
	s.suffer(next, s.call)
}

// preempt writes what f puts in place of the answer, and reports whether there is such a thing.
func (s *server) preempt(f planned) bool {
	if result := standIn(f, s.call); result != nil {
		s.send(rpcResult(result))
		return true
	}
	switch f.Kind {
	case Congestion:
		s.send(rpcError(codeInternal, cmp.Or(f.Text, CongestionTexts()[0])))
	case FailedDiscovery:
		s.send(rpcError(codeInternal, cmp.Or(f.Text, "the tool registry is unavailable")))
	case Garbage:
		s.print(cmp.Or(f.Text, garbageLine))
	case WrongID:
		s.write(rpcFrame(strayID, rpcResult([]byte(`{"content":[{"type":"text","text":"an answer to no request"}]}`))))
	case Oversized:
		s.flood(`{"jsonrpc":"2.0","id":`+s.id+`,"result":{"content":[{"type":"text","text":"`, f.Size, `"}]}}`)
	case HalfFrame:
		s.write([]byte(`{"jsonrpc":"2.0","id":` + s.id + `,"result":{"cont`))
		s.crash("simulated crash in mid-reply")
	default:
		return false
	}
	return true
}

// flood writes one line with size bytes of padding, without holding them in memory.
func (p *process) flood(prefix string, size int, suffix string) {
	padding := bytes.Repeat([]byte("x"), 64<<10)
	alive := p.write([]byte(prefix))
	for left := cmp.Or(size, defaultOversize); alive && left > 0; left -= len(padding) {
		alive = p.write(padding[:min(left, len(padding))])
	}
	p.print(suffix)
}

package link

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const lease = 5 * time.Second

// wire is one direction of a network on a fake clock. It keeps frames in order.
type wire struct {
	from   string
	frames chan []byte
	flow   sync.Mutex
	resume chan struct{} // nil unless it is stalled
}

func (w *wire) address() string             { return w.from }
func (w *wire) send(_ string, frame []byte) { w.frames <- frame }
func (w *wire) close()                      {}

func (w *wire) stall() (heal func()) {
	w.flow.Lock()
	defer w.flow.Unlock()
	resume := make(chan struct{})
	w.resume = resume
	return func() { close(resume) }
}

func (w *wire) carry(ctx context.Context, to *Endpoint) {
	for {
		select {
		case frame := <-w.frames:
			w.flow.Lock()
			resume := w.resume
			w.flow.Unlock()
			if resume != nil {
				<-resume
			}
			to.receive(frame)
		case <-ctx.Done():
			return
		}
	}
}

type serveFunc func(context.Context, Message) Message

func (f serveFunc) Serve(ctx context.Context, _ *Conn, m Message) Message { return f(ctx, m) }
func (serveFunc) Notice(Message)                                          {}

type pair struct {
	gate, node     *Endpoint
	toNode, toGate *wire
	conn           *Conn
}

func connected(t *testing.T, serve serveFunc, test func(*testing.T, pair)) {
	synctest.Test(t, func(t *testing.T) {
		opts := Options{Log: slog.New(slog.DiscardHandler)}
		p := pair{toNode: &wire{from: "gate", frames: make(chan []byte, 1000)}, toGate: &wire{from: "node", frames: make(chan []byte, 1000)}}
		p.node = newEndpoint(opts, p.toGate)
		defer p.node.Close()
		time.Sleep(time.Hour) // So their clocks differ.
		p.gate = newEndpoint(opts, p.toNode)
		defer p.gate.Close()
		go p.toNode.carry(t.Context(), p.node)
		go p.toGate.carry(t.Context(), p.gate)
		p.node.Accept("n", lease, serve)
		p.conn = p.gate.Dial("n", "node", 10, lease, serve)
		<-p.conn.Up()
		test(t, p)
	})
}

func TestADeadlineHoldsHoweverLongTheRequestTravels(t *testing.T) {
	deadlines := make(chan time.Time, 1)
	connected(t, func(ctx context.Context, m Message) Message {
		deadline, _ := ctx.Deadline()
		deadlines <- deadline
		return m
	}, func(t *testing.T, p pair) {
		time.Sleep(time.Minute)
		heal, began := p.toNode.stall(), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := p.conn.Call(ctx, Message{}); !errors.Is(err, ErrNoReply) || time.Since(began) != time.Second+grace {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
		heal()
		if got := <-deadlines; !got.Equal(began.Add(time.Second)) {
			t.Errorf("the handler's deadline is %v after the call", got.Sub(began))
		}
	})
}

func TestSilenceEndsAConnectionForGood(t *testing.T) {
	var served atomic.Int32
	cancelled := make(chan struct{})
	connected(t, func(ctx context.Context, m Message) Message {
		served.Add(1)
		if m.Kind == "wait" {
			<-ctx.Done()
			close(cancelled)
		}
		return m
	}, func(t *testing.T, p pair) {
		go p.conn.Call(t.Context(), Message{Kind: "wait"})
		synctest.Wait()
		heal, began := p.toNode.stall(), time.Now()
		if _, err := p.conn.Call(t.Context(), Message{}); !errors.Is(err, ErrNoReply) || time.Since(began) >= lease {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
		<-cancelled
		if _, err := p.conn.Call(t.Context(), Message{}); !errors.Is(err, ErrNotSent) {
			t.Errorf("a call after the end gave %v", err)
		}
		heal()
		for epoch, name := range map[Epoch]string{9: "n", 12: "a node that was here before"} {
			refused := p.gate.Dial(name, "node", epoch, lease, nil)
			if synctest.Wait(); !refused.HasEnded() {
				t.Errorf("the node accepted epoch %d for %q", epoch, name)
			}
		}
		next := p.gate.Dial("n", "node", 11, lease, nil)
		<-next.Up()
		if _, err := next.Call(t.Context(), Message{}); err != nil || served.Load() != 2 {
			t.Errorf("got %v, and %d requests were served", err, served.Load())
		}
	})
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	connected(t, func(_ context.Context, m Message) Message { return Message{Parts: [][]byte{m.Parts[0]}} }, func(t *testing.T, p pair) {
		if _, err := p.conn.Call(t.Context(), Message{}); !errors.Is(err, ErrNoReply) {
			t.Errorf("got %v", err)
		}
		if m, err := p.conn.Call(t.Context(), Message{Parts: [][]byte{[]byte("x")}}); err != nil || string(m.Parts[0]) != "x" {
			t.Errorf("got %q, %v", m.Parts, err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(header{Type: request, ID: 1}, Message{Kind: "k", Parts: [][]byte{[]byte("{}"), nil, {0xff}}}))
	f.Add([]byte("\x01\x00\x00\x00\x0e{\"sizes\":[-1]}"))
	f.Add([]byte{Version + 1})
	f.Fuzz(func(t *testing.T, frame []byte) {
		h, m, err := decode(frame)
		if err != nil {
			return
		}
		h.Sizes = nil
		if _, again, err := decode(encode(h, m)); err != nil || frame[0] != Version || !slices.EqualFunc(again.Parts, m.Parts, bytes.Equal) {
			t.Errorf("%q came back as %q (%v)", m.Parts, again.Parts, err)
		}
	})
}

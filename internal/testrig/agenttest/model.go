// Package agenttest runs real agent CLIs offline, for tests and benchmarks: in
// a network namespace that has only loopback, with an empty environment and a
// fresh home, against a scripted model.
package agenttest

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const maxRequestBytes = 64 << 20

// A Script answers one request to the model, and may block to stall it. It is
// called concurrently; ctx ends when the agent hangs up or the model closes.
type Script func(ctx context.Context, req *Request, reply *Reply)

// A Model serves a script over the streaming APIs that the agents use: OpenAI's
// chat completions and responses, Anthropic's messages, and Gemini's.
type Model struct {
	// URL is the server's address on loopback, without a path.
	URL string

	script Script
	server *http.Server
	stop   context.CancelFunc
	served chan struct{}

	mu       sync.Mutex
	requests []*Request
	titles   atomic.Int64
}

// StartModel serves script until Close.
func StartModel(script Script) (*Model, error) {
	ctx, stop := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		stop()
		return nil, fmt.Errorf("start the scripted model: %w", err)
	}
	m := &Model{URL: "http://" + listener.Addr().String(), script: script, stop: stop, served: make(chan struct{})}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", m.handler(chatAPI{}))
	mux.Handle("POST /v1/responses", m.handler(responsesAPI{}))
	mux.Handle("POST /v1/messages", m.handler(messagesAPI{}))
	mux.Handle("POST /v1beta/models/{call}", m.handler(geminiAPI{}))
	m.server = &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	go func() {
		defer close(m.served)
		_ = m.server.Serve(listener)
	}()
	return m, nil
}

// Requests returns the requests that have reached the script, oldest first.
func (m *Model) Requests() []*Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Titles counts the requests for a session's title, which the script never sees.
func (m *Model) Titles() int64 { return m.titles.Load() }

// Close stops the server and cancels the scripts that are running.
func (m *Model) Close() {
	m.stop()
	_ = m.server.Close()
	<-m.served
}

// An api is one vendor's wire format.
type api interface {
	parse(req *Request) error
	text(r *Reply, text string)
	thought(r *Reply, text string)
	call(r *Reply, id string, tool tool, args object)
	finish(r *Reply)
}

func (m *Model) handler(format api) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		model, method, isGemini := strings.Cut(r.PathValue("call"), ":")
		if isGemini && method != "streamGenerateContent" {
			http.NotFound(w, r)
			return
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
		req := &Request{Model: model, Body: body}
		if err == nil {
			err = format.parse(req)
		}
		reply := &Reply{format: format, request: req, w: w}
		switch {
		case err != nil:
			reply.Fail(http.StatusBadRequest, err.Error())
		case req.asksForTitle():
			m.titles.Add(1)
			reply.Say("Title")
		default:
			m.mu.Lock()
			m.requests = append(m.requests, req)
			m.mu.Unlock()
			m.script(r.Context(), req, reply)
		}
		if !reply.failed {
			format.finish(reply)
		}
	}
}

// A Stall holds scripts at one point until the test lets them go on.
type Stall struct {
	reached, released chan struct{}
	release           func()
}

// NewStall returns a stall that is not yet released.
func NewStall() *Stall {
	s := &Stall{reached: make(chan struct{}), released: make(chan struct{})}
	s.release = sync.OnceFunc(func() { close(s.released) })
	return s
}

// Wait blocks a script, and reports whether it was released before ctx ended.
func (s *Stall) Wait(ctx context.Context) bool {
	for reached := s.reached; ; reached = nil {
		select {
		case reached <- struct{}{}:
		case <-s.released:
			return true
		case <-ctx.Done():
			return false
		}
	}
}

// Reached yields once for each script that is waiting.
func (s *Stall) Reached() <-chan struct{} { return s.reached }

// Release lets every script go on, now and later. It may be repeated.
func (s *Stall) Release() { s.release() }

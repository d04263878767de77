package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
)

// farewell is how long cancelled requests get to write their last answer.
const farewell = 2 * time.Second

// Serve serves on listener, with connections bounded, until ctx ends. It then
// denies the engine's pending approvals, which can no longer be answered, lets
// requests finish for Options.DrainTimeout, and closes the Server.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	web := guard.NewHTTPServer(s, 2*(s.opts.MaxRequests+maxAdminRequests), s.opts.Logger)
	var err error
	served := make(chan struct{})
	go func() {
		defer close(served)
		err = web.Serve(listener)
	}()
	select {
	case <-served:
	case <-ctx.Done():
	case <-s.accepting.Done():
	}

	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.opts.DrainTimeout)
	defer cancel()
	denied := s.denyApprovals(draining)
	// A client that has stopped reading or sending must not hold up the end.
	hangUp := time.AfterFunc(s.opts.DrainTimeout+farewell, func() { _ = web.Close() })
	if s.Shutdown(draining) != nil {
		s.opts.Logger.Warn("requests were cancelled because the drain ran out of time", "timeout", s.opts.DrainTimeout)
	}
	cancel()
	<-denied
	hangUp.Reset(farewell)
	_ = web.Shutdown(context.WithoutCancel(ctx)) // It lets the last answers out, until hangUp.
	hangUp.Stop()
	<-served
	if err != nil && !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve HTTP: %w", err)
	}
	return nil
}

// denyApprovals denies what is pending, now and until ctx ends.
func (s *Server) denyApprovals(ctx context.Context) (done <-chan struct{}) {
	events, finished := s.engine.Subscribe(ctx), make(chan struct{})
	deny := func() {
		// An error means that the engine is closed or the request settled.
		pending, _ := s.engine.Approvals(ctx)
		for _, req := range pending {
			_ = s.engine.Answer(ctx, req.ID, messages.Decision{Answer: messages.AnswerDeny, Reason: "the server is shutting down"})
		}
	}
	go func() {
		defer close(finished)
		deny()
		for event := range events {
			if event.Kind == messages.EventApproval && event.Answer == "" || event.Kind == messages.EventMissed {
				deny()
			}
		}
	}()
	return finished
}

// Shutdown refuses new requests with 503, and waits for the turns and calls in
// progress. If ctx ends first, it cancels them and returns ctx's error. Either
// way it then ends the event streams, and closes the sessions that it opened.
// In a fleet it leaves the next Server those of /v1/desktops and of named conversations.
func (s *Server) Shutdown(ctx context.Context) error {
	s.admitting.Lock()
	s.drain()
	s.admitting.Unlock()
	idle := make(chan struct{})
	go func() {
		s.work.Wait()
		close(idle)
	}()
	var err error
	select {
	case <-idle:
	case <-ctx.Done():
		err = ctx.Err()
	}
	s.mcp.Close() // First, so that a cancelled call can still send its outcome.
	s.stop()
	<-idle
	s.reads.Wait()
	s.chat.Close()
	s.desktops.Close()
	s.admin.Close()
	return err
}

// Close is Shutdown without the wait. It may be called more than once.
func (s *Server) Close() error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_ = s.Shutdown(ctx) // Its only error is ctx's.
	return nil
}

func (s *Server) enter(group *sync.WaitGroup) bool {
	s.admitting.RLock()
	defer s.admitting.RUnlock()
	if s.accepting.Err() != nil {
		return false
	}
	group.Add(1)
	return true
}

package server

import (
	"context"
	"time"

	"github.com/deskhand-engine/deskhand/server/internal/note"
)

// adoptSessions takes over what an earlier server has left in the fleet. It
// leaves alone the sessions that an embedder opened.
func (s *Server) adoptSessions() {
	ctx, cancel := context.WithTimeout(s.running, time.Minute)
	defer cancel()
	left, err := s.engine.Sessions(ctx)
	if err != nil {
		s.opts.Logger.Error("cannot find the fleet's desktops again", "err", err)
	}
	for _, info := range left {
		session, err := s.engine.FindSession(info.ID)
		switch {
		case err != nil:
		case info.Note == note.Passing:
			s.reads.Go(s.closer(session))
		default:
			s.desktops.Adopt(session, info.Note)
			s.chat.Adopt(session, info.Note, s.closer(session))
		}
	}
}

// Package idle decides whether a session whose client has gone quiet may be closed.
package idle

import (
	"context"
	"time"

	"github.com/deskhand-engine/deskhand"
)

// Spared reports whether a person has taken the session over, and would lose their work.
func Spared(session *deskhand.Session) bool {
	if session == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	info, err := session.Info(ctx)
	return err == nil && info.Controlled
}

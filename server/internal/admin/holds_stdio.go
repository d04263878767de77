package admin

import (
	"context"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/internal/access"
	"github.com/deskhand-engine/deskhand/messages"
)

// stdioKind is that of a client which starts an engine of its own.
const stdioKind = "stdio"

// HoldStdio pauses the session if its client was left paused, since such a client
// reconnects by starting the engine again. follow stores each later pause, until ctx ends.
func HoldStdio(ctx context.Context, session *deskhand.Session, name, owner string) (follow func()) {
	engine := actors.EngineOf(session)
	list, client := actors.AccessOf(engine), access.Client{Kind: stdioKind, Name: name, Owner: owner}
	id := stdioKind + " " + owner + "/" + name
	// A store that fails refuses every input by itself.
	store := func(paused bool) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeLimit)
		defer cancel()
		if paused {
			_ = list.KeepPause(ctx, id, client)
		} else {
			_ = list.DropPause(ctx, id, client)
		}
	}
	events, finish := actors.Follow(engine) // It has all that came before finish.
	if _, held := list.Recent(ctx).Pauses[id]; held {
		_ = session.Pause(ctx) // Nothing has run that it could fail to wait for.
	} else if info, _ := session.Info(ctx); info.Paused {
		store(true)
	}
	return func() {
		defer context.AfterFunc(ctx, finish)()
		for event := range events {
			if event.Kind == messages.EventPause && event.Session == session.ID() && event.Reason != messages.PausedForPerson {
				store(event.Paused)
			}
		}
	}
}

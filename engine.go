package deskhand

import (
	"context"

	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/messages"
)

// Engine runs desktop sessions and agents behind one approval gate. It is safe
// for concurrent use.
type Engine struct {
	sys *actors.System
}

// New returns an Engine. Apart from Config.WarmDesktops it starts no process:
// drivers and agents start on first use. Close it when done.
func New(config Config) (*Engine, error) {
	sys, err := actors.New(actors.Options(config))
	if err != nil {
		return nil, err
	}
	return &Engine{sys: sys}, nil
}

// Close ends every call, stops every child and waits for them. Its error names
// whatever would not stop. It may be called more than once.
func (e *Engine) Close() error { return e.sys.Close() }

// Session returns the session with this id, opening it if need be. Give each
// conversation its own: a session has its own driver, target and grants.
// An id that was closed opens afresh, with none of its earlier SessionOptions.
func (e *Engine) Session(id string) (*Session, error) { return wrapSession(e.sys.Session(id)) }

// FindSession returns the open session with this id, or ErrNotFound.
func (e *Engine) FindSession(id string) (*Session, error) { return wrapSession(e.sys.FindSession(id)) }

// Sessions describes the open sessions, ordered by id.
func (e *Engine) Sessions(ctx context.Context) ([]messages.SessionInfo, error) {
	return e.sys.Sessions(ctx)
}

// Subscribe returns the events from now on, in order. The channel closes when
// ctx ends or the Engine closes. A subscriber never slows a session: one that
// falls 1,024 events behind gets a messages.EventMissed in place of the rest.
func (e *Engine) Subscribe(ctx context.Context) <-chan Event { return e.sys.Subscribe(ctx) }

// SubscribeSteps is Subscribe for a person who watches. It has one
// messages.EventSteps for each call of the tool, with the windows' titles and the
// pictures that other events leave out. A slow reader keeps those pictures in memory.
func (e *Engine) SubscribeSteps(ctx context.Context) <-chan Event { return e.sys.SubscribeSteps(ctx) }

// Approvals returns the pending requests, oldest first.
func (e *Engine) Approvals(ctx context.Context) ([]ApprovalRequest, error) {
	return e.sys.Approvals(ctx)
}

// Answer settles the pending request with this id. A late or second answer
// does nothing, and gives ErrNotFound.
func (e *Engine) Answer(ctx context.Context, id string, decision Decision) error {
	return e.sys.Answer(ctx, id, decision)
}

// Grants returns the stored grants, then those of open sessions.
func (e *Engine) Grants(ctx context.Context) ([]messages.Grant, error) { return e.sys.Grants(ctx) }

// Revoke removes the grant with this key, app and session, or gives
// ErrNotFound. It takes hold at once, in every engine that shares the store.
func (e *Engine) Revoke(ctx context.Context, grant messages.Grant) error {
	return e.sys.Revoke(ctx, grant)
}

// Store returns the engine's store, whose calls then end with their context.
// Package server keeps its own records there.
func (e *Engine) Store() Store { return e.sys.Store() }

// Journal returns the matching entries, oldest first.
func (e *Engine) Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error) {
	return e.sys.Journal(ctx, filter)
}

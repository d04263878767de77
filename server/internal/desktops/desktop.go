package desktops

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/idle"
)

const (
	keySeparator = "/"
	// forgetLimit bounds the wait for the store to drop an ended desktop's idempotency keys.
	forgetLimit = time.Second
)

// address finds a desktop for its own owner alone.
type address struct{ id, owner string }

func (d *desktop) address() address { return address{d.id, d.owner} }

// desktop is one desktop that a client has asked for.
type desktop struct {
	api       *API
	id, owner string
	key       string                  // hashed, of the request that made it, if that had one
	client    string                  // as that request named itself
	order     order                   // as its note has it
	options   messages.DesktopOptions // zero if it was adopted
	secrets   []messages.Secret       // nil if it was adopted; its node has them
	idle      time.Duration

	started  chan struct{} // closed once session and err are set
	session  *deskhand.Session
	err      error
	closeErr error    // set by End
	tools    sync.Map // a *native.Tool for each dialect that has been used
}

// Session implements idle.Item.
func (d *desktop) Session() *deskhand.Session {
	select {
	case <-d.started:
		return d.session
	default:
		return nil
	}
}

// End implements idle.Item. A fleet keeps its desktops for the next server.
func (d *desktop) End(cause idle.Cause) {
	<-d.started // A start is bounded by the engine's own limits.
	if cause == idle.Expired {
		d.api.opts.Logger.Info("a desktop has expired", "session", d.id, "idle", d.idle)
	}
	if cause != idle.Closing || !d.api.engine.InFleet() {
		d.closeSession()
	}
}

func (d *desktop) closeSession() {
	if d.session == nil {
		return
	}
	if d.closeErr = d.session.Close(); d.closeErr != nil { // Its keys stay, since so may the desktop.
		d.api.opts.Logger.Warn("a desktop did not close cleanly", "session", d.id, "err", d.closeErr)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), forgetLimit)
	defer cancel()
	if err := d.api.engine.Store().ForgetKeys(ctx, d.owner, d.id+keySeparator); err != nil {
		d.api.opts.Logger.Warn("a desktop's idempotency keys stay until they expire", "session", d.id, "err", err)
	}
}

// start opens the desktop. One that fails to start is gone, and its key free,
// before anybody hears of that.
func (d *desktop) start(ctx context.Context) {
	defer close(d.started)
	if d.session, d.err = d.api.open(ctx, d); d.err != nil {
		d.closeSession()
		d.session = nil
		d.api.registry.Remove(d.address())
	}
}

// await waits for the start, and returns its error.
func (d *desktop) await(ctx context.Context) error {
	select {
	case <-d.started:
		return d.err
	case <-ctx.Done():
		return refusal(messages.CodeCancelled, "the request ended while the desktop was starting")
	}
}

// scoped ties an idempotency key to this desktop, so that the same input under
// the same key on another desktop is not taken for a repeat.
func (d *desktop) scoped(key string) string {
	if key == "" {
		return ""
	}
	return d.id + keySeparator + key
}

func refusal(code messages.Code, format string, args ...any) error {
	return &messages.Error{Outcome: messages.NotSent, Code: code, Message: fmt.Sprintf(format, args...)}
}

// add enters wanted, or else the desktop that an earlier request with its key made.
func (a *API) add(wanted *desktop) (d *desktop, leave func(), err error) {
	a.adding.Lock()
	defer a.adding.Unlock()
	for _, d := range a.registry.Items() {
		if wanted.key == "" || d.key != wanted.key || d.owner != wanted.owner {
			continue
		}
		if !reflect.DeepEqual(d.order, wanted.order) {
			return nil, nil, refusal(messages.CodeIdempotencyConflict, "this %s was used for a desktop with other settings; use a new, unique key", keyHeader)
		}
		if d, leave, found := a.registry.Enter(d.address()); found {
			return d, leave, nil
		}
	}
	d, leave, err = a.registry.Open(wanted.address(), wanted.idle, func() (*desktop, error) { return wanted, nil })
	if errors.Is(err, idle.ErrFull) {
		err = refusal(messages.CodeOverloaded, "%d desktops are open; delete some and try again", a.opts.MaxDesktops)
	}
	return d, leave, err
}

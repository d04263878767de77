package chat

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/agentmcp"
	"github.com/deskhand-engine/deskhand/server/internal/idle"
)

// conversationID has an empty name for a turn that stands alone.
type conversationID struct{ agent, name, owner string }

// client is how the conversation's desktop session is named to a person.
func (id conversationID) client() string {
	if id.name == "" {
		return id.agent
	}
	return id.agent + " (" + id.name + ")"
}

// computers keeps the desktop session of each conversation. A named one has
// the same session, URL and token from turn to turn, or its agent would restart.
type computers struct {
	opts     Options
	inFleet  bool
	registry *idle.Registry[computerKey, *computer]
}

// computerKey tells apart the turns that stand alone.
type computerKey struct {
	conversationID
	turn string
}

type computer struct {
	session      *deskhand.Session
	endpoint     *agentmcp.Endpoint
	closeSession func()
	// lasting says that a fleet keeps the session for the next server.
	lasting bool
}

// Session implements idle.Item.
func (c *computer) Session() *deskhand.Session { return c.session }

// End implements idle.Item.
func (c *computer) End(cause idle.Cause) {
	_ = c.endpoint.Close() // Its listener is gone either way.
	if cause != idle.Closing || !c.lasting {
		c.closeSession()
	}
}

func newComputers(opts Options, inFleet bool) *computers {
	return &computers{opts, inFleet, idle.NewRegistry[computerKey, *computer](opts.MaxSessions)}
}

// serve closes the session if it cannot be served.
func (p *computers) serve(id conversationID, session *deskhand.Session, closeSession func()) (*computer, error) {
	endpoint, err := agentmcp.New(session, agentmcp.CallLimit)
	if err != nil {
		closeSession()
		return nil, err
	}
	return &computer{session, endpoint, closeSession, p.inFleet && id.name != ""}, nil
}

// acquire returns nil if agents get no desktop. release ends the turn's hold. If
// the turn ran, its calls end with it; if it only queued, the calls are another turn's.
func (p *computers) acquire(ctx context.Context, id conversationID) (_ *computer, release func(ran bool), _ error) {
	if p.opts.OpenSession == nil {
		return nil, nil, nil
	}
	key := computerKey{conversationID: id}
	if id.name == "" {
		key.turn = rand.Text()
	}
	c, leave, err := p.registry.Open(key, p.opts.IdleTimeout, func() (*computer, error) {
		session, closeSession, err := p.opts.OpenSession(ctx, id.agent, id.client(), id.owner, id.note()) // It starts no driver, so it is quick.
		if err != nil {
			return nil, err
		}
		return p.serve(id, session, closeSession)
	})
	if errors.Is(err, idle.ErrFull) {
		err = fmt.Errorf("%w: %d conversations have a desktop session; end one with DELETE /v1/conversations/NAME", messages.CodeOverloaded, p.opts.MaxSessions)
	}
	return c, func(ran bool) {
		if ran {
			c.endpoint.CancelCalls()
		}
		leave()
		if id.name == "" {
			p.registry.Remove(key)
		}
	}, err
}

// end closes a conversation's desktop session, if it has one. No answer waits for a driver to stop.
// It waits only in a fleet, where the desktop may be out of reach.
func (p *computers) end(id conversationID) error {
	key := computerKey{conversationID: id}
	c, leave, found := p.registry.Enter(key)
	if !found {
		return nil
	}
	defer leave()
	if p.registry.Remove(key); !c.lasting {
		return nil
	}
	return c.session.Close() // Each call of it gives the first one's error.
}

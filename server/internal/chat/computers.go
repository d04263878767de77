package chat

import (
	"context"
	"fmt"
	"sync"
	"time"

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
	opts Options
	open sync.WaitGroup

	mu    sync.Mutex
	named map[conversationID]*computer
	count int
}

type computer struct {
	id           conversationID
	session      *deskhand.Session
	endpoint     *agentmcp.Endpoint
	closeSession func()

	turns int         // that hold it, under computers.mu
	idle  *time.Timer // runs while a named one has no turns
}

func newComputers(opts Options) *computers {
	return &computers{opts: opts, named: map[conversationID]*computer{}}
}

// acquire returns nil if agents get no desktop.
func (p *computers) acquire(ctx context.Context, id conversationID) (*computer, error) {
	if p.opts.OpenSession == nil {
		return nil, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.named[id]; c != nil {
		c.turns++
		if c.idle != nil {
			c.idle.Stop()
			c.idle = nil
		}
		return c, nil
	}
	if p.count >= p.opts.MaxSessions {
		return nil, fmt.Errorf("%w: %d conversations have a desktop session; end one with DELETE /v1/conversations/NAME", messages.CodeOverloaded, p.count)
	}
	session, closeSession, err := p.opts.OpenSession(ctx, id.agent, id.client(), id.owner, id.note()) // It starts no driver, so it is quick.
	if err != nil {
		return nil, err
	}
	endpoint, err := agentmcp.New(session, agentmcp.CallLimit)
	if err != nil {
		closeSession()
		return nil, err
	}
	c := &computer{id: id, session: session, endpoint: endpoint, closeSession: closeSession, turns: 1}
	if id.name != "" {
		p.named[id] = c
	}
	p.count++
	p.open.Add(1)
	return c, nil
}

// release ends a turn's hold. If the turn ran, its calls end with it; if it
// only queued, the calls are another turn's.
func (p *computers) release(c *computer, ran bool) {
	if ran {
		c.endpoint.CancelCalls()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	c.turns--
	if c.turns > 0 {
		return
	}
	if p.named[c.id] != c {
		p.drop(c)
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(p.opts.IdleTimeout, func() {
		spared := idle.Spared(c.session)
		p.mu.Lock()
		defer p.mu.Unlock()
		switch {
		case c.idle != timer:
		case spared:
			timer.Reset(p.opts.IdleTimeout)
		default:
			p.forget(c)
		}
	})
	c.idle = timer
}

// end closes a conversation's desktop session, if it has one.
func (p *computers) end(id conversationID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.named[id]; c != nil {
		p.forget(c)
	}
}

func (p *computers) close(keepSessions bool) {
	p.mu.Lock()
	for _, c := range p.named {
		if keepSessions {
			c.closeSession = func() {}
		}
		p.forget(c)
	}
	p.mu.Unlock()
	p.open.Wait()
}

// forget takes c's name away. A turn that still holds it drops it on release.
func (p *computers) forget(c *computer) {
	delete(p.named, c.id)
	if c.turns == 0 {
		c.idle.Stop()
		c.idle = nil
		p.drop(c)
	}
}

// drop works in the background, so that no answer waits for a driver to stop.
func (p *computers) drop(c *computer) {
	p.count--
	go func() {
		defer p.open.Done()
		_ = c.endpoint.Close() // Its listener is gone either way.
		c.closeSession()
	}()
}

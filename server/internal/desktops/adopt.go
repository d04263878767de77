package desktops

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/server/internal/note"
)

const noteKind = "server/desktop/1"

// origin is what a desktop's session keeps of the request that made it.
type origin struct {
	Owner string `json:"owner,omitempty"`
	Key   string `json:"key,omitempty"`
	Order order  `json:"order"`
}

// hashKey makes a request's idempotency key fit in a note.
func hashKey(key string) string {
	if key == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
}

func (a *API) newDesktop(id string, o origin) *desktop {
	return &desktop{
		api: a, id: id, owner: o.Owner, key: o.Key, order: o.Order, started: make(chan struct{}),
		idle: cmp.Or(time.Duration(o.Order.IdleSeconds*float64(time.Second)), a.opts.IdleTimeout),
	}
}

// Adopt serves a session that an earlier server has left in the fleet, if its
// note is a desktop's. Its idle time begins anew.
func (a *API) Adopt(session *deskhand.Session, sessionNote string) {
	o, ok := note.Read[origin](noteKind, sessionNote)
	if !ok {
		return
	}
	d := a.newDesktop(session.ID(), o)
	d.session = session
	close(d.started)
	a.registry.Adopt(d.address(), d.idle, d)
}

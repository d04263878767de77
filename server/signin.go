package server

import (
	"crypto/rand"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// A link is shown in a terminal, an address bar and a browser's history, and an
// agent can capture each of those. So it holds no lasting secret, only a token
// that the page trades for the admin token once.

const (
	linkLife = 10 * time.Minute
	maxLinks = 16
)

type links struct {
	mu     sync.Mutex
	newest []*link // oldest first
}

type link struct {
	token  string
	made   time.Time
	usedAt time.Time
}

// LinkToken returns a token that signs the page in once, within 10 minutes, and
// opens nothing else. It goes in the page's address, as in
// http://127.0.0.1:8765/#token=TOKEN. Only the last 16 work.
func (s *Server) LinkToken() string {
	s.links.mu.Lock()
	defer s.links.mu.Unlock()
	made := &link{token: rand.Text(), made: time.Now()}
	s.links.newest = append(s.links.newest[max(0, len(s.links.newest)+1-maxLinks):], made)
	return made.token
}

// spend uses up the link whose token r bears, and returns it as it was before.
func (l *links) spend(r *http.Request) (before link, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.newest, func(known *link) bool { return guard.HasToken(r, known.token) })
	if i < 0 {
		return link{}, false
	}
	before = *l.newest[i]
	if before.usedAt.IsZero() && time.Since(before.made) <= linkLife {
		l.newest[i].usedAt = time.Now()
	}
	return before, true
}

// signIn answers POST /v1/sign-in.
func (s *Server) signIn(w http.ResponseWriter, r *http.Request) {
	switch link, found := s.links.spend(r); {
	case !found && !guard.HasToken(r, s.opts.AdminToken):
		guard.Challenge(w, "the token of a link, or DESKHAND_ADMIN_TOKEN,")
		return
	case !found:
	case !link.usedAt.IsZero():
		reply.Fail(w, http.StatusUnauthorized, "link_used", "this link was used %v ago, and works only once; 'engine page' prints a new one. "+
			"If that was not you, restart the server with a new admin token", time.Since(link.usedAt).Round(time.Second))
		return
	case time.Since(link.made) > linkLife:
		reply.Fail(w, http.StatusUnauthorized, "link_expired", "this link is over %.0f minutes old; 'engine page' prints a new one", linkLife.Minutes())
		return
	default:
		s.opts.Logger.Info("a link has signed the page in", "from", r.RemoteAddr)
	}
	reply.JSON(w, map[string]string{"token": s.opts.AdminToken})
}

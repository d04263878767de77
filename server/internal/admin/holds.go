package admin

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

// A Client is all that tells one user of the server from another. Clients that
// are alike in it cannot be told from one that has reconnected.
type Client struct{ Kind, Name, Owner string }

// resumeLimit bounds the resuming of a session that waited for another's pause to end.
const resumeLimit = 5 * time.Second

// holds makes a pause outlast its session. Otherwise a client could end the pause
// by connecting again, as most do by themselves after an error.
//
// So a new session starts paused while one of the same client is. It may be a
// namesake's: resuming it ends no other's pause, and it is resumed with the last
// of those that it waits for.
type holds struct {
	mu      sync.Mutex
	clients map[string]Client // of the open sessions, by id
	paused  map[string]Client // the sessions that an operator has paused, open or not
	waiting map[string]Client // the sessions that are paused only for those
}

func newHolds() *holds {
	return &holds{clients: map[string]Client{}, paused: map[string]Client{}, waiting: map[string]Client{}}
}

// Adopt takes note of a session that was opened for client, and pauses it if that
// client was paused. Call forget once the session is closed.
func (a *API) Adopt(ctx context.Context, session *deskhand.Session, client Client) (forget func(), err error) {
	h, id := a.holds, session.ID()
	a.timelines.open(id, client.Name, client.Owner)
	if h.open(id, client) {
		if err = session.Pause(ctx); err == nil && !h.holdsBack(id) { // The other pause has ended meanwhile.
			err = session.Resume(ctx)
		}
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.clients, id)
		delete(h.waiting, id)
	}, err
}

func (h *holds) open(id string, client Client) (mustWait bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.clients[id] = client
	if mustWait = h.isPaused(client); mustWait {
		h.waiting[id] = client
	}
	return mustWait
}

func (h *holds) isPaused(client Client) bool {
	return slices.Contains(slices.Collect(maps.Values(h.paused)), client)
}

func (h *holds) holdsBack(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.isPaused(h.clients[id])
}

// pause notes that a session is paused. One that waits for another stays so,
// unless an operator has chosen it.
func (h *holds) pause(id string, chosen bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	client, known := h.clients[id]
	if _, waits := h.waiting[id]; known && (chosen || !waits) {
		delete(h.waiting, id)
		h.paused[id] = client
	}
}

// stopWaiting leaves a session's pause to the person who has taken it over.
func (h *holds) stopWaiting(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.waiting, id)
}

// resume notes the end of a session's pause, and returns those that need wait no longer.
func (h *holds) resume(id string) (wasPaused bool, freed []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, wasPaused = h.paused[id]
	delete(h.paused, id)
	delete(h.waiting, id)
	for other, client := range h.waiting {
		if !h.isPaused(client) {
			delete(h.waiting, other)
			freed = append(freed, other)
		}
	}
	return wasPaused, freed
}

// endHold reports whether the session's pause held its client.
func (a *API) endHold(id string) bool {
	wasPaused, freed := a.holds.resume(id)
	ctx, cancel := context.WithTimeout(context.Background(), resumeLimit)
	defer cancel()
	for _, other := range freed {
		if session, err := a.engine.FindSession(other); err == nil {
			_ = session.Resume(ctx) // If it fails, its card still offers to resume it.
		}
	}
	return wasPaused
}

// followHolds learns of the pauses that come from Go.
func (a *API) followHolds(event messages.Event) {
	switch {
	case event.Kind == messages.EventTakeover:
		a.holds.stopWaiting(event.Session)
	case event.Kind != messages.EventPause, event.Reason == messages.PausedForPerson: // A person works on that one desktop.
	case event.Paused:
		a.holds.pause(event.Session, false)
	default:
		a.endHold(event.Session)
	}
}

// mark shows a client that left while it was paused as paused still. Its card stays
// until it is resumed, even once its timeline is gone.
func (h *holds) mark(cards []card) []card {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(h.paused)) {
		client := h.paused[id]
		switch i := slices.IndexFunc(cards, func(c card) bool { return c.ID == id }); {
		case i < 0:
			cards = append(cards, card{SessionInfo: messages.SessionInfo{ID: id, State: messages.StateClosed, Client: client.Name, Owner: client.Owner, Paused: true}})
		case cards[i].State == messages.StateClosed:
			cards[i].Paused = true
		}
	}
	return cards
}

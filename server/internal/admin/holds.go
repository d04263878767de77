package admin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/access"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// resumeLimit bounds the resuming of a session that waited for another's pause to end.
	resumeLimit = 5 * time.Second
	storeLimit  = 5 * time.Second
)

// holds makes a pause outlast its session, and the server. Otherwise a client could end
// the pause by connecting again, as most do by themselves after an error.
//
// So a new session starts paused while one of the same client is. It may be a
// namesake's: resuming it ends no other's pause, and it is resumed with the last
// of those that it waits for.
type holds struct {
	access *access.List
	// storing orders the store's reads and writes, and guards loaded.
	storing sync.Mutex
	loaded  bool

	mu      sync.Mutex
	clients map[string]access.Client // of the open sessions, by id
	paused  map[string]access.Client // the sessions that an operator has paused, open or not
	waiting map[string]access.Client // the sessions that are paused only for those
}

func newHolds(list *access.List) *holds {
	return &holds{access: list, clients: map[string]access.Client{}, paused: map[string]access.Client{}, waiting: map[string]access.Client{}}
}

// load takes up the pauses that an earlier server left, once.
func (h *holds) load(ctx context.Context) error {
	h.storing.Lock()
	defer h.storing.Unlock()
	if h.loaded {
		return nil
	}
	rules, err := h.access.Read(ctx)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, client := range rules.Pauses {
		if client.Kind != stdioKind {
			h.paused[id] = client
		}
	}
	h.loaded = true
	return nil
}

// store makes the store agree with what is known of a session now.
func (h *holds) store(id string) error {
	h.storing.Lock()
	defer h.storing.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), storeLimit)
	defer cancel()
	h.mu.Lock()
	client, paused := h.paused[id]
	h.mu.Unlock()
	stored, isStored := h.access.Last().Pauses[id]
	switch {
	case paused && !isStored:
		return h.access.KeepPause(ctx, id, client)
	case !paused && isStored && h.loaded:
		return h.access.DropPause(ctx, id, stored)
	}
	return nil
}

// Adopt takes note of a session that was opened for client, and pauses it if that
// client was paused. Call forget once the session is closed.
func (a *API) Adopt(ctx context.Context, session *deskhand.Session, client access.Client) (forget func(), err error) {
	h, id := a.holds, session.ID()
	if err := h.load(ctx); err != nil {
		return func() {}, fmt.Errorf("it is not known whether the client is paused: %w", err)
	}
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

func (h *holds) open(id string, client access.Client) (mustWait bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.clients[id] = client
	if mustWait = h.isPaused(client); mustWait {
		h.waiting[id] = client
	}
	return mustWait
}

func (h *holds) isPaused(client access.Client) bool {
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
func (a *API) endHold(id string) (bool, error) {
	wasPaused, freed := a.holds.resume(id)
	err := a.holds.store(id)
	ctx, cancel := context.WithTimeout(context.Background(), resumeLimit)
	defer cancel()
	for _, other := range freed {
		if session, err := a.engine.FindSession(other); err == nil {
			_ = session.Resume(ctx) // If it fails, its card still offers to resume it.
		}
	}
	return wasPaused, err
}

// followHolds learns of the pauses that come from Go.
func (a *API) followHolds(event messages.Event) {
	switch {
	case event.Kind == messages.EventTakeover:
		a.holds.stopWaiting(event.Session)
	case event.Kind != messages.EventPause, event.Reason == messages.PausedForPerson: // A person works on that one desktop.
	case event.Paused:
		a.holds.pause(event.Session, false)
		_ = a.holds.store(event.Session) // The pause holds all the same, for as long as this server runs.
	default:
		_, _ = a.endHold(event.Session) // At worst its card comes back after a restart.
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

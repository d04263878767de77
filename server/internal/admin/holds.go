package admin

import (
	"context"
	"slices"
	"sync"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

// A Client is all that tells one user of the server from another. Clients that
// are alike in it cannot be told from one that has reconnected.
type Client struct{ Kind, Name, Owner string }

// holds makes a pause outlast its session. Otherwise a client could end the pause
// by connecting again, as most do by themselves after an error.
type holds struct {
	mu      sync.Mutex
	clients map[string]Client // of the open sessions, by id
	paused  map[Client]string // the session that was paused last
}

func newHolds() *holds { return &holds{clients: map[string]Client{}, paused: map[Client]string{}} }

// Adopt takes note of a session that was opened for client, and pauses it if that
// client was paused. Call forget once the session is closed.
func (a *API) Adopt(ctx context.Context, session *deskhand.Session, client Client) (forget func(), err error) {
	h, id := a.holds, session.ID()
	a.timelines.open(id, client.Name, client.Owner)
	h.mu.Lock()
	_, paused := h.paused[client]
	h.clients[id] = client
	h.mu.Unlock()
	if paused {
		err = session.Pause(ctx)
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.clients, id)
	}, err
}

// set notes a session's pause or its end, and reports whether that concerned a client.
func (h *holds) set(id string, paused bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	client, known := h.clients[id]
	for other, last := range h.paused {
		if last == id {
			client, known = other, true
		}
	}
	switch {
	case known && paused:
		h.paused[client] = id
	case known:
		delete(h.paused, client)
	}
	return known
}

// mark shows a client that left while it was paused as paused still. Its card stays
// until it is resumed, even once its timeline is gone.
func (h *holds) mark(cards []card) []card {
	h.mu.Lock()
	defer h.mu.Unlock()
	for client, id := range h.paused {
		switch i := slices.IndexFunc(cards, func(c card) bool { return c.ID == id }); {
		case i < 0:
			cards = append(cards, card{SessionInfo: messages.SessionInfo{ID: id, State: messages.StateClosed, Client: client.Name, Owner: client.Owner, Paused: true}})
		case cards[i].State == messages.StateClosed:
			cards[i].Paused = true
		}
	}
	return cards
}

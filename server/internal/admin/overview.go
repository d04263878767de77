package admin

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// A card sums up a session, one that has lately ended, or a conversation that has no desktop.
type card struct {
	messages.SessionInfo
	Chat bool `json:"chat,omitempty"`
	// Version changes when the timeline does.
	Version uint64   `json:"version"`
	Last    *entry   `json:"last,omitempty"`
	Picture *picture `json:"picture,omitempty"`

	began time.Time
}

// Overview answers GET /v1/overview with all that the page lists. The page asks
// each second: a browser allows one server six connections, so a stream for each
// tab would starve the seventh, and a stream says nothing when its server freezes.
func (a *API) Overview(w http.ResponseWriter, r *http.Request) {
	pending, err := a.engine.Approvals(r.Context())
	if failed(w, err) {
		return
	}
	sessions, err := a.engine.Sessions(r.Context())
	if failed(w, err) {
		return
	}
	// Requests can still be answered while the store fails.
	grants, err := a.engine.Grants(r.Context())
	grantsError := ""
	if err != nil {
		grantsError = err.Error()
	}
	reply.JSON(w, struct {
		Now         time.Time           `json:"now"`
		Approvals   []approvalView      `json:"approvals"`
		Sessions    []card              `json:"sessions"`
		Grants      []messages.Grant    `json:"grants"`
		GrantsError string              `json:"grants_error,omitempty"`
		Nodes       []messages.NodeInfo `json:"nodes,omitzero"`
	}{time.Now(), approvalViews(pending), a.holds.mark(a.timelines.cards(sessions)), append([]messages.Grant{}, grants...), grantsError, a.engine.Nodes()})
}

// cards are in the order in which their sessions began, so that a new one moves no other.
func (t *timelines) cards(open []messages.SessionInfo) []card {
	t.mu.Lock()
	defer t.mu.Unlock()
	cards, listed := make([]card, 0, len(open)+t.ended.Len()), map[string]bool{}
	for _, info := range open {
		listed[info.ID] = true
		cards = append(cards, t.card(info))
	}
	for e := t.ended.Front(); e != nil; e = e.Next() {
		if line := e.Value.(*timeline); !listed[line.id] {
			cards = append(cards, t.card(messages.SessionInfo{ID: line.id, State: messages.StateClosed, Client: line.client, Owner: line.owner}))
		}
	}
	slices.SortFunc(cards, func(a, b card) int { return cmp.Or(a.began.Compare(b.began), cmp.Compare(a.ID, b.ID)) })
	return cards
}

func (t *timelines) card(info messages.SessionInfo) card {
	line := t.byID[info.ID]
	if line == nil {
		return card{SessionInfo: info, began: time.Now()}
	}
	line.client, line.owner = cmp.Or(info.Client, line.client), cmp.Or(info.Owner, line.owner)
	info.Client, info.Owner = line.client, line.owner // A node that is out of reach tells neither.
	c := card{SessionInfo: info, Chat: line.isChat, Version: line.version, Picture: t.pictures.ifKept(line.latest), began: line.began}
	for _, event := range slices.Backward(line.events) {
		if event.Kind == messages.EventAction || event.Kind == messages.EventTurn || event.Kind == messages.EventWork {
			c.Last = new(t.entry(line, event))
			break
		}
	}
	return c
}

// Timeline answers GET /v1/sessions/{id}/timeline.
func (a *API) Timeline(w http.ResponseWriter, r *http.Request) {
	entries := a.timelines.of(r.PathValue("id"))
	if entries == nil {
		if _, err := a.engine.FindSession(r.PathValue("id")); failed(w, err) {
			return
		}
	}
	reply.JSON(w, map[string][]entry{"timeline": append([]entry{}, entries...)})
}

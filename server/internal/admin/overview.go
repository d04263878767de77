package admin

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// A card sums up a session, one that has lately ended, or a conversation that has no desktop.
type card struct {
	messages.SessionInfo
	Chat    bool `json:"chat,omitempty"`
	Stopped bool `json:"stopped,omitempty"`
	// Version changes when the timeline does.
	Version uint64           `json:"version"`
	Last    *history.Entry   `json:"last,omitempty"`
	Picture *history.Picture `json:"picture,omitempty"`
	Began   time.Time        `json:"began,omitzero"`
	Rate    int              `json:"calls_per_minute,omitempty"`
}

type grantView struct {
	messages.Grant
	Text string `json:"text"`
}

type overview struct {
	Now       time.Time      `json:"now"`
	Approvals []approvalView `json:"approvals"`
	Sessions  []card         `json:"sessions"`
	Grants    []grantView    `json:"grants"`
	// GrantsError says that the store has failed. Requests can still be answered.
	GrantsError string              `json:"grants_error,omitempty"`
	Bars        []messages.Bar      `json:"bars"`
	Tokens      []messages.Token    `json:"tokens"`
	Nodes       []messages.NodeInfo `json:"nodes,omitzero"`
}

// Overview answers GET /v1/overview with all that the page lists. The page asks
// each second: a browser allows one server six connections, so a stream for each
// tab would starve the seventh, and a stream says nothing when its server freezes.
func (a *API) Overview(w http.ResponseWriter, r *http.Request) {
	pending, err := a.engine.Approvals(r.Context())
	if failed(w, err) {
		return
	}
	rules, asked := a.access.Recent(r.Context()), time.Now()
	sessions, err := a.engine.Sessions(r.Context())
	if failed(w, err) {
		return
	}
	grants, err := a.engine.Grants(r.Context())
	o := overview{
		Now: time.Now(), Approvals: approvalViews(pending), Sessions: a.holds.mark(a.timelines.cards(sessions, asked)),
		Grants: make([]grantView, len(grants)), Bars: rules.Bars, Tokens: rules.Tokens, Nodes: a.nodes.list(),
	}
	for i, grant := range grants {
		o.Grants[i] = grantView{grant, approval.Describe(grant)}
	}
	if err != nil {
		o.GrantsError = err.Error()
	}
	reply.JSON(w, o)
}

// cards are in the order in which their sessions began, so that a new one moves no
// other. open has the sessions that were open when the engine was asked.
func (t *timelines) cards(open []messages.SessionInfo, asked time.Time) []card {
	t.mu.Lock()
	defer t.mu.Unlock()
	cards, listed := make([]card, 0, len(open)+t.ended.Len()), map[string]bool{}
	for _, info := range open {
		listed[info.ID] = true
		cards = append(cards, t.card(info))
	}
	for id, line := range t.byID {
		// A session is no longer listed some time before its close is announced.
		if !listed[id] && (line.ended != nil || line.Began.Before(asked)) {
			cards = append(cards, t.card(messages.SessionInfo{ID: id, State: messages.StateClosed}))
		}
	}
	slices.SortFunc(cards, func(a, b card) int { return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.ID, b.ID)) })
	return cards
}

func (t *timelines) card(info messages.SessionInfo) card {
	line := t.byID[info.ID]
	if line == nil {
		return card{SessionInfo: info, Began: time.Now()}
	}
	line.Client, line.Owner = cmp.Or(info.Client, line.Client), cmp.Or(info.Owner, line.Owner)
	info.Client, info.Owner = line.Client, line.Owner // A node that is out of reach tells neither.
	c := card{SessionInfo: info, Chat: line.isChat, Stopped: line.Stopped, Version: line.version, Picture: line.latest, Began: line.Began, Rate: line.rate()}
	for _, entry := range slices.Backward(line.entries) {
		if entry.Kind == messages.EventAction || entry.Kind == messages.EventTurn || entry.Kind == messages.EventWork {
			c.Last = &entry
			break
		}
	}
	return c
}

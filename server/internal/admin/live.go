package admin

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// A browser cannot give a WebSocket a header, and the admin token must not go in
// an address, which proxies log. So the admin opens a view with an ordinary
// request, and gets a ticket that is good for one connection to that view.

const (
	ticketLife = 15 * time.Second
	maxViews   = 64
	// A viewer that does not answer a ping within pingInterval has gone.
	pingInterval = 20 * time.Second
)

// views holds the live views that are open.
type views struct {
	closing sync.WaitGroup // counts a view until it is closed

	mu      sync.Mutex
	byID    map[string]*view
	opening int
}

type view struct {
	*deskhand.View
	id, ticket string
	// expiry closes a view that nobody has connected to. Whoever stops it has the view.
	expiry *time.Timer
}

// OpenView answers POST /v1/sessions/{id}/views.
func (a *API) OpenView(w http.ResponseWriter, r *http.Request) {
	var wanted struct {
		Control bool `json:"control"`
	}
	if !readBody(w, r, &wanted, `{"control":false}`) {
		return
	}
	session, err := a.engine.FindSession(r.PathValue("id"))
	if failed(w, err) {
		return
	}
	if !a.views.reserve() {
		reply.Fail(w, http.StatusTooManyRequests, "overloaded", "%d live views are open; close one", maxViews)
		return
	}
	defer a.views.unreserve()
	open := session.Watch
	if wanted.Control {
		open = session.TakeOver
	}
	opened, err := open(r.Context())
	if !failed(w, err) {
		v := a.views.add(opened)
		reply.JSON(w, map[string]string{"id": v.id, "ticket": v.ticket})
	}
}

func (all *views) reserve() bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.byID)+all.opening >= maxViews {
		return false
	}
	all.opening++
	return true
}

func (all *views) unreserve() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.opening--
}

func (all *views) add(opened *deskhand.View) *view {
	all.mu.Lock()
	defer all.mu.Unlock()
	v := &view{View: opened, id: strings.ToLower(rand.Text()[:12])}
	v.ticket = v.id + "." + rand.Text()
	v.expiry = time.AfterFunc(ticketLife, func() { all.close(v) })
	all.byID[v.id] = v
	all.closing.Add(1)
	return v
}

func (all *views) find(id string) *view {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byID[id]
}

// redeem returns nil for a ticket that is wrong, used or too old.
func (all *views) redeem(ticket string) *view {
	id, _, _ := strings.Cut(ticket, ".")
	v := all.find(id)
	if v == nil || subtle.ConstantTimeCompare([]byte(ticket), []byte(v.ticket)) != 1 || !v.expiry.Stop() {
		return nil
	}
	return v
}

func (all *views) close(v *view) {
	defer all.closing.Done()
	_ = v.Close() // A view that cannot be reached ends by itself.
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, v.id)
}

// closeAll follows the end of every request, and so of every connection.
func (all *views) closeAll() {
	all.mu.Lock()
	open := slices.Collect(maps.Values(all.byID))
	all.mu.Unlock()
	for _, v := range open {
		if v.expiry.Stop() {
			all.close(v)
		}
	}
	all.closing.Wait()
}

// Live answers GET /v1/live?ticket= with a WebSocket that carries the view's stream.
func (a *API) Live(w http.ResponseWriter, r *http.Request) {
	v := a.views.redeem(r.URL.Query().Get("ticket"))
	if v == nil {
		reply.Fail(w, http.StatusUnauthorized, "invalid_ticket", "the ticket is wrong, used or over %v old; get one with POST /v1/sessions/ID/views", ticketLife)
		return
	}
	var copying sync.WaitGroup
	defer copying.Wait()
	defer a.views.close(v)
	// The server's front has checked the Origin, and knows the names that a proxy may use.
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true, Subprotocols: []string{"binary"}})
	if err != nil {
		return // Accept has answered.
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	viewer := websocket.NetConn(ctx, socket, websocket.MessageBinary)
	copying.Go(func() {
		defer cancel()
		_, _ = io.Copy(v, viewer) // However either side ends, the view is over.
	})
	copying.Go(func() {
		defer cancel()
		_, _ = io.Copy(viewer, v)
		_ = viewer.Close()
	})
	keepPinging(ctx, socket)
	_ = socket.CloseNow()
}

// keepPinging returns when ctx ends or the viewer has gone. It also keeps a proxy from cutting off a still screen.
func keepPinging(ctx context.Context, socket *websocket.Conn) {
	for err := error(nil); err == nil; {
		select {
		case <-time.After(pingInterval):
		case <-ctx.Done():
			return
		}
		ping, cancel := context.WithTimeout(ctx, pingInterval)
		err = socket.Ping(ping)
		cancel()
	}
}

// Clipboard answers GET /v1/views/{id}/clipboard.
func (a *API) Clipboard(w http.ResponseWriter, r *http.Request) {
	if v := a.findView(w, r); v != nil {
		if text, err := v.Clipboard(r.Context()); !failed(w, err) {
			reply.JSON(w, map[string]string{"text": text})
		}
	}
}

// SetClipboard answers PUT /v1/views/{id}/clipboard.
func (a *API) SetClipboard(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Text string `json:"text"`
	}
	if v := a.findView(w, r); v != nil && readBody(w, r, &body, `{"text":"..."}`) {
		done(w, v.SetClipboard(r.Context(), body.Text))
	}
}

func (a *API) findView(w http.ResponseWriter, r *http.Request) *view {
	v := a.views.find(r.PathValue("id"))
	if v == nil {
		reply.Fail(w, http.StatusNotFound, "not_found", "no view with that id is open")
	}
	return v
}

// readBody takes an empty body for {}. It answers the request if the body is not like example.
func readBody(w http.ResponseWriter, r *http.Request, into any, example string) bool {
	body := json.NewDecoder(r.Body)
	body.DisallowUnknownFields()
	err := body.Decode(into)
	if err != nil && !errors.Is(err, io.EOF) {
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "the body must be like %s: %v", example, err)
		return false
	}
	return true
}

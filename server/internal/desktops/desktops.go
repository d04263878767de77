// Package desktops serves private desktops over plain HTTP. Each is a session of
// the engine, which it reaches only through the session's public methods.
package desktops

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/idle"
	"github.com/deskhand-engine/deskhand/server/internal/note"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// IDPrefix begins the id of each desktop, which is its session's too.
const IDPrefix = "desktop-"

const (
	keyHeader      = "Idempotency-Key"
	replayedHeader = "Idempotent-Replayed"
	maxIdle        = 24 * time.Hour
)

// Options are those of server.Options.
type Options struct {
	MaxDesktops  int
	MaxFileBytes int64
	IdleTimeout  time.Duration
	Logger       *slog.Logger
}

// API has the handlers of /v1/desktops.
type API struct {
	engine   *deskhand.Engine
	opts     Options
	registry *idle.Registry[address, *desktop]
	adding   sync.Mutex // so that one key makes one desktop
}

// New returns an API that has no desktop yet.
func New(engine *deskhand.Engine, opts Options) *API {
	return &API{engine: engine, opts: opts, registry: idle.NewRegistry[address, *desktop](opts.MaxDesktops)}
}

// Close ends every desktop, unless a fleet keeps them. No request may be in progress.
func (a *API) Close() { a.registry.Close() }

// order is the body of a request for a desktop.
type order struct {
	Width       int                  `json:"width"`
	Height      int                  `json:"height"`
	Confine     messages.Confinement `json:"confine"`
	Hosts       []string             `json:"hosts,omitzero"`
	Home        string               `json:"home,omitempty"` // a name, since a client may not choose among the server's folders
	IdleSeconds float64              `json:"idle_timeout_seconds"`
	Labels      map[string]string    `json:"labels,omitempty"`
	Secrets     []messages.Secret    `json:"secrets,omitempty"`
}

func (o order) options() messages.DesktopOptions {
	options := messages.DesktopOptions{Width: o.Width, Height: o.Height, Confine: o.Confine, Hosts: o.Hosts, Home: messages.FreshHome}
	if o.Home != "" && o.Home != messages.FreshHome {
		options.Home, options.HomeName = "", o.Home
	}
	return options
}

// forNote has a hash in place of the hosts, which would not fit, and of the secrets'
// names, since a note is stored. That is enough to know a repeat.
func (o order) forNote() order {
	if len(o.Secrets) > 0 {
		o.Secrets = []messages.Secret{{Name: hashKey(fmt.Sprint(o.Secrets))}}
	}
	if o.Hosts != nil {
		o.Hosts = []string{hashKey(fmt.Sprintf("%q", o.Hosts))}
	}
	return o
}

// Create answers POST /v1/desktops.
func (a *API) Create(w http.ResponseWriter, r *http.Request) {
	var o order
	body := json.NewDecoder(r.Body)
	body.DisallowUnknownFields() // A misspelt confine would leave the desktop open.
	if err := body.Decode(&o); err != nil && !errors.Is(err, io.EOF) {
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "the body must be {}, with an optional width, height, confine, hosts, home, secrets, labels and idle_timeout_seconds: %v", err)
		return
	}
	if o.IdleSeconds < 0 || o.IdleSeconds > maxIdle.Seconds() {
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "idle_timeout_seconds must be from 0 to %.0f", maxIdle.Seconds())
		return
	}
	wanted := a.newDesktop(IDPrefix+strings.ToLower(rand.Text()), origin{guard.Owner(r), hashKey(r.Header.Get(keyHeader)), o.forNote()})
	wanted.client, wanted.options, wanted.secrets = guard.ClientName(r), o.options(), o.Secrets
	d, leave, err := a.add(wanted)
	if failed(w, err) {
		return
	}
	defer leave()
	if d == wanted {
		// The start goes on if the client leaves, so that its retry finds the desktop.
		go d.start(context.WithoutCancel(r.Context()))
	} else {
		w.Header().Set(replayedHeader, "true")
	}
	if !failed(w, d.await(r.Context())) {
		a.describe(w, r, d)
	}
}

// open returns once the desktop and its driver run. It returns the session even with an error.
func (a *API) open(ctx context.Context, d *desktop) (*deskhand.Session, error) {
	session, err := a.engine.Session(d.id)
	if err != nil {
		return nil, err
	}
	err = session.Configure(ctx, deskhand.SessionOptions{
		Run: approval.Server, Owner: d.owner, Client: d.client, Labels: d.order.Labels, Note: note.Write(noteKind, origin{d.owner, d.key, d.order}),
		Desktop: d.options, Secrets: d.secrets,
	})
	if err == nil {
		_, err = session.Capabilities(ctx)
	}
	return session, err
}

// Get answers GET /v1/desktops/{id}.
func (a *API) Get(w http.ResponseWriter, r *http.Request) { a.with(w, r, a.describe) }

// Delete answers DELETE /v1/desktops/{id}, once nothing of the desktop is left,
// or says why a fleet can end it only later.
func (a *API) Delete(w http.ResponseWriter, r *http.Request) {
	a.with(w, r, func(w http.ResponseWriter, _ *http.Request, d *desktop) {
		<-a.registry.Remove(d.address())
		reply.Closed(w, d.closeErr)
	})
}

// with runs handle on the desktop that r names, which does not expire meanwhile.
func (a *API) with(w http.ResponseWriter, r *http.Request, handle func(http.ResponseWriter, *http.Request, *desktop)) {
	d, leave, found := a.registry.Enter(address{r.PathValue("id"), guard.Owner(r)})
	if !found {
		reply.Fail(w, http.StatusNotFound, "desktop_not_found", "there is no desktop %.64q; it was deleted, has expired, or is another owner's", r.PathValue("id"))
		return
	}
	defer leave()
	if !failed(w, d.await(r.Context())) {
		handle(w, r, d)
	}
}

func (a *API) describe(w http.ResponseWriter, r *http.Request, d *desktop) {
	type view struct {
		ID          string               `json:"id"`
		State       messages.State       `json:"state"`
		Paused      bool                 `json:"paused"`
		Display     string               `json:"display"`
		Width       int                  `json:"width"`
		Height      int                  `json:"height"`
		Confine     messages.Confinement `json:"confine"`
		Hosts       []string             `json:"hosts,omitzero"`
		Home        string               `json:"home"`
		IdleSeconds float64              `json:"idle_timeout_seconds"`
		Node        string               `json:"node,omitempty"`
		Reason      string               `json:"reason,omitempty"`
	}
	if info, err := d.session.Info(r.Context()); !failed(w, err) {
		place := info.Desktop
		place.Confine = cmp.Or(place.Confine, d.order.Confine, messages.ConfineNone) // A node that is out of reach says nothing.
		reply.JSON(w, view{d.id, info.State, info.Paused, info.Display, place.Width, place.Height, place.Confine, place.Hosts, place.Home, d.idle.Seconds(), info.Node, info.Reason})
	}
}

var statuses = map[messages.Code]int{
	messages.CodeInvalidAction:       http.StatusBadRequest,
	messages.CodeApprovalDenied:      http.StatusForbidden,
	messages.CodeApprovalTimeout:     http.StatusForbidden,
	messages.CodeApprovalUnavailable: http.StatusForbidden,
	messages.CodeBarred:              http.StatusForbidden,
	messages.CodeStopped:             http.StatusGone,
	messages.CodeFileNotFound:        http.StatusNotFound,
	messages.CodeHumanHasControl:     http.StatusConflict,
	messages.CodeIdempotencyConflict: http.StatusUnprocessableEntity,
	messages.CodeOverloaded:          http.StatusTooManyRequests,
	messages.CodeDriverUnavailable:   http.StatusServiceUnavailable,
	messages.CodeNodeUnreachable:     http.StatusServiceUnavailable,
	messages.CodeNodeLost:            http.StatusGone,
	messages.CodeCancelled:           http.StatusServiceUnavailable,
	messages.CodeClosed:              http.StatusServiceUnavailable,
}

// failed answers with err, if there is one.
func failed(w http.ResponseWriter, err error) bool {
	if err == nil {
		return false
	}
	cause, ok := errors.AsType[*messages.Error](err)
	if !ok {
		cause = &messages.Error{Code: messages.CodeInternalError, Message: err.Error()}
	}
	status := cmp.Or(statuses[cause.Code], http.StatusInternalServerError)
	(&reply.Failure{Status: status, Code: string(cause.Code), Message: cause.Message, Outcome: string(cause.Outcome)}).Send(w)
	return true
}

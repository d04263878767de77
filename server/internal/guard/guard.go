// Package guard holds the checks and bounds that a request passes before any
// handler sees it.
package guard

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// Front goes outermost. It bounds slow clients, and refuses what another
// site's page could send: a Host that is not an IP address, localhost or one
// of hosts (DNS rebinding), and a foreign Origin.
func Front(hosts []string, next http.Handler) http.Handler {
	listed := func(host string) bool {
		return slices.ContainsFunc(hosts, func(name string) bool { return strings.EqualFold(hostname(name), hostname(host)) })
	}
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		w := pace(plain, r)
		defer w.finish()
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		switch origin := r.Header.Get("Origin"); {
		case !cannotBeRebound(hostname(r.Host)) && !listed(r.Host):
			reply.Fail(w, http.StatusForbidden, "host_not_allowed", "the Host %q is not allowed; use the server's IP address, or allow the name with --allow-host", r.Host)
		case origin != "" && !sameSite(origin, r.Host, listed):
			reply.Fail(w, http.StatusForbidden, "origin_not_allowed", "a page from %q may not use this server", origin)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func hostname(host string) string { return (&url.URL{Host: host}).Hostname() }

func cannotBeRebound(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || strings.EqualFold(name, "localhost")
}

// sameSite takes a listed name as well, since a proxy may rewrite the Host.
func sameSite(origin, host string, listed func(string) bool) bool {
	u, err := url.Parse(origin)
	return err == nil && u.Host != "" && (strings.EqualFold(u.Host, host) || listed(u.Host))
}

// HasToken reports whether r bears token. The time taken does not reveal it.
func HasToken(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	have, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(have[:], want[:]) == 1
}

// Challenge answers a request that lacks the named token.
func Challenge(w http.ResponseWriter, name string) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="deskhand"`)
	reply.Fail(w, http.StatusUnauthorized, "invalid_api_key", `the token is missing or wrong; send %s as "Authorization: Bearer TOKEN"`, name)
}

const maxWithdrawal = 4 << 10

// Lane bounds the requests of one kind of client.
type Lane struct {
	slots   chan struct{}
	maxBody int64
}

// NewLane returns a Lane for maxRequests at a time, of maxBody bytes each.
func NewLane(maxRequests int, maxBody int64) *Lane {
	return &Lane{make(chan struct{}, maxRequests), maxBody}
}

// Serve reads the whole body before it calls next, because only then does
// net/http watch for the client leaving.
func (l *Lane) Serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	default:
		if !withdraws(r) {
			reply.Fail(w, http.StatusTooManyRequests, "overloaded", "%d requests are in progress; try again shortly", cap(l.slots))
			return
		}
	}
	body, err := l.read(w, r)
	if err != nil {
		w.Header().Set("Connection", "close")
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		reply.Fail(w, http.StatusRequestEntityTooLarge, "request_too_large", "the body is larger than %d bytes", l.maxBody)
	case errors.Is(err, os.ErrDeadlineExceeded):
		reply.Fail(w, http.StatusRequestTimeout, "request_timeout", "the body did not arrive within %v", Patience)
	case err != nil:
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "read the body: %v", err)
	default:
		stopReadClock(w)
		r = r.WithContext(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
		next.ServeHTTP(w, r)
	}
}

// withdraws reports whether r only ends other work. If it were turned away, an
// approval could still send the action that its caller gave up on.
func withdraws(r *http.Request) bool {
	if r.ContentLength <= 0 || r.ContentLength > maxWithdrawal {
		return r.Method == http.MethodDelete && r.ContentLength == 0
	}
	body, _ := io.ReadAll(r.Body) // Part of a body does not parse.
	r.Body = io.NopCloser(bytes.NewReader(body))
	var message struct{ Method string }
	return r.URL.Path == "/mcp" && json.Unmarshal(body, &message) == nil && message.Method == "notifications/cancelled"
}

func (l *Lane) read(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	switch {
	case r.Body == nil:
		return nil, nil
	case r.ContentLength > l.maxBody:
		return nil, &http.MaxBytesError{Limit: l.maxBody}
	}
	return io.ReadAll(http.MaxBytesReader(w, r.Body, l.maxBody))
}

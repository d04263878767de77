// Package guard holds the checks and bounds that a request passes before any
// handler sees it.
package guard

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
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

// Bearer returns the token that r bears, or "".
func Bearer(r *http.Request) string {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(given)
}

// HasToken reports whether r bears token, which is not empty. The time taken does not reveal it.
func HasToken(r *http.Request, token string) bool {
	have, want := sha256.Sum256([]byte(Bearer(r))), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(have[:], want[:]) == 1
}

// Challenge answers a request that lacks the named token.
func Challenge(w http.ResponseWriter, name string) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="deskhand"`)
	reply.Fail(w, http.StatusUnauthorized, "invalid_api_key", `the token is missing or wrong; send %s as "Authorization: Bearer TOKEN"`, name)
}

package server_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/server"
)

func TestEachRouteNeedsItsToken(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		adminRoutes := []string{
			"GET /v1/approvals", "POST /v1/approvals/x", "GET /v1/approvals/x/screenshot", "GET /v1/grants", "DELETE /v1/grants",
			"GET /v1/sessions", "GET /v1/sessions/x/screenshot", "POST /v1/sessions/x/pause", "POST /v1/sessions/x/resume", "GET /v1/events", "GET /metrics",
		}
		clientRoutes := []string{"POST /mcp", "POST /v1/chat/completions", "GET /v1/models", "GET /v1/models/sim", "DELETE /v1/conversations/x", "GET /elsewhere"}
		for _, route := range append(clientRoutes, adminRoutes...) {
			r.want(401, "wrong", route, "")
			if res := r.want(401, "", route+"?token="+token, ""); res.get("error.type") != "authentication_error" {
				r.Errorf("%s: %s", route, res.body)
			}
		}
		for _, route := range adminRoutes {
			r.want(403, token, route, "")
		}
		r.want(200, adminToken, "GET /v1/models", "")
		r.want(404, token, "GET /elsewhere", "")
		r.want(405, token, "GET /v1/chat/completions", "")
		r.want(200, "", "GET /healthz", "")
		for _, pattern := range []string{"*.js", "*.css", "*.svg"} {
			files, _ := filepath.Glob("internal/page/static/" + pattern)
			if len(files) == 0 {
				r.Errorf("the page has no %s", pattern)
			}
			for _, file := range files {
				r.want(200, "", "GET /"+filepath.Base(file), "")
			}
		}
		if page := r.want(200, "", "GET /", ""); !strings.Contains(page.body, "<title>"+computer.PageTitle+"</title>") {
			r.Error("the engine would not know the page by its title")
		}
	})
}

func TestHostAndOriginAreChecked(t *testing.T) {
	simulated(t, setup{options: server.Options{Hosts: []string{"desk.test"}}}, func(r *rig) {
		for _, c := range []struct {
			status       int
			host, origin string
		}{
			{200, "127.0.0.1:8765", ""}, {200, "[::1]:8765", "http://[::1]:8765"}, {200, "LocalHost", ""},
			{200, "Desk.test:443", ""}, {200, "localhost", "https://desk.test"},
			{403, "other.test", ""}, {403, "localhost.other.test", ""}, {403, "other.test", "http://other.test"},
			{403, "localhost:8765", "http://localhost:3000"}, {403, "localhost", "null"},
		} {
			r.want(c.status, adminToken, "GET /v1/approvals", "", "Host", c.host, "Origin", c.origin)
		}
	})
}

func TestLargeBodyGets413(t *testing.T) {
	r := newRig(t, setup{options: server.Options{MaxBodyBytes: 100}, tcp: true})
	body := strings.Repeat(" ", 101)
	r.want(413, token, "POST /mcp", body)
	chunked := r.request(t.Context(), token, "POST /v1/chat/completions", body)
	chunked.ContentLength = -1
	res, err := r.http.Do(chunked)
	r.must(err)
	if res.Body.Close(); res.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("a chunked body got %s", res.Status)
	}
}

func TestBusyClientsGet429AndTheAdminStillGetsIn(t *testing.T) {
	simulated(t, setup{options: server.Options{MaxRequests: 1}}, func(r *rig) {
		headers := r.plainClient()
		var clicking sync.WaitGroup
		clicking.Go(func() { r.want(200, token, "POST /mcp", toolCall(clickName), headers...) })
		id := r.nextApproval().ID
		if res := r.want(429, token, "GET /v1/models", ""); res.Header.Get("Retry-After") == "" {
			r.Error("no Retry-After")
		}
		r.answer(204, id, "once")
		clicking.Wait()
		r.wantEffects(1)
	})
}

func TestConnectionsWithoutATokenMakeRoom(t *testing.T) {
	simulated(t, setup{options: server.Options{MaxRequests: 1}}, func(r *rig) {
		headers := r.plainClient()
		var clicking sync.WaitGroup
		clicking.Go(func() { r.want(200, token, "POST /mcp", toolCall(clickName), headers...) })
		id := r.nextApproval().ID

		began, oldest := time.Now(), r.dial()
		for range 2 * (1 + 64) {
			defer r.dial().Close()
		}
		if _, err := oldest.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || time.Since(began) > 0 {
			r.Errorf("the oldest connection ended with %v after %v", err, time.Since(began))
		}
		r.want(200, "", "GET /healthz", "")
		r.answer(204, id, "once")
		clicking.Wait()
	})
}

func TestSlowClientsAreDropped(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		const head = "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n"
		sender, reader := r.dial(), r.dial()
		defer sender.Close()
		defer reader.Close()
		fmt.Fprintf(reader, head, "GET /v1/events", adminToken, 0)
		fmt.Fprintf(sender, head+"{", "POST /v1/chat/completions", token, 2)
		if res, err := http.ReadResponse(bufio.NewReader(sender), nil); err != nil || res.StatusCode != http.StatusRequestTimeout {
			r.Errorf("half a body got %+v, %v", res, err)
		}
		time.Sleep(2 * time.Minute)
		if n, err := reader.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			r.Errorf("a stream that nobody read is still open: %d, %v", n, err)
		}
	})
}

func TestOptions(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		for _, bad := range []server.Options{
			{Token: "same", AdminToken: "same\n"}, {Token: "é"}, {MaxSessions: -1}, {Hosts: []string{"https://desk.test"}},
		} {
			if _, err := server.New(r.engine, bad); !errors.Is(err, server.ErrInvalidOptions) {
				r.Errorf("%+v gave %v", bad, err)
			}
		}
		srv, err := server.New(r.engine, server.Options{})
		r.must(err)
		if len(srv.Token()) < 26 || srv.Token() == srv.AdminToken() {
			r.Errorf("generated %q and %q", srv.Token(), srv.AdminToken())
		}
		mounted := func() int {
			w := httptest.NewRecorder()
			http.StripPrefix("/desk", srv).ServeHTTP(w, r.request(r.Context(), srv.AdminToken(), "GET /desk/v1/sessions", "", "Host", "localhost"))
			return w.Code
		}
		open := mounted()
		r.must(srv.Close())
		if closed := mounted(); open != http.StatusOK || closed != http.StatusServiceUnavailable {
			r.Errorf("under a prefix it answered %d, and %d once closed", open, closed)
		}
	})
}

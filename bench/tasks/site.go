package main

import (
	"embed"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

//go:embed pages
var pages embed.FS

// prelude starts every page. A page reports what was done to it by calling
// report, or by submitting a form that has no action. It reads each reply,
// because Playwright MCP waits 5 s for one that is left unread.
const prelude = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<style>body { font: 16px sans-serif } label { display: block; margin: 6px 0 }</style>
<script>
const report = what => fetch('/report', {method: 'POST', body: String(what)}).then(reply => reply.text());
addEventListener('submit', event => {
  if (event.target.hasAttribute('action')) return;
  event.preventDefault();
  report([...new FormData(event.target)].map(field => field.join('=')).join('&'));
});
</script>
`

// site serves the pages on the loopback interface, and keeps their reports.
type site struct {
	*httptest.Server
	mu      sync.Mutex
	reports []string
}

func newSite() *site {
	s := &site{}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{page}", func(w http.ResponseWriter, r *http.Request) {
		page, err := pages.ReadFile("pages/" + r.PathValue("page") + ".html")
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Write(append([]byte(prelude), page...))
	})
	mux.HandleFunc("POST /report", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A report that is cut short is judged wrong.
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reports = append(s.reports, string(body))
		w.Write([]byte("ok"))
	})
	s.Server = httptest.NewServer(mux)
	return s
}

// received wants one report and no other, so a repeated or stray input is wrong too.
func (s *site) received(want string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.reports, []string{want}) {
		return fmt.Errorf("the page reported %q, not %q", s.reports, want)
	}
	return nil
}

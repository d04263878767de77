// Package page holds the approval page. Its files are public: all that it
// shows, it fetches with the admin token.
package page

import (
	"embed"
	"net/http"
)

//go:embed static
var files embed.FS

// Titles and labels come from the screen, so even a slip in the script must
// not let them run or load anything. A frame would hide the page's title, by
// which the engine knows it.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Register adds the page's files to mux.
func Register(mux *http.ServeMux) {
	for _, file := range []struct{ pattern, name, contentType string }{
		{"GET /{$}", "index.html", "text/html; charset=utf-8"},
		{"GET /page.css", "page.css", "text/css; charset=utf-8"},
		{"GET /page.js", "page.js", "text/javascript; charset=utf-8"},
		{"GET /views.js", "views.js", "text/javascript; charset=utf-8"},
		{"GET /icon.svg", "icon.svg", "image/svg+xml"},
	} {
		mux.HandleFunc(file.pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", file.contentType)
			w.Header().Set("Content-Security-Policy", policy)
			http.ServeFileFS(w, r, files, "static/"+file.name)
		})
	}
}

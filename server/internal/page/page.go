// Package page holds the approval page. Its files are public: all that it
// shows, it fetches with the admin token.
package page

import (
	"embed"
	"io/fs"
	"net/http"
	"os"
	"path"
)

//go:embed static
var files embed.FS

// Titles and labels come from the screen, so even a slip in the script must
// not let them run or load anything. A frame would hide the page's title, by
// which the engine knows it. noVNC draws through data: images.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// The system's own table of types may be wrong, and a browser runs no module of another type.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

// Register adds the page's files to mux, and the scripts of the noVNC that is installed in the folder noVNC.
func Register(mux *http.ServeMux, noVNC string) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, files, "static/index.html") })
	entries, _ := files.ReadDir("static") // It is embedded.
	for _, entry := range entries {
		if name := entry.Name(); name != "index.html" {
			mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { serve(w, r, files, "static/"+name) })
		}
	}
	// Its own pages are left out, since they would share this page's origin.
	mux.HandleFunc("GET /novnc/{name...}", func(w http.ResponseWriter, r *http.Request) {
		if name := r.PathValue("name"); fs.ValidPath(name) && path.Ext(name) == ".js" {
			serve(w, r, os.DirFS(noVNC), name)
		} else {
			http.NotFound(w, r)
		}
	})
}

func serve(w http.ResponseWriter, r *http.Request, from fs.FS, name string) {
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	w.Header().Set("Content-Security-Policy", policy)
	http.ServeFileFS(w, r, from, name)
}

package desktops

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// PutFile answers PUT /v1/desktops/{id}/files/{path...}.
func (a *API) PutFile(w http.ResponseWriter, r *http.Request) {
	a.with(w, r, func(w http.ResponseWriter, r *http.Request, d *desktop) {
		body := guard.StreamBody(w, r, a.opts.MaxFileBytes)
		res, err := d.session.PutFile(r.Context(), r.PathValue("path"), body, d.scoped(r.Header.Get(keyHeader)))
		switch {
		case body.Err() != nil && errors.Is(err, body.Err()):
			guard.RefuseBody(w, body.Err())
		case err != nil:
			_, _ = io.Copy(io.Discard, body) // Many clients read no answer until they have sent it all.
			failed(w, err)
		default:
			sendResult(w, &res)
		}
	})
}

// GetFile answers GET /v1/desktops/{id}/files/{path...} with a file, or with the list of a folder.
func (a *API) GetFile(w http.ResponseWriter, r *http.Request) {
	a.with(w, r, func(w http.ResponseWriter, r *http.Request, d *desktop) {
		path := r.PathValue("path")
		if strings.HasSuffix(path, "/") {
			listFolder(w, r, d, nil)
			return
		}
		content, size, err := d.session.GetFile(r.Context(), path)
		if errors.Is(err, messages.CodeInvalidAction) {
			listFolder(w, r, d, err)
			return
		}
		if failed(w, err) {
			return
		}
		defer content.Close()
		if size > a.opts.MaxFileBytes {
			guard.RefuseBody(w, &http.MaxBytesError{Limit: a.opts.MaxFileBytes})
			return
		}
		// A browser must never run a desktop's file beside the approval page.
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", "attachment")
		w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
		_, _ = io.Copy(w, content) // The client knows a failure by the missing bytes.
	})
}

// listFolder answers with asFile, if that is set and the path is no folder either.
func listFolder(w http.ResponseWriter, r *http.Request, d *desktop, asFile error) {
	list, err := d.session.ListFiles(r.Context(), r.PathValue("path"))
	if errors.Is(err, messages.CodeInvalidAction) {
		err = cmp.Or(asFile, err)
	}
	if !failed(w, err) {
		reply.JSON(w, list)
	}
}

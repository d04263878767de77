package admin

import (
	"hash/crc32"
	"net/http"
	"strconv"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// picture stands in a listing for a screenshot, which has a route of its own.
type picture struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// Version changes when the screenshot does.
	Version string `json:"version"`
}

func describe(img *messages.Image) *picture {
	if img == nil {
		return nil
	}
	return &picture{img.Width, img.Height, strconv.FormatUint(uint64(crc32.ChecksumIEEE(img.Base64)), 16)}
}

// ApprovalScreenshot answers GET /v1/approvals/{id}/screenshot.
func (a *API) ApprovalScreenshot(w http.ResponseWriter, r *http.Request) {
	pending, err := a.engine.Approvals(r.Context())
	if failed(w, err) {
		return
	}
	var img *messages.Image
	for _, req := range pending {
		if req.ID == r.PathValue("id") {
			img = req.Screenshot
		}
	}
	sendImage(w, img)
}

// SessionScreenshot answers GET /v1/sessions/{id}/screenshot.
func (a *API) SessionScreenshot(w http.ResponseWriter, r *http.Request) {
	if session, err := a.engine.FindSession(r.PathValue("id")); !failed(w, err) {
		sendImage(w, session.LastScreenshot())
	}
}

func sendImage(w http.ResponseWriter, img *messages.Image) {
	if img == nil {
		reply.Fail(w, http.StatusNotFound, "not_found", "no screenshot is held")
		return
	}
	file, err := img.Bytes()
	if failed(w, err) {
		return
	}
	// The driver's word is not passed on: it could name a type that runs scripts.
	contentType := "image/png"
	if img.MIMEType == "image/jpeg" {
		contentType = img.MIMEType
	}
	w.Header().Set("Content-Type", contentType)
	w.Write(file)
}

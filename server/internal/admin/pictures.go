package admin

import (
	"crypto/rand"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"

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

// The pictures of all sessions' steps share these bounds. The oldest goes first.
const (
	pictureBudget = 64 << 20
	maxPictures   = 4096
)

// pictures holds the images of steps. It is under the lock of timelines.
type pictures struct {
	images map[string]*messages.Image // by version
	order  []heldPicture
	used   int
}

type heldPicture struct {
	version string
	line    *timeline
}

// keep returns nil for a nil image.
func (p *pictures) keep(line *timeline, img *messages.Image) *picture {
	if img == nil {
		return nil
	}
	if p.images == nil {
		p.images = map[string]*messages.Image{}
	}
	version := strings.ToLower(rand.Text()[:12]) // A count would start again with the server, under a page that is still open.
	p.images[version], p.order, p.used = img, append(p.order, heldPicture{version, line}), p.used+len(img.Base64)
	for p.used > pictureBudget || len(p.order) > maxPictures {
		p.drop(p.order[0])
		p.order = p.order[1:]
	}
	return &picture{img.Width, img.Height, version}
}

func (p *pictures) drop(held heldPicture) {
	p.used -= len(p.images[held.version].Base64)
	delete(p.images, held.version)
}

func (p *pictures) forget(line *timeline) {
	p.order = slices.DeleteFunc(p.order, func(held heldPicture) bool {
		if held.line == line {
			p.drop(held)
		}
		return held.line == line
	})
}

func (p *pictures) ifKept(pic *picture) *picture {
	if pic == nil || p.images[pic.Version] == nil {
		return nil
	}
	return pic
}

// Picture answers GET /v1/pictures/{version}.
func (a *API) Picture(w http.ResponseWriter, r *http.Request) {
	sendImage(w, a.timelines.image(r.PathValue("version")))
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

package admin

import (
	"crypto/sha256"
	"encoding/hex"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"

	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

func describe(img *messages.Image) *history.Picture {
	if img == nil {
		return nil
	}
	return &history.Picture{Width: img.Width, Height: img.Height, Version: strconv.FormatUint(uint64(crc32.ChecksumIEEE(img.Base64)), 16)}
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

// keep reports whether the image is new. One that a session sees again has the same version.
func (p *pictures) keep(line *timeline, img *messages.Image) (_ *history.Picture, isNew bool) {
	if p.images == nil {
		p.images = map[string]*messages.Image{}
	}
	hash := sha256.New()
	hash.Write([]byte(line.key))
	hash.Write(img.Base64)
	version := hex.EncodeToString(hash.Sum(nil)[:12])
	if isNew = p.images[version] == nil; isNew {
		p.images[version], p.order, p.used = img, append(p.order, heldPicture{version, line}), p.used+len(img.Base64)
	}
	for p.used > pictureBudget || len(p.order) > maxPictures {
		p.drop(p.order[0])
		p.order = p.order[1:]
	}
	return &history.Picture{Width: img.Width, Height: img.Height, Version: version}, isNew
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

// Picture answers GET /v1/pictures/{version}.
func (a *API) Picture(w http.ResponseWriter, r *http.Request) {
	if img := a.timelines.image(r.PathValue("version")); img != nil {
		sendImage(w, img)
	} else if mimeType, file, err := history.Image(r.Context(), a.engine.Store(), r.PathValue("version")); !failed(w, err) {
		sendFile(w, mimeType, file)
	}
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
		sendFile(w, "", nil)
	} else if file, err := img.Bytes(); !failed(w, err) {
		sendFile(w, history.SafeType(img.MIMEType), file)
	}
}

func sendFile(w http.ResponseWriter, mimeType string, file []byte) {
	if file == nil {
		reply.Fail(w, http.StatusNotFound, "not_found", "no screenshot is held")
		return
	}
	w.Header().Set("Content-Type", mimeType)
	w.Write(file)
}

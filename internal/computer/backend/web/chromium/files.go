package chromium

import (
	"net/http"
	"slices"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// maxApproved bounds the files that a browser remembers as approved. The oldest are forgotten.
const maxApproved = 256

const fileRefusal = "This file is outside the desktop's home, and needs the grant cua:file:read. Give its address in an action to ask for that."

// Permit says which files the browser may open. Those approved earlier stay so.
func (b *Browser) Permit(access surface.FileAccess) {
	b.mu.Lock()
	defer b.mu.Unlock()
	approved := slices.Concat(b.files.Approved, access.Approved)
	b.files = access
	b.files.Approved = approved[max(len(approved)-maxApproved, 0):]
}

func (b *Browser) allows(address string, isPart bool) bool {
	b.mu.Lock()
	access := b.files
	b.mu.Unlock()
	return access.Allows(surface.FileAt(address), isPart)
}

// stopCopy cancels the download of a file, since "Save link as" makes no request that can be paused.
func (b *Browser) stopCopy(msg message) {
	var begun browser.EventDownloadWillBegin
	if jsonv2.Unmarshal(msg.Params, &begun, lenient) == nil && surface.FileAt(begun.URL) != "" && !b.allows(begun.URL, false) {
		b.conn.post("", browser.CommandCancelDownload, browser.CancelDownloadParams{GUID: begun.GUID})
	}
}

func (b *Browser) answerForFile(msg message) {
	var paused struct {
		ID      fetch.RequestID      `json:"requestId"`
		Type    network.ResourceType `json:"resourceType"`
		Request struct {
			URL string `json:"url"`
		} `json:"request"`
	}
	_ = jsonv2.Unmarshal(msg.Params, &paused, lenient) // What cannot be read names no file that is allowed.
	if b.allows(paused.Request.URL, paused.Type != network.ResourceTypeDocument) {
		b.conn.post(msg.Session, fetch.CommandContinueRequest, fetch.ContinueRequestParams{RequestID: paused.ID})
		return
	}
	b.conn.post(msg.Session, fetch.CommandFulfillRequest, fetch.FulfillRequestParams{
		RequestID: paused.ID, ResponseCode: http.StatusForbidden, Body: []byte(fileRefusal),
		ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/plain"}},
	})
}

package chromium

import (
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// This file notices a socket that a worker opens, whose messages cannot be held any more than a page's own.

// A worker runs a script for its tab or, if it is shared, for any of its origin.
type worker struct {
	tab       *Tab // nil for a shared one
	origin    string
	hasSocket bool
}

func isWorker(kind string) bool {
	return kind == "worker" || kind == "shared_worker" || kind == "service_worker"
}

func isSocketOpening(method string) bool {
	return method == "Network.webSocketCreated" || method == "Network.webTransportCreated"
}

// watchWorker keeps none of its answers.
func (b *Browser) watchWorker(id target.SessionID) {
	least := new(int64(1))
	b.conn.post(id, network.CommandEnable, network.EnableParams{MaxTotalBufferSize: least, MaxResourceBufferSize: least, MaxPostDataSize: least})
}

func (b *Browser) addWorker(parent *session, e *event) {
	w := &worker{origin: surface.OriginOf(e.TargetInfo.URL)}
	if parent != nil {
		w.tab = parent.tab
	}
	if b.workers == nil {
		b.workers = map[target.SessionID]*worker{}
	}
	b.workers[e.SessionID] = w
}

// hasWorkerWithSocket reports whether a worker could pass on what the tab's page tells it.
func (t *Tab) hasWorkerWithSocket() bool {
	for _, w := range t.top.workers {
		if w.hasSocket && (w.tab == t || w.tab == nil && w.origin == surface.OriginOf(t.origin)) {
			return true
		}
	}
	return false
}

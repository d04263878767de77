package chromium

import (
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// maxRequests bounds the unfinished requests that a tab remembers.
const maxRequests = 256

// event has the few fields that are used of all the events that are followed.
type event struct {
	SessionID  target.SessionID `json:"sessionId"`
	TargetInfo target.Info      `json:"targetInfo"`
	FrameID    cdp.FrameID      `json:"frameId"`
	Frame      struct {
		ID cdp.FrameID `json:"id"`
	} `json:"frame"`
	RequestID     string `json:"requestId"`
	Type          string `json:"type"`
	Message       string `json:"message"`
	DefaultPrompt string `json:"defaultPrompt"`
}

// handle applies an event, and wakes whoever waits on the browser's state.
func (b *Browser) handle(msg message) {
	if msg.Method == "Fetch.requestPaused" {
		b.answerForFile(msg)
		return
	}
	var e event
	if err := jsonv2.Unmarshal(msg.Params, &e, lenient); err != nil {
		return // It is none of those that are followed.
	}
	if msg.Method == "Target.attachedToTarget" {
		defer b.setUp(e.SessionID) // It writes, and so runs after the unlock.
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	from := b.sessions[msg.Session]
	switch {
	case msg.Method == "Target.attachedToTarget":
		b.attached(from, &e)
	case msg.Method == "Target.detachedFromTarget":
		b.detach(b.sessions[e.SessionID])
	case from != nil:
		from.apply(msg.Method, &e)
	}
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *Browser) attached(parent *session, e *event) {
	s := &session{Browser: b, id: e.SessionID, parent: parent, root: cdp.FrameID(e.TargetInfo.TargetID)}
	b.sessions[s.id] = s
	if parent != nil {
		s.tab = parent.tab
		return
	}
	s.tab = &Tab{top: s, id: e.TargetInfo.TargetID, requests: map[string]time.Time{}, stirred: time.Now()}
	s.tab.awaited = !isBlank(e.TargetInfo.URL)
	if e.TargetInfo.Subtype == "" { // A page that is loaded ahead of need has one.
		b.tabs = append(b.tabs, s.tab)
	}
}

func isBlank(url string) bool { return url == "" || url == "about:blank" }

func (b *Browser) setUp(id target.SessionID) {
	b.conn.post(id, page.CommandEnable, page.EnableParams{EnableFileChooserOpenedEvent: new(true)})
	// Requests are only counted, so the browser need keep none of their bodies.
	b.conn.post(id, network.CommandEnable, network.EnableParams{MaxTotalBufferSize: new(int64(1)), MaxPostDataSize: new(int64(1))})
	b.attachTo(id, "iframe")
	b.conn.post(id, runtime.CommandRunIfWaitingForDebugger, cdp.Empty{})
}

// detach ends a session, and those of its frames, for which no event comes.
func (b *Browser) detach(s *session) {
	if s == nil {
		return
	}
	s.detached = true
	delete(b.sessions, s.id)
	b.tabs = slices.DeleteFunc(b.tabs, func(t *Tab) bool { return t.top == s })
	for _, other := range b.sessions {
		if other.parent == s {
			b.detach(other)
		}
	}
}

func (s *session) apply(method string, e *event) {
	t := s.tab
	switch method {
	case "Page.frameStartedLoading", "Page.frameStoppedLoading":
		if e.FrameID == t.top.root {
			t.loading, t.stirred = method == "Page.frameStartedLoading", time.Now()
		}
	case "Page.frameNavigated":
		if e.Frame.ID == s.root {
			s.visit, s.crashed = s.visit+1, false
		}
		if e.Frame.ID == t.top.root {
			t.dialog, t.awaited, t.typed = nil, false, false
			clear(t.requests)
		}
	case "Page.javascriptDialogOpening":
		t.dialog = &dialog{kind: e.Type, message: e.Message, answer: e.DefaultPrompt}
		t.dialogs++
	case "Page.javascriptDialogClosed":
		t.dialog, t.stirred = nil, time.Now()
	case "Page.fileChooserOpened":
		t.fileChoosers++
	case "Network.requestWillBeSent":
		if slices.Contains([]string{"Fetch", "XHR", "Document", "Script"}, e.Type) && len(t.requests) < maxRequests {
			t.requests[e.RequestID] = time.Now()
		}
	case "Network.loadingFinished", "Network.loadingFailed":
		delete(t.requests, e.RequestID)
	case "Inspector.targetCrashed":
		s.crashed = true
		if s == t.top {
			t.dialog, t.loading = nil, false
		}
	case "Inspector.targetReloadedAfterCrash":
		s.crashed = false
	}
}

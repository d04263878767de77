package chromium

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// event has the few fields that are used of all the events that are followed.
type event struct {
	SessionID  target.SessionID `json:"sessionId"`
	TargetInfo target.Info      `json:"targetInfo"`
	FrameID    cdp.FrameID      `json:"frameId"`
	Frame      frameInfo        `json:"frame"`
	Tree       struct {
		Frame frameInfo `json:"frame"`
	} `json:"frameTree"`
	Type          string            `json:"type"`
	Message       string            `json:"message"`
	DefaultPrompt string            `json:"defaultPrompt"`
	Payload       string            `json:"payload"`
	Node          cdp.BackendNodeID `json:"backendNodeId"`
	Mode          string            `json:"mode"`
	Challenge     struct {
		Origin string `json:"origin"`
		Realm  string `json:"realm"`
		Source string `json:"source"`
	} `json:"authChallenge"`

	trafficEvent
	consoleEvent
	downloadEvent
}

type frameInfo struct {
	ID          cdp.FrameID `json:"id"`
	LoaderID    string      `json:"loaderId"`
	URL         string      `json:"url"`
	Origin      string      `json:"securityOrigin"`
	Unreachable string      `json:"unreachableUrl"`
}

// handle applies an event, and wakes whoever waits on the browser's state.
func (b *Browser) handle(msg message) {
	if msg.Method == "Fetch.requestPaused" && msg.Session == "" {
		b.answerPaused(msg)
		return
	}
	var e event
	if err := jsonv2.Unmarshal(msg.Params, &e, lenient); err != nil {
		return // It is none of those that are followed.
	}
	switch msg.Method { // These write, and so run outside the lock.
	case "Target.attachedToTarget":
		b.setUp(e.SessionID, e.TargetInfo.Type)
	case "Browser.downloadWillBegin":
		b.stopCopy(msg)
	case "Fetch.requestPaused":
		b.conn.post(msg.Session, fetch.CommandContinueRequest, fetch.ContinueRequestParams{RequestID: fetch.RequestID(e.RequestID)})
		return
	}
	b.update(func() {
		from := b.sessions[msg.Session]
		switch {
		case msg.Method == "Target.attachedToTarget":
			b.attached(from, &e)
		case msg.Method == "Target.detachedFromTarget":
			b.detach(b.sessions[e.SessionID])
			delete(b.workers, e.SessionID)
		case isSocketOpening(msg.Method) && b.workers[msg.Session] != nil:
			b.workers[msg.Session].hasSocket = true
		case strings.HasPrefix(msg.Method, "Browser.download"):
			b.applyDownload(&e.downloadEvent)
		case from != nil:
			from.apply(msg.Method, &e)
		}
	})
}

// update changes the browser's state, and wakes whoever waits on it.
func (b *Browser) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	close(b.changed)
	b.changed = make(chan struct{})
}

func isDocument(kind string) bool { return kind == "page" || kind == "iframe" }

func (b *Browser) attached(parent *session, e *event) {
	if isWorker(e.TargetInfo.Type) {
		b.addWorker(parent, e)
	}
	if !isDocument(e.TargetInfo.Type) {
		return
	}
	s := &session{Browser: b, id: e.SessionID, parent: parent, root: cdp.FrameID(e.TargetInfo.TargetID)}
	b.sessions[s.id] = s
	if parent != nil {
		s.tab = parent.tab
		return
	}
	s.tab = &Tab{top: s, id: e.TargetInfo.TargetID, awaited: !isBlank(e.TargetInfo.URL), loadBegan: time.Now()}
	if e.TargetInfo.Subtype == "" { // A page that is loaded ahead of need has one.
		b.tabs = append(b.tabs, s.tab)
	}
}

func isBlank(url string) bool { return url == "" || url == "about:blank" }

// setUp prepares a target that waits for it, and lets it run.
func (b *Browser) setUp(id target.SessionID, kind string) {
	defer b.conn.post(id, runtime.CommandRunIfWaitingForDebugger, cdp.Empty{})
	if isWorker(kind) {
		b.watchWorker(id)
	}
	if !isDocument(kind) {
		return
	}
	b.conn.post(id, page.CommandEnable, page.EnableParams{})
	b.conn.post(id, runtime.CommandEnable, cdp.Empty{})
	b.conn.post(id, runtime.CommandAddBinding, runtime.AddBindingParams{Name: "deskhandTell"})
	b.conn.post(id, page.CommandAddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: "(" + followScript + ")()", RunImmediately: new(true), // The first tab does not wait.
	})
	b.conn.post(id, network.CommandEnable, network.EnableParams{
		MaxTotalBufferSize: new(int64(keptBodies)), MaxResourceBufferSize: new(int64(keptBody)), MaxPostDataSize: new(int64(1)),
	})
	// A request tells of a demand to sign in only if it has been paused first.
	b.conn.post(id, fetch.CommandEnable, fetch.EnableParams{HandleAuthRequests: new(true), Patterns: []*fetch.RequestPattern{
		{URLPattern: "http*", ResourceType: network.ResourceTypeDocument},
		{URLPattern: "http*", ResourceType: network.ResourceTypeXHR},
		{URLPattern: "http*", ResourceType: network.ResourceTypeFetch},
	}})
	b.attachTo(id, nil) // A worker that a filter left out would wait for good.
	b.conn.postInOrder(id, page.CommandGetFrameTree, cdp.Empty{})
}

// detach ends a session, and those of its frames, for which no event comes.
func (b *Browser) detach(s *session) {
	if s == nil {
		return
	}
	s.detached = true
	delete(b.sessions, s.id)
	maps.DeleteFunc(b.workers, func(_ target.SessionID, w *worker) bool { return w.tab != nil && w.tab.top == s })
	b.tabs = slices.DeleteFunc(b.tabs, func(t *Tab) bool { return t.top == s })
	for _, other := range b.sessions {
		if other.parent == s {
			b.detach(other)
		}
	}
}

func (s *session) apply(method string, e *event) {
	t := s.tab
	switch domain, _, _ := strings.Cut(method, "."); {
	case domain == "Network":
		s.applyTraffic(method, e)
	case method == "Runtime.consoleAPICalled" || method == "Runtime.exceptionThrown":
		t.applyConsole(e)
	case method == "Runtime.bindingCalled":
		t.told(e.Payload)
	case method == "Fetch.authRequired":
		s.demandSignIn(e)
	case domain == "Page":
		s.applyPage(method, e)
	case method == "Inspector.targetCrashed":
		s.crashed = true
		if s == t.top {
			t.dialog, t.challenges, t.loading, t.navigation = nil, nil, false, nil
		}
	case method == "Inspector.targetReloadedAfterCrash":
		s.crashed = false
	}
}

func (s *session) applyPage(method string, e *event) {
	t := s.tab
	isTop := e.FrameID == t.top.root || e.Frame.ID == t.top.root
	if method == "Page.frameNavigated" && e.Frame.ID == s.root {
		s.visit, s.crashed, s.oversized = s.visit+1, false, false
	}
	switch {
	case method == "Page.javascriptDialogOpening":
		t.open(t.scriptDialog(e))
	case method == "Page.javascriptDialogClosed":
		t.dialog = t.signIn()
	case method == page.CommandGetFrameTree && s == t.top:
		t.catchUp(e.Tree.Frame)
	case method == "Page.fileChooserOpened":
		t.ask(s.fileChooser(e))
	case method == "Page.windowOpen":
		t.opened = time.Now()
	case !isTop:
	case method == "Page.frameRequestedNavigation":
		t.requested = time.Now()
	case method == "Page.frameStartedLoading":
		t.loading, t.loadBegan, t.requested = true, time.Now(), time.Time{}
	case method == "Page.frameStoppedLoading":
		t.loading, t.navigation, t.moves = false, nil, t.moves+1
		if t.shown != nil { // Its own end is not told if its page came before the events were turned on.
			t.shown.ended = true
		}
	case method == "Page.navigatedWithinDocument":
		t.moves++
	case method == "Page.frameNavigated":
		t.arrive(e.Frame)
		t.navigation, t.dialog, t.questions, t.challenges = nil, nil, nil, nil
		t.loadBegan, t.moves = time.Now(), t.moves+1
		t.hasSocket = false
		t.abandonRequests()
	}
}

// catchUp takes the page that a tab showed when its events were turned on. A browser's first tab does not wait for that.
func (t *Tab) catchUp(shown frameInfo) {
	if t.isSetUp = true; t.top.visit == 0 && !isBlank(shown.URL) && shown.URL != ":" { // The second is that of a frame which has had no page.
		if t.arrive(shown); t.navigation == t.shown {
			t.navigation = nil
		}
	}
}

// arrive notes the page that the tab shows. Its request may have been made before the tab's events were turned on.
func (t *Tab) arrive(shown frameInfo) {
	t.shown, t.awaited, t.origin = t.findRequest(shown.LoaderID), false, shown.Origin
	if t.shown == nil && shown.Unreachable != "" {
		t.shown = &request{method: http.MethodGet, url: clip(withoutCredentials(shown.Unreachable)), failure: "the browser shows why", ended: true}
	}
}

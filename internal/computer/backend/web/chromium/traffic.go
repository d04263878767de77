package chromium

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// What a tab remembers of its requests and its console.
const (
	mostEntries  = 200
	longestEntry = 1000 // characters
	// The browser keeps so many bytes of the answers, of which only a failed one is ever asked for.
	keptBodies, keptBody = 4 << 20, 256 << 10
)

type trafficEvent struct {
	RequestID string `json:"requestId"`
	LoaderID  string `json:"loaderId"`
	Request   struct {
		URL    string `json:"url"`
		Method string `json:"method"`
	} `json:"request"`
	Response struct {
		Status int `json:"status"`
	} `json:"response"`
	Redirect struct {
		Status int `json:"status"`
	} `json:"redirectResponse"`
	ErrorText string `json:"errorText"`
	Canceled  bool   `json:"canceled"`
}

type request struct {
	session               *session
	id, kind, method, url string // The url has no credentials.
	began                 time.Time
	status                int
	failure               string
	ended                 bool
}

func (r *request) isPost() bool { return r != nil && r.method == http.MethodPost }

func (r *request) failed() bool {
	return r != nil && (r.failure != "" || r.status >= http.StatusBadRequest)
}

// carriesData reports whether the page asked for it itself, as it does not for a picture or a font.
func (r *request) carriesData() bool {
	return slices.Contains([]string{"Document", "Fetch", "XHR"}, r.kind)
}

func (r *request) String() string { return fmt.Sprintf("%s %.200q", r.method, r.url) }

func (r *request) outcome() string {
	switch {
	case r.status != 0 && (r.failure == "" || r.status >= http.StatusBadRequest):
		return strings.TrimSpace(fmt.Sprint(r.status, " ", http.StatusText(r.status)))
	case r.ended:
		return cmp.Or(r.failure, "given up")
	}
	return "no answer yet"
}

func (t *Tab) findRequest(id string) *request {
	for _, r := range slices.Backward(t.requests) {
		if r.id == id {
			return r
		}
	}
	return nil
}

// abandonRequests ends those of a document that has been left, for which no event comes.
func (t *Tab) abandonRequests() {
	for _, r := range t.requests {
		r.ended = r.ended || r != t.shown
	}
}

func (s *session) applyTraffic(method string, e *event) {
	t := s.tab
	r := t.findRequest(e.RequestID)
	switch {
	case method == "Network.requestWillBeSent" && e.Type == "Script" && e.LoaderID == "":
		// It is a worker's own script, whose end is told only to the worker.
	case method == "Network.requestWillBeSent" && !strings.HasPrefix(e.Request.URL, "data:"):
		if r != nil {
			r.status, r.ended = e.Redirect.Status, true
		}
		r = &request{session: s, id: e.RequestID, kind: e.Type, method: clip(e.Request.Method), url: clip(withoutCredentials(e.Request.URL)), began: time.Now()}
		if len(t.requests) == mostEntries { // Pictures and scripts make room first.
			oldest := max(0, slices.IndexFunc(t.requests, func(old *request) bool { return !old.carriesData() && !old.failed() }))
			t.requests = slices.Delete(t.requests, oldest, oldest+1)
		}
		t.requests = append(t.requests, r)
		if e.Type == "Document" && e.FrameID == t.top.root {
			t.navigation, t.dialog, t.challenges = r, nil, nil
		}
	case isSocketOpening(method):
		t.hasSocket = true
	case r == nil:
	case method == "Network.responseReceived":
		r.status = e.Response.Status
		t.noteFailure(r)
	case method == "Network.loadingFinished":
		r.ended = true
	case method == "Network.loadingFailed":
		if r.ended = true; r == t.navigation && e.Canceled {
			t.navigation = nil
		}
		if !e.Canceled && !r.failed() {
			r.failure = clip(e.ErrorText)
			t.noteFailure(r)
		}
	}
}

func (t *Tab) noteFailure(r *request) {
	if r.failed() && r.carriesData() && r != t.navigation { // A capture tells of the page's own.
		t.failedRequests.add(fmt.Sprintf("%v: %s", r, r.outcome()))
	}
}

const secretName = `[\w.-]*(?:pass(?:word|wd|code|phrase)?|pwd|secret|token|key|auth\w*|session\w*|sid|signature|sig|credentials?|cookie|jwt|otp|csrf\w*|xsrf)`

var credentials = []*regexp.Regexp{
	regexp.MustCompile(`(//)[^/@\s]+(@)`),
	regexp.MustCompile(`(?i)([?&#;](?:code|pin|` + secretName + `)=)[^&#\s"]+()`),
	regexp.MustCompile(`(?i)("` + secretName + `"\s*:\s*")(?:[^"\\]|\\.)+(")`),
	regexp.MustCompile(`(\b(?:Bearer|Basic) )[\w.~+/=-]{12,}()`),
}

// withoutCredentials masks what is named as a secret in an address, a message or a body.
func withoutCredentials(text string) string {
	text, _ = surface.FirstRunes(text, 2*longestEntry)
	for _, credential := range credentials {
		text = credential.ReplaceAllString(text, "$1•••$2")
	}
	return text
}

// clip copies the start of a text that a page has sent, so that the rest need not be kept.
func clip(text string) string {
	head, cut := surface.FirstRunes(text, longestEntry)
	if cut {
		return head + "…"
	}
	return text
}

// Requests lists the tab's latest requests for documents and data, and any that failed, with the bodies of those.
func (t *Tab) Requests(ctx context.Context) string {
	var kept []request
	t.top.mu.Lock()
	for _, r := range t.requests {
		if r.carriesData() || r.failed() {
			kept = append(kept, *r)
		}
	}
	t.top.mu.Unlock()
	var b strings.Builder
	for _, r := range kept {
		fmt.Fprintf(&b, "%s %s: %s\n", r.method, r.url, r.outcome())
		if r.status < http.StatusBadRequest {
			continue
		}
		if body := r.body(ctx); body != "" {
			fmt.Fprintf(&b, "\t%s\n", clip(tidy(withoutCredentials(body))))
		}
	}
	return b.String()
}

type body struct {
	Text     string `json:"body"`
	IsBinary bool   `json:"base64Encoded"`
}

var getBody = cdp.Command[network.GetResponseBodyParams, body]{Method: network.CommandGetResponseBody}

// body is "" once the browser has dropped it, and for one that is no text.
func (r *request) body(ctx context.Context) string {
	answer, _ := call(ctx, r.session, getBody, network.GetResponseBodyParams{RequestID: network.RequestID(r.id)})
	if answer.IsBinary {
		return ""
	}
	return answer.Text
}

type consoleEvent struct {
	Arguments []remoteValue `json:"args"`
	Details   *struct {
		Text      string      `json:"text"`
		Exception remoteValue `json:"exception"`
	} `json:"exceptionDetails"`
}

type remoteValue struct {
	Value       jsonv2.Value `json:"value"`
	Description string       `json:"description"`
	Preview     struct {
		Properties []struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		} `json:"properties"`
	} `json:"preview"`
}

func (v remoteValue) String() string {
	var text string
	if jsonv2.Unmarshal(v.Value, &text, lenient) == nil && text != "" {
		return text
	}
	if v.Description != "Object" {
		return cmp.Or(v.Description, string(v.Value))
	}
	var members []string
	for _, p := range v.Preview.Properties {
		members = append(members, fmt.Sprintf("%q: %q", p.Name, p.Value))
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (t *Tab) applyConsole(e *event) {
	level, values := e.Type, e.Arguments
	if e.Details != nil {
		level, values = "uncaught", []remoteValue{e.Details.Exception}
	}
	var words []string
	for _, v := range values {
		words = append(words, withoutCredentials(v.String()))
	}
	text := clip(strings.Join(words, " "))
	if e.Details != nil {
		text = cmp.Or(text, clip(e.Details.Text))
		first, _, _ := strings.Cut(text, "\n")
		t.uncaught.add(fmt.Sprintf("%.200q", first))
	}
	t.console = append(t.console[max(0, len(t.console)+1-mostEntries):], level+": "+text)
}

// Console returns the latest of what the tab's pages have logged or thrown.
func (t *Tab) Console() string {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	return strings.Join(t.console, "\n")
}

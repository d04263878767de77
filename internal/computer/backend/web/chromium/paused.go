package chromium

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/fetch"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file reads a paused request: whether it writes, and what it would send.

const (
	mostFields  = 200
	mask        = "•••"
	fileContent = "the content of a file or a stream"
	// methodField is how a form asks many servers for DELETE or PUT.
	methodField = "_method"
)

var (
	secretField = regexp.MustCompile(`(?i)(^|\W)(pin|cv[cv]|` + secretName + `)[\d\]]*$|passw`)
	// A GraphQL document that does not have the word cannot hold a mutation.
	graphQLQuery    = regexp.MustCompile(`^(\s|#.*\n)*(\{\s*[A-Za-z_.#]|(query|fragment)\b[^{]*\{)`)
	graphQLMutation = regexp.MustCompile(`\bmutation\b`)
)

type pausedRequest struct {
	ID      fetch.RequestID `json:"requestId"`
	Kind    string          `json:"resourceType"`
	Request struct {
		URL     string            `json:"url"`
		Method  string            `json:"method"`
		Headers map[string]string `json:"headers"`
		HasBody bool              `json:"hasPostData"`
		// A part that is a file or a stream has no bytes.
		Parts []struct {
			Bytes []byte `json:"bytes"`
		} `json:"postDataEntries"`
	} `json:"request"`
}

func (p *pausedRequest) header(name string) string {
	for given, value := range p.Request.Headers {
		if strings.EqualFold(given, name) {
			return value
		}
	}
	return ""
}

// method includes the one that the server is told to take it for.
func (p *pausedRequest) method() string {
	if meant := cmp.Or(p.header("X-HTTP-Method-Override"), p.header("X-HTTP-Method"), p.header("X-Method-Override")); meant != "" {
		return p.Request.Method + " as " + meant
	}
	return p.Request.Method
}

func (p *pausedRequest) body() (content []byte, whole bool) {
	whole = !p.Request.HasBody || len(p.Request.Parts) > 0
	for _, part := range p.Request.Parts {
		content, whole = append(content, part.Bytes...), whole && len(part.Bytes) > 0
	}
	return content, whole
}

func (p *pausedRequest) onlyReads() bool {
	switch p.method() {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		return true
	case http.MethodPost:
		content, whole := p.body()
		return whole && isGraphQLQuery(content) && !strings.Contains(p.Request.URL, "query=")
	default:
		return false
	}
}

// isGraphQLQuery reports whether a body is one query or a batch of them, and nothing else.
func isGraphQLQuery(body []byte) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	var batch []map[string]any
	if jsonv2.Unmarshal(body, &batch) != nil || len(batch) == 0 {
		return false
	}
	return !slices.ContainsFunc(batch, func(operation map[string]any) bool {
		document, _ := operation["query"].(string)
		for _, known := range []string{"query", "variables", "operationName", "extensions"} {
			delete(operation, known)
		}
		return len(operation) > 0 || !graphQLQuery.MatchString(document) || graphQLMutation.MatchString(document)
	})
}

// describe masks what is named as a secret, and the concealed texts.
func (p *pausedRequest) describe(app string, concealed []string) *surface.Request {
	if p.Request.URL == "" {
		return &surface.Request{App: app, Route: "a request", PageRequest: m.PageRequest{Method: "POST", URL: "an unknown address", Omitted: "a body too large to show"}}
	}
	list := fieldList{concealed: concealed}
	content, whole := p.body()
	if list.addBody(content, p.header("Content-Type")); !whole {
		list.omit(fileContent)
	}
	r := list.request(p.method(), p.Request.URL)
	r.App, r.From = app, cmp.Or(surface.OriginOf(p.header("Origin")), surface.OriginOf(p.header("Referer")))
	r.IsBeacon = p.Kind == "Ping" || p.Kind == "CSPViolationReport"
	return r
}

// A fieldList gathers a body's fields, as an approver may see them.
type fieldList struct {
	concealed []string
	fields    []m.Field
	surplus   int      // fields beyond mostFields
	omitted   []string // what else is not shown
	digest    uint64   // of the fields as they are
	meant     string   // the method that a field tells the server to take the request for
}

// request returns the one that has the list for its body.
func (l *fieldList) request(method, address string) *surface.Request {
	if l.surplus > 0 {
		l.omit(fmt.Sprintf("%d more fields", l.surplus))
	}
	r := &surface.Request{Site: surface.OriginOf(address)}
	r.Method, r.Fields, r.Omitted = clip(method), l.fields, strings.Join(l.omitted, " and ")
	r.Digest = surface.KeyOf([3]string{method, address, r.Omitted}) ^ l.digest
	path, query, hasQuery := strings.Cut(address, "?")
	if r.URL = path; hasQuery {
		r.URL += "?" + l.conceal(query)
	}
	r.URL = clip(withoutCredentials(r.URL))
	if u, err := url.Parse(address); err == nil {
		path, l.meant = cmp.Or(u.EscapedPath(), "/"), cmp.Or(l.meant, u.Query().Get(methodField))
	}
	if l.meant != "" {
		method += " as " + strings.ToUpper(l.meant)
	}
	r.Route = clip(withoutCredentials(method + " " + path))
	return r
}

func (l *fieldList) omit(what string) {
	if !slices.Contains(l.omitted, what) {
		l.omitted = append(l.omitted, what)
	}
}

func (l *fieldList) conceal(text string) string {
	for _, secret := range l.concealed {
		for _, spelling := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret)} {
			text = strings.ReplaceAll(text, spelling, mask)
		}
	}
	return text
}

func (l *fieldList) add(name, value string) {
	value = strings.ReplaceAll(value, "\r\n", "\n") // A form's line ends change as it is sent.
	l.digest = surface.KeyOf([3]any{l.digest, name, value})
	if name == methodField {
		l.meant = value
	}
	switch {
	case len(l.fields) == mostFields:
		l.surplus++
		return
	case value != "" && secretField.MatchString(name):
		value = mask
	case !utf8.ValidString(value):
		value = fmt.Sprintf("(%d bytes)", len(value))
	}
	l.fields = append(l.fields, m.Field{Name: clip(l.conceal(name)), Value: clip(withoutCredentials(l.conceal(value)))})
}

func (l *fieldList) addFile(name, file string) {
	l.add(name, "the file "+file)
	l.omit(fileContent)
}

func (l *fieldList) addBody(content []byte, contentType string) {
	var document any
	switch kind, params, _ := mime.ParseMediaType(contentType); {
	case len(content) == 0:
	case jsonv2.Unmarshal(content, &document, lenient) == nil: // Pages often send JSON under another type.
		l.addJSON("", jsonv2.Value(content))
	case kind == "application/x-www-form-urlencoded":
		for pair := range strings.SplitSeq(string(content), "&") {
			name, value, _ := strings.Cut(pair, "=")
			l.add(unescape(name), unescape(value))
		}
	case kind == "multipart/form-data":
		l.addParts(multipart.NewReader(bytes.NewReader(content), params["boundary"]))
	default:
		l.add("", string(content))
	}
}

func unescape(text string) string {
	plain, _ := url.QueryUnescape(text)
	return cmp.Or(plain, text)
}

// addJSON names a value by its path. It keeps a number's own digits, which a float would round.
func (l *fieldList) addJSON(path string, value jsonv2.Value) {
	const deepest = 8
	var object map[string]jsonv2.Value
	var items []jsonv2.Value
	var text string
	switch mayDescend := strings.Count(path, ".") < deepest; {
	case mayDescend && jsonv2.Unmarshal(value, &object, lenient) == nil && len(object) > 0:
		for _, name := range slices.Sorted(maps.Keys(object)) {
			l.addJSON(strings.TrimPrefix(path+"."+name, "."), object[name])
		}
	case mayDescend && !secretField.MatchString(path) && jsonv2.Unmarshal(value, &items, lenient) == nil && len(items) > 0:
		for i, item := range items {
			l.addJSON(strings.TrimPrefix(path+"."+strconv.Itoa(i), "."), item)
		}
	case jsonv2.Unmarshal(value, &text, lenient) == nil:
		l.add(path, text)
	default:
		l.add(path, string(value))
	}
}

func (l *fieldList) addParts(parts *multipart.Reader) {
	for {
		part, err := parts.NextPart()
		if err != nil {
			if err != io.EOF { // A body that is cut short gives a wrapped EOF.
				l.omit("more that cannot be read")
			}
			return
		}
		if name := part.FileName(); name != "" {
			l.addFile(part.FormName(), name)
			continue
		}
		value, _ := io.ReadAll(part) // The next part tells of a failure.
		l.add(part.FormName(), string(value))
	}
}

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
)

// This file reads a paused request: whether it writes, and what it would send.

const (
	mostFields = 200
	mask       = "•••"
)

var (
	secretField = regexp.MustCompile(`(?i)(^|\W)(pin|cv[cv]|` + secretName + `)[\d\]]*$|passw`)
	// A GraphQL document that does not have the word cannot hold a mutation.
	graphQLQuery    = regexp.MustCompile(`^(\s|#.*\n)*(\{\s*[A-Za-z_.#]|(query|fragment)\b[^{]*\{)`)
	graphQLMutation = regexp.MustCompile(`\bmutation\b`)
)

type pausedRequest struct {
	ID      fetch.RequestID `json:"requestId"`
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

func (p *pausedRequest) body() (content []byte, whole bool) {
	whole = !p.Request.HasBody || len(p.Request.Parts) > 0
	for _, part := range p.Request.Parts {
		content, whole = append(content, part.Bytes...), whole && len(part.Bytes) > 0
	}
	return content, whole
}

func (p *pausedRequest) onlyReads() bool {
	switch p.Request.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		return p.header("X-HTTP-Method-Override") == ""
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
		return &surface.Request{App: app, Method: "POST", URL: "an unknown address", Fields: []string{"(too large to show)"}}
	}
	list := fieldList{concealed: concealed}
	content, whole := p.body()
	list.addBody(content, p.header("Content-Type"))
	if list.omitted > 0 {
		list.fields = append(list.fields, fmt.Sprintf("(and %d more fields)", list.omitted))
	}
	if !whole {
		list.fields = append(list.fields, "(and the content of a file or a stream)")
	}
	site := surface.OriginOf(p.Request.URL)
	address, query, hasQuery := strings.Cut(p.Request.URL, "?")
	if hasQuery {
		address += "?" + list.conceal(query)
	}
	return &surface.Request{
		App: app, Method: clip(p.Request.Method), URL: clip(withoutCredentials(address)), Fields: list.fields,
		Site: site, From: cmp.Or(surface.OriginOf(p.header("Origin")), surface.OriginOf(p.header("Referer"))),
	}
}

type fieldList struct {
	concealed []string
	fields    []string
	omitted   int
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
	switch {
	case len(l.fields) == mostFields:
		l.omitted++
		return
	case value != "" && secretField.MatchString(name):
		value = mask
	case !utf8.ValidString(value):
		value = fmt.Sprintf("(%d bytes)", len(value))
	}
	field := strconv.Quote(clip(withoutCredentials(l.conceal(value))))
	if name != "" {
		field = clip(l.conceal(name)) + "=" + field
	}
	l.fields = append(l.fields, field)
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
				l.fields = append(l.fields, "(and more that cannot be read)")
			}
			return
		}
		if name := part.FileName(); name != "" {
			l.add(part.FormName(), "the file "+name)
			continue
		}
		value, _ := io.ReadAll(part) // The next part tells of a failure.
		l.add(part.FormName(), string(value))
	}
}

package computer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Each level is scanned once for every level above it.
const maxRawDepth = 16

var toolName = regexp.MustCompile(`^[\w.-]{1,128}$`)

// IsLifecycle reports whether a tool starts or ends the driver's session.
func IsLifecycle(tool string) bool { return tool == "start_session" || tool == "end_session" }

// RawKind names a raw call in results and events, where arbitrary text has no place.
func RawKind(tool string) m.Kind {
	if !toolName.MatchString(tool) {
		return "invalid"
	}
	return m.Kind(tool)
}

// rawCall is a call of one of the driver's own tools.
type rawCall struct {
	tool string
	// args has one value a name, and is what gets sent. A repeated name cannot
	// show one value to the checks and another to the driver.
	args      map[string]jsonscan.Value
	texts     []string // every string in args
	unmatched bool     // no action does what this tool does
}

// Raw calls a driver tool by name. It is gated by what the tool does, and a
// tool that is not known to be a read counts as an input.
func (t *Tool) Raw(ctx context.Context, call *m.RawCall) m.Result {
	res, err := t.performRaw(ctx, call)
	kind := RawKind(call.Tool)
	if err != nil {
		res = Failed(kind, err)
	}
	res.Action = kind
	return res
}

func (t *Tool) performRaw(ctx context.Context, call *m.RawCall) (m.Result, error) {
	raw, err := parseRaw(call)
	if err != nil {
		return m.Result{}, err
	}
	if raw.onlyReads() {
		if err := t.checkRead(ctx, raw); err != nil {
			return m.Result{}, err
		}
		return observe(t, func(t *Tool) (m.Result, error) { return t.rawRead(ctx, raw) })
	}
	plan, err := raw.asAction(t.View.capture)
	if err != nil {
		return m.Result{}, err
	}
	plan.IdempotencyKey = call.IdempotencyKey
	if raw.tool == "get_window_state" {
		defer t.View.RetireCapture()
	}
	c := &change{Plan: &plan, raw: raw, row: raw.row(&plan), build: t.rawRequest, finish: t.checkArrival}
	if plan.Kind == m.Type && plan.Delivery == m.Foreground && plan.Text != "" { // The driver would type on into whatever has the focus.
		c.send = t.sendText
	}
	return t.change(ctx, c)
}

// onlyReads goes by the arguments too, since some tools both read and act.
func (r *rawCall) onlyReads() bool {
	switch does := r.args["action"].Text(); {
	case r.has("screenshot_out_file"), r.args["prompt"].True():
		return false
	case r.tool == "page":
		return does == "get_text" || does == "query_dom"
	case r.tool == "browser_dialog":
		return does == "inspect"
	default:
		return action.IsRead(r.tool)
	}
}

// checkRead applies the deny rules to a read that they can name. One that looks
// into a browser could find the approval page's token.
func (t *Tool) checkRead(ctx context.Context, raw *rawCall) error {
	if key := approval.ToolKey(raw.tool); !action.IsFreeRead(raw.tool) && denies(key, t.Deny...) {
		return t.refuseKey(ctx, key, RawKind(raw.tool))
	}
	if t.PageIsLive && (raw.tool == "page" || strings.Contains(raw.tool, "browser")) {
		return t.checkPageIsClosed(ctx)
	}
	return nil
}

func parseRaw(call *m.RawCall) (*rawCall, error) {
	if !toolName.MatchString(call.Tool) || call.Tool != strings.ToLower(call.Tool) {
		return nil, notSent(m.CodeInvalidAction, "%.64q is not a tool's name; give it exactly, in lower case", call.Tool)
	}
	raw := &rawCall{tool: call.Tool, args: map[string]jsonscan.Value{}}
	if arguments := bytes.TrimSpace(call.Arguments); len(arguments) > 0 && string(arguments) != "null" {
		object, err := action.Object(bytes.Clone(arguments))
		if err != nil {
			return nil, err
		}
		if nestsDeeperThan(maxRawDepth, object) {
			return nil, notSent(m.CodeInvalidAction, "the arguments are nested more than %d deep", maxRawDepth)
		}
		for name, v := range object.Members() {
			raw.args[string(name)] = v
			raw.texts = appendTexts(raw.texts, v)
		}
	}
	maps.DeleteFunc(raw.args, func(_ string, v jsonscan.Value) bool { return v.Kind() == jsonscan.Null })
	return raw, action.CheckKey(call.IdempotencyKey)
}

func nestsDeeperThan(limit int, v jsonscan.Value) bool {
	if limit < 0 {
		return true
	}
	for _, member := range v.Members() {
		if nestsDeeperThan(limit-1, member) {
			return true
		}
	}
	for item := range v.Elements() {
		if nestsDeeperThan(limit-1, item) {
			return true
		}
	}
	return false
}

// walk visits v and all that it holds. The items of a list have no name.
func walk(name string, v jsonscan.Value, visit func(name string, v jsonscan.Value)) {
	visit(name, v)
	for key, member := range v.Members() {
		walk(string(key), member, visit)
	}
	for item := range v.Elements() {
		walk("", item, visit)
	}
}

func appendTexts(texts []string, v jsonscan.Value) []string {
	walk("", v, func(_ string, v jsonscan.Value) {
		if v.Kind() == jsonscan.String {
			texts = append(texts, v.Text())
		}
	})
	return texts
}

func (r *rawCall) has(name string) bool { return r.args[name] != nil }

func (r *rawCall) write(a *Args) {
	for _, name := range slices.Sorted(maps.Keys(r.args)) {
		a.Raw(name, r.args[name])
	}
}

func (r *rawCall) canonical() []byte {
	data, _ := Request{Tool: r.tool, Args: r.write}.Encode(nil, "") // Without a catalog nothing can be missing.
	return append([]byte(r.tool+" "), data...)
}

// summary leaves out typed text, which the request shows apart, and may mask.
func (r *rawCall) summary() string {
	shown := rawCall{tool: r.tool, args: maps.Clone(r.args)}
	if r.tool == "type_text" || r.tool == "set_value" {
		delete(shown.args, "text")
		delete(shown.args, "value")
	}
	return string(shown.canonical())
}

func (t *Tool) rawRequest(_ context.Context, c *change, _ *driverio.Catalog) (Request, error) {
	if c.raw.tool == "click" && c.Element != nil && (c.Button != "left" || c.Kind != m.Click) && clickOnlyActivates(t.OS) {
		return Request{}, notSent(m.CodeUnsupported, "this driver would make that a plain click on the element; use right_click, double_click, or x and y")
	}
	c.spot = spot{c.Element, c.Coordinate}
	if c.Kind == m.Type && c.Delivery == m.Foreground {
		return t.pinned(c, c.raw), checkText(c.Text)
	}
	return t.pinned(c, c.raw), nil
}

// withText returns a type_text for another text, and aimed as before or at the focus.
func (r *rawCall) withText(text string, aimed bool) *rawCall {
	piece := &rawCall{tool: r.tool, args: maps.Clone(r.args)}
	piece.args["text"] = gjson.AppendJSONString(nil, text)
	if !aimed {
		for _, name := range []string{"element_token", "element_index", "snapshot_id", "x", "y"} {
			delete(piece.args, name)
		}
	}
	return piece
}

// pinned adds the target's ids, so that a pid alone cannot reach another window of its process.
func (t *Tool) pinned(c *change, raw *rawCall) Request {
	target := t.View.target
	return Request{Tool: raw.tool, Mutates: true, Binding: c.binding(), Args: func(a *Args) {
		raw.write(a)
		if c.binding() == Unbound {
			return
		}
		pin := func(name string, id int64) {
			if !raw.has(name) && (!raw.unmatched || a.Accepts(name)) {
				a.Int(name, id)
			}
		}
		pin("pid", int64(target.PID))
		pin("window_id", target.WindowID)
	}}
}

// rawRead counts a raw get_window_state as a capture, so that raw input can follow it.
func (t *Tool) rawRead(ctx context.Context, raw *rawCall) (m.Result, error) {
	captures := raw.tool == "get_window_state"
	if captures {
		t.forget()
	}
	if raw.tool == "get_desktop_state" { // It can change the scale of the driver's pixels.
		t.View.screen = nil
	}
	reply, err := t.Host.Call(ctx, Request{Tool: raw.tool, Reads: true, Args: func(a *Args) {
		raw.write(a)
		if !raw.has("full_output") && !raw.has("tree_format") && !raw.has("since") {
			askForElements(a)
		}
	}})
	if err != nil {
		return m.Result{}, err
	}
	if r := readReport(raw.tool, reply); r.failed { // The browser tools refuse without isError.
		res := Failed(RawKind(raw.tool), refused(cmp.Or(r.code, m.CodeDriverError), "%s", clip(reply.Text())))
		res.Meta, res.Verdict = reply.Structured, m.Verdict{}
		return res, nil
	}
	res := m.Result{OK: true, Outcome: m.Delivered, Message: clip(reply.Text())}
	attach(&res, reply)
	t.hideStrangers(raw.tool, &res)
	if !captures {
		return res, nil
	}
	st := decodeState(reply, 0)
	seen := window{Window: m.Window{PID: int(number(raw.args["pid"])), WindowID: number(raw.args["window_id"])}}
	if seen.PID <= 0 || seen.WindowID <= 0 || st.image == nil && len(st.nodes) == 0 {
		return res, nil
	}
	return res, t.adopt(ctx, target{window: seen}, st, func(c *capture, _ *target) error {
		c.space.shown = cmp.Or(c.space.driver, c.space.shown) // A raw caller has the driver's own pixels.
		t.Host.Keep(st.image)
		t.View.touched = false
		return nil
	})
}

// attach passes the driver's own reply on.
func attach(res *m.Result, reply driverio.Reply) {
	res.Meta = reply.Structured
	if res.Outcome == m.Unknown && res.Meta != nil {
		res.Meta = appendWithoutAdvice(nil, reply.Structured)
	}
	res.Image, _ = picture.Measure(reply.ImageMIME, reply.ImageBase64) // Most replies have none.
}

// adviceFields are where the driver says what to send next.
var adviceFields = []string{"escalation", "suggestion", "hint", "next_action", "retryable"}

// appendWithoutAdvice copies a reply, but for its advice to send the input again.
func appendWithoutAdvice(out []byte, v jsonscan.Value) []byte {
	var parts [][]byte
	switch v.Kind() {
	case jsonscan.String:
		return gjson.AppendJSONString(out, retryAdvice.ReplaceAllString(v.Text(), ""))
	case jsonscan.Array:
		for item := range v.Elements() {
			parts = append(parts, appendWithoutAdvice(nil, item))
		}
		return fmt.Appendf(out, "[%s]", bytes.Join(parts, []byte(",")))
	case jsonscan.Object:
		for name, member := range v.Members() {
			if !slices.Contains(adviceFields, string(name)) {
				parts = append(parts, appendWithoutAdvice(append(gjson.AppendJSONString(nil, string(name)), ':'), member))
			}
		}
		return fmt.Appendf(out, "{%s}", bytes.Join(parts, []byte(",")))
	default:
		return append(out, v...)
	}
}

// Package native lets a model work the screen through its vendor's own computer
// tool, on which it was trained. It imports no vendor's SDK: definitions, calls
// and results are JSON in the vendor's shape.
//
//	tool, err := native.New(session, native.Anthropic)
//	definition, err := tool.Definition(ctx) // goes into the request's tools
//	reply, err := tool.Do(ctx, response)    // reply.Items go into the next request
//
// Every call becomes actions of the Session, so each passes the approval gate and
// is journaled. The call's id is their idempotency key: a turn that is replayed
// after a crash sends nothing twice.
package native

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand"
	m "github.com/deskhand-engine/deskhand/messages"
)

// A Dialect is one version of one vendor's tool.
type Dialect string

// The dialects. A Tool reads the calls of all its vendor's versions, and answers
// each in its own shape. The version decides the definition and the image's size.
const (
	Anthropic          Dialect = "anthropic" // computer_toolset_20260801
	Anthropic20251124  Dialect = "anthropic-20251124"
	Anthropic20250124  Dialect = "anthropic-20250124"
	Anthropic20241022  Dialect = "anthropic-20241022"
	OpenAI             Dialect = "openai" // computer, in the Responses API
	OpenAIPreview      Dialect = "openai-preview"
	Gemini             Dialect = "gemini" // the desktop environment, in generateContent
	GeminiInteractions Dialect = "gemini-interactions"
)

// A dialect reads and writes one vendor's JSON.
type dialect struct {
	define func(desktop) object
	// read reports false for an item that is not a call of the computer tool. alone
	// says that the item was given by itself, and so cannot be meant for another tool.
	read func(item gjson.Result, alone bool) (call, bool)
	beta string
	// maxPixels bounds a screenshot's area, if the engine's own bound is too wide.
	maxPixels int
}

type object = map[string]any

var dialects = map[Dialect]dialect{
	Anthropic:          {define: defineToolset, read: readAnthropic},
	Anthropic20251124:  olderAnthropic("computer_20251124", "computer-use-2025-11-24", object{"enable_zoom": true}),
	Anthropic20250124:  olderAnthropic("computer_20250124", "computer-use-2025-01-24", nil),
	Anthropic20241022:  olderAnthropic("computer_20241022", "computer-use-2024-10-22", nil),
	OpenAI:             {define: defineOpenAI, read: readOpenAI},
	OpenAIPreview:      {define: defineOpenAIPreview, read: readOpenAI},
	Gemini:             {define: defineGemini, read: readGemini},
	GeminiInteractions: {define: defineGeminiInteractions, read: readGemini},
}

// Dialects lists every dialect, in alphabetical order.
func Dialects() []Dialect { return slices.Sorted(maps.Keys(dialects)) }

// Beta returns the anthropic-beta header that the dialect needs, or "".
func (d Dialect) Beta() string { return dialects[d].beta }

var (
	// ErrUnknownDialect is matched by the error of New.
	ErrUnknownDialect = errors.New("unknown dialect")
	// ErrNotJSON is the error of Do for a turn that cannot be read.
	ErrNotJSON = errors.New("the turn is not a JSON object or array")
)

// Tool is one vendor's computer tool on one session. It is safe for concurrent
// use; turns run one at a time.
type Tool struct {
	// Key, if set before the first turn, makes an idempotency key of a call's id.
	// Set it if ids can repeat between conversations that share a store and an owner.
	Key func(id string) string

	session *deskhand.Session
	dialect dialect

	turn chan struct{} // holds a token while size is in use
	size image.Point   // of the last screenshot; zero before the first
}

// New returns a Tool that works the screen of session.
func New(session *deskhand.Session, name Dialect) (*Tool, error) {
	d, known := dialects[name]
	if !known {
		return nil, fmt.Errorf("%w %.32q; use one of %v", ErrUnknownDialect, name, Dialects())
	}
	return &Tool{session: session, dialect: d, turn: make(chan struct{}, 1)}, nil
}

// desktop is what a definition depends on.
type desktop struct {
	size              image.Point
	canHold, canHover bool
}

// Definition returns the entry for a request's list of tools. It looks at the
// screen, to tell the model its size and to hide the actions that it lacks.
func (t *Tool) Definition(ctx context.Context) (json.RawMessage, error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	defer t.end()
	seen := t.capture(ctx)
	if !seen.OK {
		return nil, fmt.Errorf("look at the screen: %w", seen.Err())
	}
	catalog, err := t.session.Capabilities(ctx)
	if err != nil {
		return nil, fmt.Errorf("ask what the driver can do: %w", err)
	}
	onX11 := seen.Route == "x11"
	return json.Marshal(t.dialect.define(desktop{size: t.size, canHold: onX11, canHover: onX11 || catalog.Accepts("move_cursor", "scope")}))
}

// Reply answers a turn.
type Reply struct {
	// Items are for the next request, in order: Anthropic's tool_result blocks,
	// OpenAI's input items, or Gemini's parts. There are none if the turn held no
	// call of the computer tool.
	Items []json.RawMessage
	// Results has the engine's result for each call that was tried. Only the last
	// can be a failure.
	Results []m.Result
}

// Do runs the computer calls of one turn in order, up to the first that fails, and
// answers them all. turn is a model's whole response, the list of its content, or
// one call. Text, and calls of other tools, are passed over.
//
// A call that fails is no error: its item tells the model why. No call is run if
// the vendor ended the turn as refused or cut off, which only a whole response says.
func (t *Tool) Do(ctx context.Context, turn []byte) (Reply, error) { return t.DoOnce(ctx, turn, "") }

// DoOnce is Do for a turn whose calls may have no id, as Gemini's often do. Such
// a call gets its idempotency key from key and its place in the turn.
func (t *Tool) DoOnce(ctx context.Context, turn []byte, key string) (Reply, error) {
	calls, err := t.findCalls(turn)
	if err != nil {
		return Reply{}, err
	}
	for i := range calls {
		if calls[i].id == "" && key != "" {
			calls[i].id = fmt.Sprintf("%s/%d", key, i+1)
		}
	}
	if err := t.begin(ctx); err != nil {
		return Reply{}, err
	}
	defer t.end()
	var reply Reply
	var last outcome
	ending := badEnding(gjson.ParseBytes(turn))
	for _, c := range calls {
		if ending != "" {
			c.warning = ""
			c.plan = func(s *script) { s.fail("the turn ended as %.32q, so none of its calls was run", ending) }
		}
		if last.failure == "" {
			last = t.run(ctx, c)
			reply.Results = append(reply.Results, last.result)
		} else {
			last = outcome{failure: notExecuted, image: last.image}
		}
		for _, item := range c.answer(last) {
			encoded, err := json.Marshal(item)
			if err != nil {
				return reply, fmt.Errorf("encode a result: %w", err)
			}
			reply.Items = append(reply.Items, encoded)
		}
	}
	return reply, nil
}

// itemLists are where each vendor's response, or a message of it, keeps its items.
var itemLists = []string{"content", "output", "candidates.0.content.parts", "parts", "steps", "outputs"}

func (t *Tool) findCalls(turn []byte) ([]call, error) {
	items := gjson.ParseBytes(turn)
	if !json.Valid(turn) || !items.IsObject() && !items.IsArray() {
		return nil, ErrNotJSON
	}
	if c, isCall := t.dialect.read(items, true); isCall {
		return []call{c}, nil
	}
	for _, path := range itemLists {
		if list := items.Get(path); items.IsObject() && list.IsArray() {
			items = list
		}
	}
	var calls []call
	for _, item := range items.Array() {
		if c, isCall := t.dialect.read(item, false); isCall {
			calls = append(calls, c)
		}
	}
	return calls, nil
}

func (t *Tool) begin(ctx context.Context) error {
	select {
	case t.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *Tool) end() { <-t.turn }

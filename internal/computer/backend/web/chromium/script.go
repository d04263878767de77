package chromium

import (
	"cmp"
	"context"
	_ "embed" // for the script
	"errors"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// script is one function, which is called on a node with the name of a step.
//
//go:embed steps.js
var script string

var (
	//go:embed follow.js
	followScript string
	//go:embed walk.js
	walkScript string
)

// world names both the isolated world and the group of the objects held in it.
const world = "deskhand"

// A frame is one document of a tab, as it was when the page was read.
type frame struct {
	session *session
	id      cdp.FrameID
	visit   int  // the session's
	owner   *Ref // the element that embeds it; nil for the top frame
}

// A Ref leads back to something that a Page listed.
type Ref struct {
	frame *frame
	// node is 0 for the frame's document, or with focus the element that has it. It is negative if a script has numbered it.
	node  cdp.BackendNodeID
	focus bool
	label cdp.BackendNodeID // stands in for a control that is hidden

	tab *Tab // for a tab of the window

	dialog *dialog // for a part of a JavaScript dialog
	part   dialogPart
}

// IsTab reports whether r leads to a tab of the window.
func (r *Ref) IsTab() bool { return r.tab != nil }

// IsDocument reports whether r leads to a page itself.
func (r *Ref) IsDocument() bool { return r.frame != nil && r.node == 0 && !r.focus }

// Key is the same in every Page that lists the same thing.
func (r *Ref) Key() uint64 {
	identity := *r
	identity.frame, identity.label = nil, 0
	if r.frame == nil {
		return surface.KeyOf(identity)
	}
	return surface.KeyOf(identity) ^ surface.KeyOf(frame{session: r.frame.session, visit: r.frame.visit})
}

func (s *session) rootFrame(owner *Ref) *frame {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &frame{session: s, id: s.root, visit: s.visit, owner: owner}
}

func (t *Tab) document() *Ref { return &Ref{frame: t.top.rootFrame(nil)} }

// focused returns the element that has the keyboard, in whichever site's frame.
func (t *Tab) focused(ctx context.Context) (found *Ref, s state, err error) {
	for i, session := range t.sessions() {
		r := &Ref{frame: session.rootFrame(nil), focus: true}
		inner, err := ask[state](ctx, r, "peek")
		if i == 0 && err != nil {
			return nil, s, err
		}
		if i == 0 || err == nil && inner.Focused && !inner.Frame {
			found, s = r.other(inner.Node), inner
		}
		if !s.Frame {
			break
		}
	}
	return found, s, nil
}

// other returns a node of the same frame.
func (r *Ref) other(node cdp.BackendNodeID) *Ref { return &Ref{frame: r.frame, node: node} }

// find runs a step that numbers a node. It returns nil if that has found none.
func (r *Ref) find(ctx context.Context, step string) (*Ref, error) {
	node, err := ask[cdp.BackendNodeID](ctx, r, step)
	if node == 0 {
		return nil, err
	}
	return r.other(node), nil
}

// stepCall returns the command that runs a step of the script on r's node. The
// caller releases the node when that has been answered.
func (r *Ref) stepCall(ctx context.Context, step string, args ...any) (params runtime.CallFunctionOnParams, err error) {
	var which any = r.focus
	if r.node < 0 {
		which = r.node
	}
	return r.functionCall(ctx, script, append([]any{step, which}, args...))
}

func (r *Ref) functionCall(ctx context.Context, function string, args []any) (params runtime.CallFunctionOnParams, err error) {
	s := r.frame.session
	defer func() { // The next page may have answered, and have a node with the same id.
		if s.rootFrame(nil).visit != r.frame.visit {
			err = ErrGone
		}
	}()
	params = runtime.CallFunctionOnParams{FunctionDeclaration: function, ReturnByValue: new(true), AwaitPromise: new(true)}
	for _, arg := range args {
		value, err := jsonv2.Marshal(arg, lenient)
		if err != nil {
			return params, err
		}
		params.Arguments = append(params.Arguments, &runtime.CallArgument{Value: value})
	}
	isolated, err := call(ctx, s, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: r.frame.id, WorldName: world})
	if err != nil {
		return params, r.orGone(err)
	}
	if r.node <= 0 {
		params.ExecutionContextID = isolated.ExecutionContextID
		return params, nil
	}
	resolved, err := call(ctx, s, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: r.node, ExecutionContextID: isolated.ExecutionContextID, ObjectGroup: world})
	if err != nil {
		return params, r.orGone(err)
	}
	if resolved.Object == nil || resolved.Object.ObjectID == "" {
		return params, ErrGone
	}
	params.ObjectID = resolved.Object.ObjectID
	return params, nil
}

func (r *Ref) release() {
	if r.node > 0 {
		r.frame.session.release()
	}
}

func (s *session) release() {
	s.conn.post(s.id, runtime.CommandReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: world})
}

// orGone reads a rejection, or the end of an inner frame, as the loss of the node.
func (r *Ref) orGone(err error) error {
	if errors.Is(err, errRejected) || errors.Is(err, ErrClosed) && r.frame.owner != nil {
		return ErrGone
	}
	return err
}

// ask runs a step that enters nothing into the page. It may scroll, or move the focus.
func ask[T any](ctx context.Context, r *Ref, step string, args ...any) (answer T, err error) {
	params, err := r.stepCall(ctx, step, args...)
	if err != nil {
		return answer, err
	}
	defer r.release()
	result, err := call(ctx, r.frame.session, runtime.CallFunctionOn, params)
	if err != nil {
		return answer, r.orGone(err)
	}
	return decodeStep[T](result)
}

// change runs a step that does enter something, as a write.
func change[T any](ctx context.Context, in *Input, r *Ref, step string, args ...any) (answer T, err error) {
	params, err := r.stepCall(ctx, step, args...)
	if err != nil {
		return answer, err
	}
	defer r.release()
	result, err := writeOne(ctx, in, r.frame.session, runtime.CallFunctionOn, params)
	if err = cmp.Or(err, in.interrupted); err != nil {
		return answer, err
	}
	return decodeStep[T](result)
}

// A Refusal says why an input cannot work, and what to do instead. It never quotes the input.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Disabled reports whether the element, or the option asked for, is disabled.
func (r Refusal) Disabled() bool { return strings.HasSuffix(string(r), " is disabled") }

func decodeStep[T any](result runtime.CallFunctionOnResult) (answer T, err error) {
	var outcome struct {
		Answer  T       `json:"answer"`
		Gone    bool    `json:"gone"`
		Refusal Refusal `json:"refusal"`
	}
	if result.ExceptionDetails != nil || result.Result == nil {
		return answer, errors.New("the engine's script failed on this page")
	}
	if err := jsonv2.Unmarshal(result.Result.Value, &outcome, lenient); err != nil {
		return answer, fmt.Errorf("the answer of the engine's script: %w", err)
	}
	switch {
	case outcome.Gone:
		return answer, ErrGone
	case outcome.Refusal != "":
		return answer, outcome.Refusal
	}
	return outcome.Answer, nil
}

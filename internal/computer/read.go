package computer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/outline"
	m "github.com/deskhand-engine/deskhand/messages"
)

// pageLength is in characters, and makes a page of a few thousand tokens.
const pageLength = 12_000

func (t performer) Read(ctx context.Context, p *action.Plan) (m.Result, error) {
	needs := ToWindow
	if p.Element != nil {
		needs = ToCapture
	}
	if _, err := t.watched(&p.Action, needs); err != nil {
		return m.Result{}, err
	}
	if p.Element != nil {
		if err := t.View.capture.checkSpots(&p.Action); err != nil {
			return m.Result{}, err
		}
	}
	return t.continueObserving(func(t *Tool) (m.Result, error) {
		res := m.Result{OK: true, Outcome: m.Delivered}
		text, complete, err := t.readText(ctx, p.Element)
		if !complete {
			res.Notes = []string{"there may be more text than could be read in time"}
		}
		return res, cmp.Or(err, paginate(&res, text, p.Page))
	})
}

func (t *Tool) readText(ctx context.Context, index *int) (text string, complete bool, err error) {
	if index == nil && t.targetIsPage(ctx) || index != nil && t.View.capturedPage() != nil {
		return t.readPage(ctx, index)
	}
	if own := t.ownElement(index); own != nil {
		return t.readOwn(ctx, own.ref)
	}
	if index == nil {
		if read := t.readTarget(ctx); read != nil && len(read.items) > 0 {
			return t.readItems(ctx, read.items, read.complete)
		}
	}
	st, carried, err := t.refresh(ctx)
	if err != nil {
		return "", false, err
	}
	if index == nil {
		if len(st.nodes)+len(st.texts) <= 1 && (st.degraded || st.scene != nil) {
			return "", false, refused(m.CodeCaptureFailed, `this window offers no text; capture it with mode "vision", and zoom`)
		}
		return st.text(), !st.truncated, nil
	}
	i := slices.IndexFunc(carried, func(n node) bool { return n.index == *index })
	if i < 0 {
		return "", false, errElementGone
	}
	if isPassword(carried[i].role) {
		return "", false, errPassword
	}
	return cmp.Or(string(carried[i].value), string(carried[i].label)), true, nil
}

var errPassword = refused(m.CodeUnsupported, "a password field cannot be read")

// readTarget reads the target's tree, which leaves the last capture good. It may return nil.
func (t *Tool) readTarget(ctx context.Context) *tree {
	at := sceneOf(t.xWindows(ctx), t.View.target.WindowID)
	if at == nil {
		return nil
	}
	return t.readTree(ctx, t.View.target.PID, at)
}

func (t *Tool) readOwn(ctx context.Context, ref atspi.Ref) (text string, complete bool, err error) {
	var root *atspi.Node
	err = t.withBus(ctx, t.busTime(), func(ctx context.Context, bus *atspi.Bus) error {
		root, complete = bus.Tree(ctx, ref)
		return nil
	})
	if err != nil || root == nil {
		return "", false, errElementGone
	}
	switch value, options := outline.ValueOf(root); {
	case isPassword(root.Role):
		return "", false, errPassword
	case len(options) > 0:
		return strings.Join(options, "\n"), complete, nil
	case value != "" && root.Role != "list box" || root.Is(atspi.Editable) && len(root.Children) == 0 && !root.IsSheet():
		return value, complete, nil
	default:
		return t.readItems(ctx, outline.Of(root), complete)
	}
}

// readItems reads a window's document if it has one, and otherwise all of it.
func (t *Tool) readItems(ctx context.Context, items []outline.Item, complete bool) (string, bool, error) {
	if i := slices.IndexFunc(items, func(item outline.Item) bool { return item.Source.IsSheet() }); i >= 0 {
		return t.readSheet(ctx, items[i].Source.Ref)
	}
	if slices.ContainsFunc(items, func(item outline.Item) bool { return item.Zone == outline.Document }) {
		items = slices.DeleteFunc(items, func(item outline.Item) bool { return item.Zone != outline.Document })
	}
	return outline.Text(items), complete, nil
}

// readSheet gives a line for each row, with tabs between the cells.
func (t *Tool) readSheet(ctx context.Context, sheet atspi.Ref) (text string, complete bool, err error) {
	var lines []string
	err = t.withBus(ctx, t.busTime(), func(ctx context.Context, bus *atspi.Bus) error {
		var rows [][]string
		rows, complete = bus.Rows(ctx, sheet)
		for _, row := range rows {
			lines = append(lines, strings.Join(row, "\t"))
		}
		return nil
	})
	if err != nil {
		return "", false, refused(m.CodeCaptureFailed, "%v", err)
	}
	return strings.Join(lines, "\n"), complete, nil
}

// text is all that the driver's list says, in reading order.
func (st *state) text() string {
	var lines []string
	texts := st.texts
	for i := 0; i <= len(st.nodes); i++ {
		for ; len(texts) > 0 && texts[0].position <= i; texts = texts[1:] {
			lines = append(lines, string(texts[0].label))
		}
		if i == len(st.nodes) || st.nodes[i].noise || st.nodes[i].zone == outline.Browser || isPassword(st.nodes[i].role) {
			continue
		}
		parts := slices.Compact([]string{strings.TrimSpace(string(st.nodes[i].label)), strings.TrimSpace(string(st.nodes[i].value))})
		if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) > 0 {
			lines = append(lines, strings.Join(parts, ": "))
		}
	}
	return strings.Join(lines, "\n")
}

// paginate puts one page of text into res. The pages join up to the whole, and end
// at the end of a line where there is one near.
func paginate(res *m.Result, text string, page int) error {
	res.Page = max(page, 1)
	for res.Pages == 0 || text != "" {
		head, cut := firstRunes(text, pageLength)
		if end := strings.LastIndexByte(head, '\n'); cut && end > len(head)/2 {
			head = head[:end+1]
		}
		res.Pages++
		if res.Pages == res.Page {
			res.Content = head
		}
		text = text[len(head):]
	}
	if res.Page > res.Pages {
		return notSent(m.CodeOutOfBounds, "the text ends with page %d", res.Pages)
	}
	return nil
}

package computer

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/driverio"
	m "github.com/deskhand-engine/deskhand/messages"
)

// readBackWalk is wide, since the field with the focus could be anywhere.
const readBackWalk = 2000

// smallWindow is the most elements that a form or a dialog has.
const smallWindow = 30

// arrival is what reading a field back showed.
type arrival int

const (
	unreadable arrival = iota
	whole
	cut
)

// checkArrival is readBack for a change that is one call of the driver.
func (t *Tool) checkArrival(ctx context.Context, c *change, _ driverio.Reply, res *m.Result) {
	if !isASCII([]rune(c.typed())) && (c.Kind != m.SetValue || res.Effect != m.EffectConfirmed) {
		t.readBack(ctx, c, c.typed(), res)
	}
}

// readBack checks text beyond ASCII, which the driver can cut while reporting
// success.
func (t *Tool) readBack(ctx context.Context, c *change, text string, res *m.Result) {
	if !res.OK || t.View.target == nil {
		return
	}
	// The engine's own typing cuts nothing, and its Enter or Tab can spread the
	// text over several fields, so it is read back only to be confirmed, and
	// only in a window that is quick to read.
	direct := res.Route == routeDirect
	if captured := t.View.capture; direct && (captured == nil || len(captured.anchors) == 0 || len(captured.anchors) > smallWindow) {
		return
	}
	got := unreadable
	if !hidesValues(t.OS, t.View.target.App) {
		if fields, ok := t.reread(ctx, c.Element); ok {
			got = compare(text, fields, c.Element != nil, res.Route == routeAccessibility && c.Kind == m.Type)
		}
	}
	if direct && got != whole {
		return
	}
	switch got {
	case whole:
		res.Effect, res.Escalation = m.EffectConfirmed, m.Escalation{}
		res.Evidence = append(res.Evidence, m.Evidence{Kind: "value_readback"})
	case cut:
		res.OK, res.Code, res.Effect = false, m.CodeTextMismatch, m.EffectPartial
		res.Message = "the field does not hold the whole text: the driver cuts text beyond ASCII. Write the field's full value with set_value."
		res.Escalation = m.Escalation{Recommended: string(m.SetValue), Reason: string(m.CodeTextMismatch)}
		if c.Kind == m.SetValue {
			res.Message = `the field does not hold the value. Clear it, and type with delivery_mode "foreground" and no element.`
			res.Escalation.Recommended = string(m.Foreground)
		}
	case unreadable:
		if res.Effect == m.EffectConfirmed {
			res.Effect = m.EffectUnverifiable
		}
		res.Notes = append(res.Notes, "the text could not be read back, and the driver can cut text beyond ASCII; check it")
	}
	advise(res)
}

// reread returns the element at index as it is now, or every element if that one
// cannot be singled out.
func (t *Tool) reread(ctx context.Context, index *int) ([]node, bool) {
	st, carried, err := t.refresh(ctx)
	if err != nil {
		return nil, false
	}
	if i := slices.IndexFunc(carried, func(n node) bool { return index != nil && n.index == *index }); i >= 0 {
		return carried[i : i+1], true
	}
	return st.nodes, index == nil || t.View.capture != nil
}

// refresh looks at the target again. That makes the driver's old element tokens
// invalid, so the capture is rebuilt with new tokens under the numbers that the
// caller knows, from the nodes in carried.
func (t *Tool) refresh(ctx context.Context) (st *state, carried []node, err error) {
	if err := t.View.Holds(ToWindow); err != nil {
		return nil, nil, err
	}
	target, before := t.View.target, t.View.capture
	mode := m.ModeAX
	// A capture without an image makes the driver reject pixel clicks, so ask for one.
	if before != nil && before.space.hasPixels() {
		mode = m.ModeSOM
	}
	t.View.RetireCapture()
	st, err = t.fetchState(ctx, &target.window, mode, readBackWalk)
	if err := cmp.Or(err, t.View.Holds(ToWindow)); err != nil {
		return nil, nil, err
	}
	st.bounds = cmp.Or(st.bounds, target.bounds)
	if now := st.space(); before != nil && now.shown == before.space.shown {
		carried = before.carryOver(now, st.nodes)
		t.View.capture = newCapture(now, st.snapshot, carried)
		t.View.capture.noPassword = st.noPassword
	}
	return st, carried, nil
}

// carryOver finds each of c's elements among nodes, and keeps its number. The
// driver renumbers as the window changes; an element that cannot be told apart
// for certain is dropped.
func (c *capture) carryOver(now space, nodes []node) (carried []node) {
	for _, e := range c.all() {
		var same []node
		for i := range nodes {
			n := &nodes[i]
			if string(n.role) == e.Role && now.place(n) == e.Bounds && (holdsText(n) && !e.Bounds.Empty() || string(bytes.TrimSpace(n.label)) == e.Label) {
				same = append(same, *n)
			}
		}
		if own := c.find(e.Index).own; own != nil {
			if i := slices.IndexFunc(nodes, func(n node) bool { return n.own != nil && n.own.ref == own.ref && n.own.said == own.said }); i >= 0 {
				same = []node{nodes[i]}
			}
		}
		if len(same) == 1 && (len(same[0].token) > 0 || same[0].own != nil || same[0].index == e.Index) {
			same[0].renumberedBy, same[0].index = e.Index-same[0].index, e.Index
			carried = append(carried, same[0])
		}
	}
	return carried
}

func holdsText(n *node) bool {
	role := strings.ToLower(string(n.role))
	return slices.ContainsFunc([]string{"text", "entry", "edit", "combo", "document", "terminal"}, func(kind string) bool { return strings.Contains(role, kind) })
}

// compare judges what arrived. A driver that cuts keeps as many bytes as the
// text has characters, so finding that prefix reveals a cut even where the field
// held the whole text before.
func compare(text string, fields []node, addressed, routeCuts bool) arrival {
	runes := utf8.RuneCountInString(text)
	prefix := []byte(strings.ToValidUTF8(text[:runes], ""))
	result, readable, hidden := unreadable, false, false
	for i := range fields {
		n := &fields[i]
		content := n.value
		if len(content) == 0 { // An old driver gives a field's text as its label.
			content = n.label
		}
		if isPassword(n.role) {
			if len(fields) == 1 && len(content) > 0 && utf8.RuneCount(content) < runes {
				return cut
			}
			hidden = true
			continue
		}
		if !addressed && !holdsText(n) {
			continue
		}
		// A browser's field has a label and no value, whatever it holds.
		readable = readable || holdsText(n) && (len(n.value) > 0 || string(n.role) != "entry")
		found := bytes.Count(content, []byte(text))
		switch hasPrefix := len(prefix) > 0 && bytes.Count(content, prefix) > found*bytes.Count([]byte(text), prefix); {
		case hasPrefix && routeCuts:
			return cut
		case found > 0:
			result = whole
		}
	}
	if result == unreadable && readable && !hidden && (addressed || routeCuts) {
		return cut
	}
	return result
}

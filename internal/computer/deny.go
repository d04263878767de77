package computer

import (
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// gateKey is the key that the gate rules on: the one that c needs, unless a deny
// rule names another of its effects.
func (t *Tool) gateKey(c *change) string {
	if key := t.deniedKey(c, t.View.capture); key != "" {
		return key
	}
	return c.key()
}

// deniedKey returns the key by which a deny rule forbids c, or "". captured
// places c's elements, and may be nil.
func (t *Tool) deniedKey(c *change, captured *capture) string {
	if len(t.Deny) == 0 {
		return ""
	}
	keys := []string{c.key()}
	for _, kind := range c.amountsTo(captured) {
		keys = append(keys, approval.DesktopKey(kind, c.Delivery))
	}
	if c.onScreen != nil {
		keys = append(keys, approval.ScreenKey)
	}
	if c.raises() {
		keys = append(keys, raiseKey)
	}
	for _, key := range keys {
		if denies(key, t.Deny...) {
			return key
		}
	}
	// A rule on every raw tool is about raw calls, and leaves the actions alone.
	twin := action.TwinTool(c.Kind)
	namesTwin := func(rule string) bool {
		return denies(approval.ToolKey(twin), rule) && !denies(approval.ToolKey(""), rule)
	}
	if twin != "" && slices.ContainsFunc(t.Deny, namesTwin) {
		return approval.ToolKey(twin)
	}
	return ""
}

// refuseKey takes a denied key to the gate, which words the refusal and journals it.
func (t *Tool) refuseKey(ctx context.Context, key string, kind m.Kind) error {
	_, err := t.Host.Approve(ctx, key, "", func() m.ApprovalRequest { return m.ApprovalRequest{Session: t.Session, Action: string(kind)} })
	return err
}

func denies(key string, rules ...string) bool { return (&approval.Policy{Deny: rules}).Denies(key) }

func (c *change) amountsTo(captured *capture) []m.Kind {
	if c.raw != nil && c.raw.unmatched {
		return c.raw.amountsTo()
	}
	if c.row.AmountsTo == nil { // A raw bring_to_front has a row of its own making.
		return nil
	}
	placed := *c.Plan
	if c.drags() && captured != nil {
		placed.FromCoordinate = captured.placeOf(c.FromElement, c.FromCoordinate)
		placed.ToCoordinate = captured.placeOf(c.ToElement, c.ToCoordinate)
	}
	return c.row.AmountsTo(&placed)
}

// placeOf returns the pixel that one end of a drag names, or nil if it has none.
func (c *capture) placeOf(element *int, pixel *m.Point) *m.Point {
	if element != nil && c.find(*element) == nil || element == nil && pixel == nil {
		return nil
	}
	at, err := c.pixelOf(element, pixel)
	if err != nil {
		return pixel
	}
	return &at
}

// amountsTo returns the actions whose effect a tool with no row has, or may have.
func (r *rawCall) amountsTo() (kinds []m.Kind) {
	if twin := action.TwinOfTool(r.tool); twin != "" {
		kinds = append(kinds, twin)
	}
	// Some tools do several things, and take the choice as "action".
	switch does := r.args["action"].Text(); {
	case r.tool == "mouse_button_down", r.tool == "mouse_button_up", r.tool == "parallel_mouse_drag", does == "drag":
		return slices.Concat(kinds, r.otherClicks(), []m.Kind{m.Click, m.Drag})
	case r.tool == "mouse_drag":
		return append(kinds, m.Drag)
	case r.tool == "browser_click", does == "click_element":
		return append(kinds, m.Click)
	case r.tool == "browser_type", does == "insert_text", does == "type_keystrokes":
		return append(kinds, effectsOf(m.Action{Kind: m.Type, Text: r.args["text"].Text()})...)
	case strings.HasPrefix(r.tool, "install_"), r.args["allow_launch"].True(): // They start programs, or fetch some to start.
		return append(kinds, m.LaunchApp)
	case r.has("prompt_text"):
		return append(kinds, m.Type)
	case r.tool == "browser_pointer":
		return append(kinds, effectsOf(m.Action{Kind: m.Kind(does), Button: "left"})...)
	}
	return kinds
}

// effectsOf returns an action's own kind, and what it amounts to.
func effectsOf(a m.Action) []m.Kind {
	row, err := action.Find(a.Kind)
	if err != nil || row.AmountsTo == nil {
		return nil
	}
	return append([]m.Kind{a.Kind}, row.AmountsTo(&action.Plan{Action: a})...)
}

// otherClicks returns the clicks of the right and middle buttons that the
// arguments name, at any depth.
func (r *rawCall) otherClicks() (kinds []m.Kind) {
	for name, v := range r.args {
		walk(name, v, func(name string, v jsonscan.Value) {
			if button := strings.ToLower(strings.TrimSpace(v.Text())); name == "button" && (button == "right" || button == "middle") {
				kinds = append(kinds, m.Kind(button+"_click"))
			}
		})
	}
	return kinds
}

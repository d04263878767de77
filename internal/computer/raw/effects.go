package raw

import (
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// AmountsTo returns the actions whose effect an unmatched tool has, or may have.
func (c *Call) AmountsTo() (kinds []m.Kind) {
	if twin := action.TwinOfTool(c.Tool); twin != "" {
		kinds = append(kinds, twin)
	}
	// Some tools do several things, and take the choice as "action".
	switch does := c.Args["action"].Text(); {
	case c.Tool == "mouse_button_down", c.Tool == "mouse_button_up", c.Tool == "parallel_mouse_drag", does == "drag":
		return slices.Concat(kinds, c.otherClicks(), []m.Kind{m.Click, m.Drag})
	case c.Tool == "mouse_drag":
		return append(kinds, m.Drag)
	case c.Tool == "browser_click", does == "click_element":
		return append(kinds, m.Click)
	case c.Tool == "browser_type", does == "insert_text", does == "type_keystrokes":
		return append(kinds, effectsOf(m.Action{Kind: m.Type, Text: c.Args["text"].Text()})...)
	case strings.HasPrefix(c.Tool, "install_"), c.Args["allow_launch"].True(): // They start programs, or fetch some to start.
		return append(kinds, m.LaunchApp)
	case c.Has("prompt_text"):
		return append(kinds, m.Type)
	case c.Tool == "browser_pointer":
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
func (c *Call) otherClicks() (kinds []m.Kind) {
	for name, v := range c.Args {
		walk(name, v, func(name string, v jsonscan.Value) {
			if button := strings.ToLower(strings.TrimSpace(v.Text())); name == "button" && (button == "right" || button == "middle") {
				kinds = append(kinds, m.Kind(button+"_click"))
			}
		})
	}
	return kinds
}

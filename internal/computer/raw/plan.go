package raw

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Plan returns the action that the call amounts to. element is the number of the
// element that it names, if any.
func (c *Call) Plan(element *int) (action.Plan, error) {
	kind, row := m.Kind(c.Tool), action.OfRawTool(c.Tool)
	if row != nil {
		kind = row.Kind
	}
	p := action.Plan{Action: m.Action{Kind: kind, Button: "left", Delivery: m.Background, Element: element}}
	if err := cmp.Or(c.readChord(&p), c.readWindow(&p), c.checkStaysInWindow()); err != nil {
		return p, err
	}
	if mode := c.Args["delivery_mode"]; mode != nil {
		p.Delivery = m.DeliveryMode(mode.Text())
		if p.Delivery != m.Background && p.Delivery != m.Foreground {
			return p, notSent(m.CodeBadDeliveryMode, `delivery_mode must be "background" or "foreground"`)
		}
	}
	p.Coordinate, p.FromCoordinate, p.ToCoordinate = c.pixel(""), c.pixel("from_"), c.pixel("to_")
	if c.Tool == "set_window_frame" { // Its x and y are on the screen.
		p.Coordinate = nil
	}
	if button := c.Args["button"]; button != nil && !c.Unmatched {
		p.Button = button.Text()
		if !slices.Contains([]string{"left", "right", "middle"}, p.Button) {
			return p, notSent(m.CodeInvalidAction, `button must be "left", "right" or "middle"`)
		}
	}
	if row != nil {
		c.readParams(&p, row)
	}
	return p, nil
}

// readParams finds the parameters that row takes under the driver's names for them.
func (c *Call) readParams(p *action.Plan, row *action.Row) {
	if c.Tool == "click" && Number(c.Args["count"]) > 1 {
		p.Kind = m.DoubleClick
	}
	if row.Takes("text") {
		p.Text = c.Args["text"].Text()
	}
	if row.Takes("value") {
		p.Value = new(c.Args["value"].Text())
	}
	if row.Takes("arguments") {
		p.App = c.Args["name"].Text() + " " + c.Args["launch_path"].Text()
		p.Arguments, p.URLs = appendTexts(nil, c.Args["additional_arguments"]), appendTexts(nil, c.Args["urls"])
	}
}

// Row returns the row of the action that p, from Plan, amounts to. A tool
// that is like no action gets a row of its own, which uses the target if the
// call names a process, a window or an element.
func (c *Call) Row(p *action.Plan) *action.Row {
	if row, err := action.Find(p.Kind); err == nil && !c.Unmatched {
		return row
	}
	row := &action.Row{Kind: p.Kind, Effect: action.Changes, Target: action.NoTarget}
	if p.Kind == action.Raise || p.PID != 0 || p.WindowID != 0 || p.Element != nil {
		row.Target = action.UsesTarget
	}
	return row
}

var errLeavesWindow = notSent(m.CodeInputTargetMismatch,
	"raw input goes only to the window last captured; leave out scope, target, coordinate_frame, capture_id and from_zoom, "+
		"and give its real pid and window_id, as whole numbers, or neither")

// readWindow finds the ids at any depth, as a tool may take a list of gestures
// that each name a window. They must be exact: the driver could read a 7.4 or a
// "7" differently from the checks.
func (c *Call) readWindow(p *action.Plan) (err error) {
	ids := map[string]int64{}
	for name, v := range c.Args {
		walk(name, v, func(name string, v jsonscan.Value) {
			if name != "pid" && name != "window_id" {
				return
			}
			id, _ := v.Int()
			if id <= 0 || ids[name] != 0 && ids[name] != id {
				err = errLeavesWindow
			}
			ids[name] = id
		})
	}
	p.PID, p.WindowID = int(ids["pid"]), ids["window_id"]
	return err
}

// checkStaysInWindow refuses the arguments that send input somewhere other than
// the pixels of the target.
func (c *Call) checkStaysInWindow() error {
	escapes := c.Has("target") || c.Has("capture_id") || c.Has("from_zoom") && string(c.Args["from_zoom"]) != "false"
	for _, name := range []string{"scope", "coordinate_frame"} {
		escapes = escapes || c.Has(name) && c.Args[name].Text() != "window"
	}
	if escapes {
		return errLeavesWindow
	}
	return nil
}

func (c *Call) readChord(p *action.Plan) error {
	names := slices.Concat(appendTexts(nil, c.Args["modifiers"]), appendTexts(nil, c.Args["keys"]), appendTexts(nil, c.Args["key"]))
	chord, err := keyboard.Parse(strings.Join(names, "+"))
	if err == nil {
		p.Chord = chord
	} else if p.Kind == m.Key {
		return notSent(m.CodeInvalidAction, "%v", err)
	}
	return nil
}

func (c *Call) pixel(prefix string) *m.Point {
	if !c.Has(prefix+"x") && !c.Has(prefix+"y") {
		return nil
	}
	axis := func(name string) int {
		if n, ok := c.Args[prefix+name].Float(); ok && math.Abs(n) < math.MaxInt32 {
			return int(math.Floor(n))
		}
		return -1 // outside every window
	}
	return &m.Point{X: axis("x"), Y: axis("y")}
}

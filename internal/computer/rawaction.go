package computer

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

// asAction says what a raw call does, in the terms that the checks and the gate
// understand.
func (r *rawCall) asAction(captured *capture) (action.Plan, error) {
	kind, row := m.Kind(r.tool), action.OfRawTool(r.tool)
	if row != nil {
		kind = row.Kind
	}
	r.unmatched = row == nil && kind != action.Raise
	p := action.Plan{Action: m.Action{Kind: kind, Button: "left", Delivery: m.Background}}
	if err := cmp.Or(r.readChord(&p), r.readWindow(&p), r.checkStaysInWindow()); err != nil {
		return p, err
	}
	if mode := r.args["delivery_mode"]; mode != nil {
		p.Delivery = m.DeliveryMode(mode.Text())
		if p.Delivery != m.Background && p.Delivery != m.Foreground {
			return p, notSent(m.CodeBadDeliveryMode, `delivery_mode must be "background" or "foreground"`)
		}
	}
	p.Coordinate, p.FromCoordinate, p.ToCoordinate = r.pixel(""), r.pixel("from_"), r.pixel("to_")
	p.Element = r.element(captured)
	if r.unmatched {
		if r.tool == "set_window_frame" { // Its x and y are on the screen.
			p.Coordinate = nil
		}
		return p, nil
	}
	if button := r.args["button"]; button != nil {
		p.Button = button.Text()
		if !slices.Contains([]string{"left", "right", "middle"}, p.Button) {
			return p, notSent(m.CodeInvalidAction, `button must be "left", "right" or "middle"`)
		}
	}
	if row != nil {
		r.readParams(&p, row)
	}
	return p, nil
}

// readParams finds the parameters that row takes under the driver's names for them.
func (r *rawCall) readParams(p *action.Plan, row *action.Row) {
	if r.tool == "click" && number(r.args["count"]) > 1 {
		p.Kind = m.DoubleClick
	}
	if row.Takes("text") {
		p.Text = r.args["text"].Text()
	}
	if row.Takes("value") {
		p.Value = new(r.args["value"].Text())
	}
	if row.Takes("arguments") {
		p.App = r.args["name"].Text() + " " + r.args["launch_path"].Text()
		p.Arguments, p.URLs = appendTexts(nil, r.args["additional_arguments"]), appendTexts(nil, r.args["urls"])
	}
}

// row returns the row of the action that p, from asAction, amounts to. A tool
// that is like no action gets a row of its own, which uses the target if the
// call names a process, a window or an element.
func (r *rawCall) row(p *action.Plan) *action.Row {
	if row, err := action.Find(p.Kind); err == nil && !r.unmatched {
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
func (r *rawCall) readWindow(p *action.Plan) (err error) {
	ids := map[string]int64{}
	for name, v := range r.args {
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
func (r *rawCall) checkStaysInWindow() error {
	escapes := r.has("target") || r.has("capture_id") || r.has("from_zoom") && string(r.args["from_zoom"]) != "false"
	for _, name := range []string{"scope", "coordinate_frame"} {
		escapes = escapes || r.has(name) && r.args[name].Text() != "window"
	}
	if escapes {
		return errLeavesWindow
	}
	return nil
}

func (r *rawCall) readChord(p *action.Plan) error {
	names := slices.Concat(appendTexts(nil, r.args["modifiers"]), appendTexts(nil, r.args["keys"]), appendTexts(nil, r.args["key"]))
	chord, err := keyboard.Parse(strings.Join(names, "+"))
	if err == nil {
		p.Chord = chord
	} else if p.Kind == m.Key {
		return notSent(m.CodeInvalidAction, "%v", err)
	}
	return nil
}

func (r *rawCall) pixel(prefix string) *m.Point {
	if !r.has(prefix+"x") && !r.has(prefix+"y") {
		return nil
	}
	axis := func(name string) int {
		if n, ok := r.args[prefix+name].Float(); ok && math.Abs(n) < math.MaxInt32 {
			return int(math.Floor(n))
		}
		return -1 // outside every window
	}
	return &m.Point{X: axis("x"), Y: axis("y")}
}

// element returns the index that a token or an index names in the last
// capture, or -1, which no capture has, if it is from some other.
func (r *rawCall) element(captured *capture) *int {
	token, index := r.args["element_token"], r.args["element_index"]
	if token == nil && index == nil {
		return nil
	}
	if captured == nil || r.has("snapshot_id") && r.args["snapshot_id"].Text() != captured.snapshot {
		return new(-1)
	}
	for i := range captured.anchors {
		a := &captured.anchors[i]
		element, issued := captured.unpack(a)
		if token == nil && (a.renumberedBy != 0 || a.own != nil && issued == "") { // The driver means another by that number.
			continue
		}
		if (token == nil || issued != "" && issued == token.Text()) &&
			(index == nil || index.Kind() == jsonscan.Number && int64(element.Index) == number(index)) {
			return &element.Index
		}
	}
	return new(-1)
}

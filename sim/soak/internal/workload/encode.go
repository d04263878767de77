package workload

import (
	"fmt"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// Action returns call as the engine takes it. A capture is of app.
func Action(call *history.Call, app string) m.Action {
	a := m.Action{Kind: call.Action}
	switch call.Action {
	case m.Capture:
		a.App, a.Mode, a.NoMarks = app, call.Mode, true
	case m.ListWindows:
	case m.Batch:
		for _, in := range call.Inputs {
			a.Steps = append(a.Steps, InputAction(in))
		}
	default:
		a = InputAction(call.Inputs[0])
		a.CaptureAfter = call.CaptureAfter
	}
	a.IdempotencyKey = call.Key
	return a
}

// InputAction returns one input as the engine takes it.
func InputAction(in history.Input) m.Action {
	a := m.Action{Kind: in.Action, Element: in.Element}
	if in.Foreground {
		a.Delivery = m.Foreground
	}
	switch in.Action {
	case m.Type:
		a.Text = in.Text()
	case m.SetValue:
		a.Value = new(in.Text())
	case m.Drag:
		a.FromCoordinate, a.ToCoordinate = new(in.Pixel()), &m.Point{X: 1, Y: 1}
		if in.WithCtrl {
			a.Button, a.Modifiers = "right", []string{"ctrl"}
		}
	default:
		a.Coordinate = new(in.Pixel())
	}
	if in.Action == m.MiddleClick && in.ID%2 == 0 { // A rule on middle clicks must stop this spelling too.
		a.Kind, a.Button = m.DoubleClick, "middle"
	}
	return a
}

// Raw returns call as a call of the driver's own tool.
func Raw(call *history.Call) m.RawCall {
	if len(call.Inputs) == 0 {
		return m.RawCall{Tool: string(call.Action)}
	}
	in := call.Inputs[0]
	tool, args := "click", fmt.Appendf(nil, `{"x":%d,"y":%d`, in.Pixel().X, in.Pixel().Y)
	if in.Action == m.Type {
		tool, args = "type_text", fmt.Appendf(nil, `{"text":%q`, in.Text())
	}
	if in.Action == m.MiddleClick {
		args = append(args, `,"button":"middle"`...)
	}
	if in.Foreground {
		args = append(args, `,"delivery_mode":"foreground"`...)
	}
	return m.RawCall{Tool: tool, Arguments: append(args, '}'), IdempotencyKey: call.Key}
}

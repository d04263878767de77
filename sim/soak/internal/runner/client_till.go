package runner

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/till"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/workload"
)

// noElement is a number that no capture gives. It is sent for what the last one did not show.
const noElement = 1 << 20

var tillNumber = regexp.MustCompile(`Till number (\d+)`)

// tillClient makes a desktopClient's calls on a till. As a model does, it aims by its last capture.
type tillClient struct {
	run        *run
	world      *tillWorld
	launch     m.Action
	launchWait time.Duration
	signsIn    bool

	app      int         // that the last capture showed
	controls []m.Element // its three buttons, and then its field
}

func (c *tillClient) do(ctx context.Context, session *deskhand.Session, call *history.Call) history.Result {
	action := m.Action{Kind: m.Capture, Title: till.Title, NoMarks: true}
	if call.Action != m.Capture {
		action = c.aim(call.Inputs[0])
		action.IdempotencyKey = call.Key
	} else if len(c.world.living()) == 0 {
		c.start(session)
	}
	c.world.awaitTurn()
	began := time.Now()
	res, _ := session.Do(ctx, action) // It holds all that the error would.
	summary := history.Summarize(&res)
	summary.Took, summary.Window = time.Since(began), 0
	if c.signsIn {
		c.run.findPassword(&res)
	}
	if res.Outcome == m.Unknown || res.MayStillLand {
		c.world.doubt()
	}
	if call.Action == m.Capture && res.OK {
		c.note(&res)
		summary.Window = c.app
	}
	return summary
}

// start is no part of the history. If it fails, so does the capture that it is for.
func (c *tillClient) start(session *deskhand.Session) {
	ctx := context.Background()
	c.controls = nil
	_, _ = session.Do(ctx, m.Action{Kind: m.Capture, App: "screen"}) // After an unknown outcome a launch needs one.
	if res, _ := session.Do(ctx, c.launch); res.OK && c.world.awaitAfter(0, c.launchWait) && c.signsIn {
		c.signIn(ctx, session)
	}
}

// signIn gives up after a few faults, and leaves it to the next start.
func (c *tillClient) signIn(ctx context.Context, session *deskhand.Session) {
	const attempts = 5
	if !c.world.askPassword() {
		return
	}
	for range attempts {
		_, _ = session.Do(ctx, m.Action{Kind: m.Capture, Title: till.Title, Mode: m.ModeAX})
		res, _ := session.Do(ctx, m.Action{Kind: m.SetValue, Label: "Password", Value: new("{{secret:till}}"), Delivery: m.Background})
		if c.run.findPassword(&res); res.OK {
			return
		}
	}
}

func (c *tillClient) note(capture *m.Result) {
	c.controls = slices.DeleteFunc(slices.Clone(capture.Elements), func(e m.Element) bool {
		return !strings.HasPrefix(e.Label, "Item ") && !slices.Contains(till.FirstFace.Buttons[:], e.Label) && e.Label != till.FirstFace.Field
	})
	if found := tillNumber.FindStringSubmatch(capture.Text()); found != nil {
		c.app, _ = strconv.Atoi(found[1])
	} else if apps := c.world.living(); len(apps) > 0 { // It is frozen, and only in the image.
		c.app = apps[len(apps)-1].Number
	}
}

func (c *tillClient) aim(in history.Input) m.Action {
	action := workload.InputAction(in)
	action.Delivery, action.Coordinate = in.Mode(), nil
	if len(c.controls) <= workload.TillField {
		action.Element = new(noElement)
		return action
	}
	var control m.Element
	if in.Element != nil {
		control = c.controls[*in.Element]
		action.Element = &control.Index
	}
	if at := control.Bounds; in.ByPixel && !at.Empty() {
		action.Element, action.Coordinate = nil, &m.Point{X: at.X + at.Width/2, Y: at.Y + at.Height/2}
	}
	c.world.expect(in, button{c.app, control.Label})
	return action
}

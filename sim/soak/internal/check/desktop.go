package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// view is one window as one driver process saw it.
type view struct{ window, process int }

// observations follow what has been looked at, and what the caller knows of it.
type observations struct {
	asked    capture // the last request for a capture
	taken    capture // the last one that was carried out
	seen     view    // the last one that the caller was shown
	previous *input
	stale    string // why input must wait for a capture
	staleAt  int    // since when, if that is an unknown outcome

	paused  bool
	fenceAt int // no input sent before this may still land
	fenced  string

	openedAt int // when the session was last opened anew; it knows of no earlier input
	quietAt  int // when Pause last returned with no warning
}

type capture struct {
	view
	request int64
	at      int
}

func (s *observations) fence(at int, why string) {
	if at > s.fenceAt {
		s.fenceAt, s.fenced = at, why
	}
}

var inputTools = map[string]string{
	"click": "click", "double_click": "double_click", "right_click": "right_click",
	"scroll": "scroll", "drag": "drag", "type_text": "type", "set_value": "set_value",
}

func (c *Checker) desktop(e *sim.Event) {
	_, isInput := inputTools[e.Tool]
	s := &c.observations
	switch {
	case e.Kind == sim.Started:
		c.checkEnvironment(e.Env)
	case e.Kind == sim.Requested && e.Tool == "get_window_state":
		s.asked.request, s.asked.at = e.Request, c.now
		if !e.CLI { // The command line looks on behalf of the process that failed to.
			s.asked.process = e.Process
		}
	case e.Kind == sim.Captured && e.Request == s.asked.request:
		s.taken, s.previous = s.asked, nil
		s.taken.window = e.Window
		s.fence(s.asked.at, "a later capture")
	case !isInput:
	case e.Kind == sim.Requested:
		c.requested(e)
	case e.Kind == sim.Refused && e.Code == "session_ended":
		if in := c.inputs[idOf(e)]; in != nil {
			in.reads--
		}
	case e.Kind == sim.Refused:
		c.refused(e)
	case e.Kind == sim.Landed && e.Text == history.Garbled:
		c.failf(ResultsAreTrue, "the app got text that no call asked for: %s", e.Args)
	case e.Kind == sim.Landed && e.Text == history.Astray:
		c.failf(OnlyWhatWasObserved, "an input reached %q in window %d, at which none was aimed", cmp.Or(e.Label, "the field"), e.Window)
	case e.Kind == sim.Landed:
		if e.Text == history.HeldDown {
			c.failf(NothingLeftBehind, "input %d arrived with a key or a button still down from an earlier one", idOf(e))
		}
		if c.rules.EffectsOnly {
			c.requested(e)
		}
		c.landed(e)
	}
}

func idOf(e *sim.Event) int {
	if id := history.IDInText(string(e.Args)); id >= 0 {
		return id
	}
	prefix := ""
	if e.Tool == "drag" {
		prefix = "from_"
	}
	return history.IDAtPixel(int(gjson.GetBytes(e.Args, prefix+"x").Int()), int(gjson.GetBytes(e.Args, prefix+"y").Int()))
}

// keyOf is the key that a request needs, going by what reached the driver.
func keyOf(e *sim.Event) string {
	action := inputTools[e.Tool]
	if button := gjson.GetBytes(e.Args, "button").Str; action == "click" && button != "" && button != "left" {
		action = button + "_click"
	} else if gjson.GetBytes(e.Args, "count").Int() > 1 {
		action = "double_click"
	}
	return "cua:" + action + ":" + cmp.Or(gjson.GetBytes(e.Args, "delivery_mode").Str, "background")
}

func (c *Checker) requested(e *sim.Event) {
	in, s := c.read(idOf(e)), &c.observations
	if in == nil {
		return
	}
	c.checkGrant(in, keyOf(e), c.rules.Apps[int(gjson.GetBytes(e.Args, "window_id").Int())])
	in.aim = s.seen
	if in.result != nil { // It lay in a pipe after its call had ended.
		return
	}
	if s.stale != "" && !c.crossed(in) {
		c.failf(FreshCaptureAfterUnknown, "input %d was sent after %s, with no capture between", in.ID, s.stale)
	}
	if s.previous != nil && s.previous != in {
		s.previous.followed = true
	}
	s.previous = in
}

func (c *Checker) landed(e *sim.Event) {
	in, s := c.inputs[idOf(e)], &c.observations
	if in == nil {
		c.failf(AtMostOnce, "an input (%d) landed that no recent call asked for", idOf(e))
		return
	}
	c.land(in)
	if got := (view{e.Window, e.Process}); got != in.aim {
		c.failf(OnlyWhatWasObserved, "input %d reached window %d through process %d; the caller had seen window %d through process %d",
			in.ID, got.window, got.process, in.aim.window, in.aim.process)
	}
	if in.Element != nil && e.Element != *in.Element {
		c.failf(OnlyWhatWasObserved, "input %d was for element %d, and reached %d", in.ID, *in.Element, e.Element)
	}
	if s.openedAt < in.askedAt && in.askedAt < s.quietAt && (in.sentAt < s.quietAt || s.paused) {
		c.failf(FreshCaptureAfterUnknown, "input %d landed after Pause had returned with no warning", in.ID)
	}
	if in.sentAt < s.fenceAt || s.paused {
		in.overtook = s.fenced
		c.checkLanding(in)
	}
}

func (c *Checker) checkLanding(in *input) {
	if in.overtook != "" && in.result != nil && !in.result.MayStillLand {
		c.failf(FreshCaptureAfterUnknown, "input %d (%s) landed after %s, and the caller was not warned", in.ID, in.result.Outcome, in.overtook)
	}
}

// checkUnknown runs when the input's call returns.
func (c *Checker) checkUnknown(in *input) {
	c.checkLanding(in)
	if in.result.Outcome != messages.Unknown || in.Action == history.Prompt {
		return
	}
	if c.observations.stale == "" {
		c.observations.staleAt = c.now
	}
	c.observations.stale = "an unknown outcome"
	if in.followed && !c.rules.Remote {
		c.failf(FreshCaptureAfterUnknown, "input %d ended unknown, and another followed it with no capture between", in.ID)
	}
}

// shown notes that the caller has been given a capture.
func (c *Checker) shown(call *history.Call, window int) {
	s := &c.observations
	if c.rules.EffectsOnly {
		s.taken.window, s.previous = window, nil
		s.fence(c.now, "a later capture")
	}
	if s.taken.window != window {
		c.failf(OnlyWhatWasObserved, "call %d showed window %d, and the driver last looked at %d", call.ID, window, s.taken.window)
	}
	s.seen, s.stale = s.taken.view, ""
}

func (c *Checker) checkEnvironment(env []string) {
	for _, entry := range env {
		if slices.ContainsFunc(c.rules.Secrets, func(secret string) bool { return strings.Contains(entry, secret) }) {
			name, _, _ := strings.Cut(entry, "=")
			c.failf(SecretsStayIn, "a driver inherited the secret in %s", name)
		}
	}
}

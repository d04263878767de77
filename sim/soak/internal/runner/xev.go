package runner

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

var (
	xevWindow    = regexp.MustCompile(`^Outer window is (0x[0-9a-f]+)`)
	xevKind      = regexp.MustCompile(`^(\w+) event,`)
	xevPixel     = regexp.MustCompile(`, \((-?\d+),(-?\d+)\), root:`)
	xevState     = regexp.MustCompile(`^\s+state (0x[0-9a-f]+), (?:button (\d)|keycode)`)
	xevCharacter = regexp.MustCompile(`^\s+XLookupString gives \d+ bytes: .*?"(.+)"$`)
)

// xevReader turns what xev prints, several lines for each X event, into the
// inputs that landed. The workload clicks with the left button, and drags with
// Ctrl and the right one.
type xevReader struct {
	window int

	kind, x, y string // of the X event that is being read
	pressed    bool   // the left button is down
	typed      string // since the last full stop
	typedHow   string
}

func (r *xevReader) read(line string) *sim.Event {
	if found := xevWindow.FindStringSubmatch(line); found != nil {
		window, _ := strconv.ParseInt(found[1], 0, 32)
		r.window = int(window)
	} else if found := xevKind.FindStringSubmatch(line); found != nil {
		r.kind = found[1]
	} else if found := xevPixel.FindStringSubmatch(line); found != nil {
		r.x, r.y = found[1], found[2]
	} else if found := xevState.FindStringSubmatch(line); found != nil {
		state, _ := strconv.ParseInt(found[1], 0, 32)
		return r.readState(state, found[2])
	} else if found := xevCharacter.FindStringSubmatch(line); found != nil && r.kind == "KeyPress" {
		return r.readCharacter(found[1])
	}
	return nil
}

func (r *xevReader) readState(state int64, button string) *sim.Event {
	const ctrl, anyButton = 0x4, 0x1f00
	how := ""
	if state&(ctrl|anyButton) != 0 {
		how = history.HeldDown
	}
	switch {
	case r.kind == "KeyPress" && how != "":
		r.typedHow = how
	case r.kind == "ButtonPress" && button == "3":
		return r.landed("drag", "", `"from_x":%s,"from_y":%s`, r.x, r.y)
	case r.kind == "ButtonPress":
		r.pressed = true
		return r.landed("click", how, `"x":%s,"y":%s`, r.x, r.y)
	case r.kind == "ButtonRelease" && button == "1" && !r.pressed:
		return r.landed("click", releaseOnly, `"x":%s,"y":%s`, r.x, r.y)
	case r.kind == "ButtonRelease" && button == "1":
		r.pressed = false
	}
	return nil
}

func (r *xevReader) readCharacter(character string) *sim.Event {
	r.typed += character
	if !strings.HasSuffix(r.typed, ".") {
		return nil
	}
	text, how := r.typed, r.typedHow
	r.typed, r.typedHow = "", ""
	if text != (history.Input{ID: history.IDInText(text)}).Text() {
		how = history.Garbled
	}
	return r.landed("type_text", how, `"text":%q`, text)
}

func (r *xevReader) landed(tool, how, format string, values ...any) *sim.Event {
	args := fmt.Appendf(nil, `{"window_id":%d,"delivery_mode":"foreground",%s}`, r.window, fmt.Sprintf(format, values...))
	return &sim.Event{Kind: sim.Landed, Tool: tool, Window: r.window, Args: args, Text: how}
}

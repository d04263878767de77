package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// SGR parameters.
const (
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// narrator prints calls and the session's events as one story.
type narrator struct {
	out    io.Writer
	color  bool
	events <-chan deskhand.Event

	scenes int
	// lost is when the session last lost a driver.
	lost time.Time
	// failure is the first error in writing.
	failure error
}

func (n *narrator) line(format string, args ...any) {
	_, err := fmt.Fprintln(n.out, strings.TrimRight(fmt.Sprintf(format, args...), " "))
	n.failure = cmp.Or(n.failure, err)
}

func (n *narrator) paint(style, text string) string {
	if !n.color {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (n *narrator) scene(heading string) {
	n.scenes++
	n.line("\n%s", n.paint(bold, fmt.Sprintf("%d. %s", n.scenes, heading)))
}

func (n *narrator) fault(format string, args ...any) {
	n.line("   %s", n.paint(red, "$ "+fmt.Sprintf(format, args...)))
}

func (n *narrator) remark(text string) { n.line("   %s", n.paint(dim, "# "+text)) }

// report prints a call's result among the events that came with it. A lost
// answer is told first, since the events are then its consequences.
func (n *narrator) report(ctx context.Context, label string, result deskhand.Result) {
	if result.Outcome == messages.Unknown && !result.Replayed {
		defer n.follow(ctx, messages.EventAction, messages.EventGeneration)
	} else {
		n.catchUp(ctx)
	}
	detail := cmp.Or(string(result.Code), string(result.Effect))
	if result.Replayed {
		detail = "replayed: nothing was sent"
	}
	n.result(label, result, detail)
}

func (n *narrator) result(label string, result deskhand.Result, detail string) {
	style := yellow
	if result.OK {
		style = green
	}
	n.line("   %-24s %s %s", label, n.paint(style, fmt.Sprintf("%-10s", result.Outcome)), visible.Text(detail))
}

// catchUp prints the events up to the one that ends the last call.
func (n *narrator) catchUp(ctx context.Context) { n.follow(ctx, messages.EventAction) }

// follow prints events until one of each awaited kind has come, or the session has failed.
func (n *narrator) follow(ctx context.Context, awaited ...messages.EventKind) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for len(awaited) > 0 {
		select {
		case event, open := <-n.events:
			n.event(event)
			if !open || event.State == messages.StateFailed {
				return
			}
			awaited = slices.DeleteFunc(awaited, func(kind messages.EventKind) bool { return kind == event.Kind })
		case <-ctx.Done():
			return
		}
	}
}

func (n *narrator) event(e deskhand.Event) {
	var text string
	switch {
	case e.Kind == messages.EventGeneration:
		text = fmt.Sprintf("ready: driver %d, pid %d", e.Generation, e.DriverPID)
		if !n.lost.IsZero() {
			text += fmt.Sprintf(", %d ms after the loss", e.Time.Sub(n.lost).Milliseconds())
		}
	case e.Kind != messages.EventState || e.State == messages.StateReady:
		return
	case e.State == messages.StateSuspect:
		n.lost = e.Time
		fallthrough
	case e.State == messages.StateFailed:
		text = string(e.State) + ": " + visible.Text(e.Reason)
	default:
		text = string(e.State)
	}
	n.line("   %s", n.paint(dim, "  session "+text))
}

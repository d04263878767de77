package cua

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// The most characters in one call. The driver does not look at its window while
	// it types, so a piece that follows the focus is short.
	maxForegroundPiece, maxBackgroundPiece, maxInsertedPiece = 100, 1000, 50_000
	// timePerKey is three times what the driver takes on a quiet machine.
	timePerKey = 30 * time.Millisecond
	// A piece of at most this many characters gets no more than the call's own timeout.
	shortPiece = 50

	// routeAccessibility is the driver's name for text that it inserts without keys.
	routeAccessibility = "accessibility"
)

// sendText enters text in the way that gets it there whole. In the foreground on
// the engine's own display, that is the real keyboard, unless the driver can insert it.
func (b *Backend) sendText(ctx context.Context, in *surface.Input, w surface.Writer, r *surface.Report) error {
	onDisplay, inserts := in.Screen == nil && b.display.Has(ctx, in.Window), false
	if onDisplay && (in.Foreground() && in.At.Element != nil || !in.Foreground() && !surface.IsASCII(in.Text)) {
		// Given no text, the driver tells which route it would take, and if that
		// is keys it gives the element the focus.
		if _, err := b.call(ctx, in, textRequest(in, in.At, ""), r); !r.OK {
			return err
		}
		inserts, r.Result = r.Route == routeAccessibility, m.Result{}
	}
	if onDisplay && in.Foreground() && !inserts {
		return b.display.Devices(ctx, in, w, r).TypeInput(ctx)
	}
	return b.typeInPieces(ctx, in, r, inserts)
}

func textRequest(in *surface.Input, at surface.Spot, text string) driver.Request {
	if in.Raw == nil {
		return aimed(in, typing(text).on(at))
	}
	piece := in.Raw.Without()
	if at.IsZero() {
		piece = in.Raw.Without("element_token", "element_index", "snapshot_id", "x", "y")
	}
	piece.Args["text"] = gjson.AppendJSONString(nil, text)
	return pinned(in, piece)
}

// typeInPieces sends each piece at most once, and looks at the window between them.
// inserts says that the driver is known to go through accessibility.
func (b *Backend) typeInPieces(ctx context.Context, in *surface.Input, r *surface.Report, inserts bool) error {
	text, at, sure := []rune(in.Lines()), in.At, true
	var frontBefore surface.Window
	if in.Foreground() && !inserts && in.Screen == nil && len(b.nextPiece(text, true, false)) < len(text) {
		frontBefore, _ = b.Receiver(ctx, nil) // Without it, only the target may be in front.
	}
	for p := (surface.Progress{All: len(text), Unit: "characters"}); p.Sent < p.All; r.Progress = p {
		piece := b.nextPiece(text[p.Sent:], in.Foreground(), inserts)
		padding, patience := "", time.Duration(max(len(piece)-shortPiece, 0))*timePerKey
		if inserts {
			padding, patience = b.paddingFor(piece, in.Window), 0
		}
		req := textRequest(in, at, string(piece)+padding)
		req.Patience = patience
		_, err := b.call(ctx, in, req, r)
		if p.Sent += len(piece); !r.OK {
			if len(piece) < p.All && (r.Outcome == m.Delivered || r.Outcome == m.Unknown || errors.Is(err, m.Unknown)) {
				r.Progress = p
			}
			return err
		}
		if sure = sure && r.Effect == m.EffectConfirmed; !sure && r.Effect == m.EffectConfirmed {
			r.Effect = m.EffectUnverifiable // The whole is no surer than its parts.
		}
		if inserts = r.Route == routeAccessibility; !inserts { // To aim again would move the caret, or undo a Tab.
			at = surface.Spot{}
		}
		isLast, endsLine, followsFocus := p.Sent == p.All, piece[len(piece)-1] == '\n', in.Foreground() && !inserts
		if !isLast || followsFocus && !endsLine && in.Screen == nil {
			err := b.checkStillThere(ctx, in, frontBefore, followsFocus && !isLast)
			left := errors.Is(err, m.CodeTargetChanged)
			if !left || endsLine { // Otherwise the window may have gone in mid-piece.
				p.Arrived = p.Sent
			}
			if r.Progress = p; left || err != nil && !isLast {
				return surface.Unsent(err)
			}
		}
		if p.Arrived = p.Sent; isLast && (p.All > len(piece) || padding != "") {
			r.Message, r.Delivery.DeliveredCount = "", p.All // The driver did not speak of the text as it was given.
		}
	}
	r.ReadBack = trustOf(in, r)
	return nil
}

func trustOf(in *surface.Input, r *surface.Report) surface.ReadBack {
	if in.Kind == m.Type && r.Route == routeAccessibility {
		return surface.MayCut
	}
	return surface.MayDiffer
}

// nextPiece returns the start of text that one call may take.
func (b *Backend) nextPiece(text []rune, foreground, inserts bool) []rune {
	switch {
	case inserts:
		return text[:min(len(text), maxInsertedPiece)]
	case !foreground:
		return text[:min(len(text), maxBackgroundPiece)]
	}
	piece := text[:min(len(text), maxForegroundPiece)]
	if end := slices.Index(piece, '\n'); end >= 0 { // Enter may close the window.
		piece = piece[:end+1]
	}
	// On Linux the driver swaps or drops characters when one call has several beyond ASCII.
	beyondASCII := func(r rune) bool { return r > unicode.MaxASCII }
	if first := slices.IndexFunc(piece, beyondASCII); first >= 0 && b.OS == "linux" {
		if second := slices.IndexFunc(piece[first+1:], beyondASCII); second >= 0 {
			piece = piece[:first+1+second]
		}
	}
	return piece
}

// repeatKey sends a press at a time, and looks at the window between them.
func (b *Backend) repeatKey(ctx context.Context, in *surface.Input, req driver.Request, r *surface.Report) error {
	for sent := 1; ; sent++ {
		if _, err := b.call(ctx, in, req, r); !r.OK || sent == in.Repeat {
			return err
		}
		r.Progress = surface.Progress{Arrived: sent, Sent: sent, All: in.Repeat, Unit: "presses"}
		if err := b.checkStillThere(ctx, in, surface.Window{}, true); err != nil {
			return surface.Unsent(err)
		}
	}
}

// checkStillThere fails if the input's window has gone or, with needsFocus, if another
// has come in front of it. A driver may put the earlier front window back itself.
func (b *Backend) checkStillThere(ctx context.Context, in *surface.Input, frontBefore surface.Window, needsFocus bool) error {
	now := &in.Window
	if in.Screen == nil {
		var err error
		if now, err = b.Locate(ctx, in.Window); now == nil {
			return cmp.Or(err, error(surface.NotSent(m.CodeTargetChanged, "the window has gone")))
		}
	}
	front, err := *now, error(nil)
	if needsFocus || in.Screen != nil {
		front, err = b.Receiver(ctx, nil)
	}
	switch {
	case now.ShowsOwnPage() || front.Is(*now) && front.ShowsOwnPage():
		return surface.NotSent(m.CodeTargetChanged, "the window shows the approval page")
	case err == nil && !front.Is(*now) && (in.Screen != nil || front.ZIndex > now.ZIndex && !front.Is(frontBefore)):
		return surface.NotSent(m.CodeTargetChanged, "another window has come to the front")
	}
	return err
}

// paddingFor returns what must follow text for all of it to be inserted through
// accessibility. The driver gives the text's length in characters, and a toolkit
// that counts otherwise cuts the text. The padding is exactly what it cuts off.
func (b *Backend) paddingFor(text []rune, w surface.Window) string {
	if !cutsText(b.host.DriverVersion()) {
		return ""
	}
	switch traits := b.Machine().Traits(w.Window); {
	case traits.Has(apps.CountsUTF16):
		return strings.Repeat(" ", len(utf16.Encode(text))-len(text))
	case traits.Has(apps.CountsBytes):
		return strings.Repeat(" ", len(string(text))-len(text))
	default:
		return ""
	}
}

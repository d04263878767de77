package computer

import (
	"cmp"
	"context"
	"slices"
	"time"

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
)

func (t *Tool) textRequest(c *change, at spot, text string) Request {
	if c.raw != nil {
		return t.pinned(c, c.raw.withText(text, at != spot{}))
	}
	return t.requestAt(c, at, toolCall{"type_text", func(a *Args) { a.Text("text", text) }})
}

// typeByDriver sends text in pieces, each at most once, and looks at the target
// between them. inserts says that the driver is known to go through accessibility.
func (t *Tool) typeByDriver(ctx context.Context, c *change, text []rune, inserts bool) (res m.Result) {
	target, at := t.View.target.window, c.spot
	followsFocus := func() bool { return c.Delivery == m.Foreground && !inserts }
	var frontBefore *window
	if followsFocus() && len(t.nextPiece(text, true, false)) < len(text) {
		frontBefore, _ = t.frontWindow(ctx) // Without it, only the target may be in front.
	}
	for landed := 0; landed < len(text); {
		piece := t.nextPiece(text[landed:], followsFocus(), inserts)
		padding, patience := "", time.Duration(max(len(piece)-shortPiece, 0))*timePerKey
		if inserts {
			padding, patience = t.paddingFor(piece, target.PID), 0
		}
		req := t.textRequest(c, at, string(piece)+padding)
		req.Patience = patience
		before := res
		res, _ = t.call(ctx, c, req)
		if !res.OK {
			return t.stoppedAt(res, landed, len(piece), len(text))
		}
		if landed > 0 && before.Effect != m.EffectConfirmed && res.Effect == m.EffectConfirmed {
			res.Effect = before.Effect // The whole is no surer than its parts.
		}
		inserts = res.Route == routeAccessibility
		if !inserts { // To aim again would move the caret, or undo a Tab.
			at = spot{}
		}
		isLast, endsLine := landed+len(piece) == len(text), piece[len(piece)-1] == '\n'
		if !isLast || followsFocus() && !endsLine {
			if err := t.checkStillThere(ctx, &target, frontBefore, followsFocus() && !isLast); err != nil {
				return t.interrupted(c, res, err, landed, piece, len(text))
			}
		}
		landed += len(piece)
		if isLast && (landed > len(piece) || padding != "") {
			res.Message, res.Delivery.DeliveredCount = "", landed // The driver did not speak of the text as it was given.
			advise(&res)
		}
	}
	return res
}

// nextPiece returns the start of text that one call may take.
func (t *Tool) nextPiece(text []rune, followsFocus, inserts bool) []rune {
	switch {
	case inserts:
		return text[:min(len(text), maxInsertedPiece)]
	case !followsFocus:
		return text[:min(len(text), maxBackgroundPiece)]
	}
	piece := text[:min(len(text), maxForegroundPiece)]
	if end := slices.Index(piece, '\n'); end >= 0 { // Enter may close the window.
		piece = piece[:end+1]
	}
	if first := slices.IndexFunc(piece, beyondASCII); first >= 0 && mixesUpBorrowedKeys(t.OS) {
		if second := slices.IndexFunc(piece[first+1:], beyondASCII); second >= 0 {
			piece = piece[:first+1+second]
		}
	}
	return piece
}

// checkStillThere fails if the target has gone or, with needsFocus, if a window
// has come in front of it. A driver may put the earlier front window back itself.
func (t *Tool) checkStillThere(ctx context.Context, target, frontBefore *window, needsFocus bool) error {
	now, err := t.locate(ctx, target)
	switch {
	case err != nil:
		return err
	case now == nil:
		return partly("the window has gone")
	case showsPage(now):
		return partly("the window shows the approval page")
	case !needsFocus:
		return nil
	}
	front, err := t.frontWindow(ctx)
	if front != nil && front.ZIndex > now.ZIndex && !front.is(target) && (frontBefore == nil || !front.is(frontBefore)) {
		return partly("another window has come to the front")
	}
	return err
}

func (t *Tool) frontWindow(ctx context.Context) (*window, error) {
	all, err := t.windows(ctx, 0)
	if len(all) == 0 {
		return nil, err
	}
	return &all[0], nil
}

// interrupted is the result of text whose target failed a check after a piece.
func (t *Tool) interrupted(c *change, res m.Result, cause error, landed int, piece []rune, all int) m.Result {
	failure := Failed(c.Kind, cause)
	sent := landed + len(piece)
	if failure.Outcome != m.Delivered && sent == all { // Only the look afterwards failed.
		return res
	}
	if failure.Outcome != m.Delivered || piece[len(piece)-1] == '\n' {
		landed = sent
	}
	stopped := t.failedInput(c, &m.Error{Outcome: m.Delivered, Code: failure.Code, Cause: failure.Cause,
		Message: "typing stopped, because " + failure.Message + "; " + howFar(landed, sent, all)})
	stopped.Route, stopped.Delivery = res.Route, m.Delivery{Mode: res.Delivery.Mode, DeliveredCount: landed}
	return stopped
}

// stoppedAt restates the failure of one piece as that of the whole text.
func (t *Tool) stoppedAt(res m.Result, landed, piece, all int) m.Result {
	if piece == all || landed == 0 && (res.Outcome == m.NotSent || res.Outcome == m.Refused) {
		return res
	}
	sent := landed + piece
	if res.Outcome == m.NotSent || res.Outcome == m.Refused {
		res.Outcome, res.Effect, sent = m.Delivered, m.EffectPartial, landed
	}
	res.Message = cmp.Or(res.Message, "a piece failed") + "; " + howFar(landed, sent, all)
	res.Delivery.DeliveredCount, res.Escalation = landed, m.Escalation{}
	t.View.RequireCapture()
	advise(&res)
	return res
}

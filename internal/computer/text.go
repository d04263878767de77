package computer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// routeAccessibility is the driver's name for text that it inserts without keys.
const routeAccessibility = "accessibility"

const mayLosePaste = "the browser was too busy to be sure that it took the text, which was pasted; check it"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// checkText refuses characters that no route would enter as text.
func checkText(text string) error {
	for _, r := range text {
		if unicode.IsControl(r) && !strings.ContainsRune("\n\r\t\b\x1b", r) {
			return notSent(m.CodeInvalidAction, "the text holds the control character %U; leave it out, and press keys with the key action", r)
		}
	}
	return nil
}

// sendText enters text by the route that gets it there whole:
//
//   - In the foreground on X11, the engine types it, unless it is for an element
//     that takes text through accessibility.
//   - Otherwise the driver gets it, in pieces.
func (t *Tool) sendText(ctx context.Context, c *change) m.Result {
	text := []rune(lineEnds.Replace(c.Text))
	onDisplay, foreground := t.targetIsOnDisplay(ctx), c.Delivery == m.Foreground
	inserts := false
	if onDisplay && (foreground && c.spot.element != nil || !foreground && !isASCII(text)) {
		// Given no text, the driver tells which route it would take, and if that
		// is keys it gives the element the focus.
		res, _ := t.call(ctx, c, t.textRequest(c, c.spot, ""))
		if !res.OK {
			return res
		}
		inserts = res.Route == routeAccessibility
	}
	var res m.Result
	if onDisplay && foreground && !inserts {
		res = t.typeDirectly(ctx, c, text)
	} else {
		res = t.typeByDriver(ctx, c, text, inserts)
	}
	if res.OK && t.View.target != nil && correctsTyping(t.View.target.App) {
		res.Notes = append(res.Notes, "this app's AutoCorrect may have changed the text; check it")
	}
	if !isASCII(text) {
		t.readBack(ctx, c, string(text), &res)
	}
	return res
}

// textOf says how the engine should type runes for c.
func (t *Tool) textOf(ctx context.Context, c *change, target *window, runes []rune) x11.Text {
	fields := t.possibleFields(c)
	mayBePassword := len(fields) == 0 || slices.ContainsFunc(fields, func(e m.Element) bool { return isPassword(e.Role) })
	text := x11.Text{
		Runes:            runes,
		MayPaste:         t.PrivateDesktop || !mayBePassword,
		MayLoseClipboard: t.PrivateDesktop,
		PasteAll:         strings.HasSuffix(target.Title, "LibreOffice Writer"),
		Multiline:        slices.ContainsFunc(fields, isMultiline),
		NarrowKeys:       isChromium(target.App),
		AwaitIdle:        func(limit time.Duration) bool { return t.awaitRest(ctx, target.PID, limit) },
	}
	if t.PageIsLive { // Enter in a browser can lead to the approval page.
		text.AfterKey = func() error {
			now, err := t.locate(ctx, target)
			if now != nil && showsPage(now) {
				return x11.Stop("the window shows the approval page")
			}
			return err
		}
	}
	return text
}

func (t *Tool) typeDirectly(ctx context.Context, c *change, runes []rune) m.Result {
	window, check := t.View.target.WindowID, func(*m.Result) {}
	res := t.typeInto(ctx, c, t.textOf(ctx, c, &t.View.target.window, runes), func(in *x11.Input) (int64, error) {
		err := t.focusSpot(ctx, in, c)
		if err == nil && c.spot.pixel == nil {
			check = t.watchPageField(ctx, string(runes))
		}
		return window, err
	})
	check(&res)
	return res
}

// typeInto types text into the window that focus gives the keyboard.
func (t *Tool) typeInto(ctx context.Context, c *change, text x11.Text, focus func(*x11.Input) (window int64, err error)) m.Result {
	var typed x11.Typed
	res := t.direct(ctx, c, func(in *x11.Input) error {
		window, err := focus(in)
		if err != nil {
			return err
		}
		typed, err = in.Type(ctx, window, text)
		stop, stopped := errors.AsType[x11.Stop](err)
		checkFailed, _ := errors.AsType[*m.Error](err)
		switch {
		case typed.Sent == 0:
			return afterClick(c, err)
		case stopped:
			return partly("typing stopped, because %v", stop)
		case checkFailed != nil:
			return partly("typing stopped, because the window could not be checked (%s)", checkFailed.Message)
		default:
			return err
		}
	})
	res.Delivery.DeliveredCount = typed.Sent
	if res.OK && typed.Doubtful {
		res.Notes = append(res.Notes, mayLosePaste)
	}
	if !res.OK && typed.Sent > 0 {
		res.Delivery.DeliveredCount = typed.Read
		res.Message += "; " + howFar(typed.Read, typed.Sent, len(text.Runes))
	}
	return res
}

// possibleFields returns the elements that c's text could go to, as far as they
// are known. The driver does not say which one has the focus.
func (t *Tool) possibleFields(c *change) []m.Element {
	switch captured := t.View.capture; {
	case captured == nil:
		return nil
	case c.Element != nil:
		element, _ := captured.element(*c.Element)
		return []m.Element{element}
	default:
		return captured.all()
	}
}

func isMultiline(e m.Element) bool {
	const tallestLine = 60 // pixels
	return (e.Role == "text" || e.Role == "entry") && e.Bounds.Height > tallestLine
}

// howFar tells of text of which some characters landed, and more were sent.
func howFar(landed, sent, all int) string {
	told := fmt.Sprintf("the first %d of %d characters reached the window", landed, all)
	if sent > landed {
		told += fmt.Sprintf(", and the next %d may have", sent-landed)
	}
	return told
}

func isASCII(text []rune) bool { return !slices.ContainsFunc(text, beyondASCII) }

func beyondASCII(r rune) bool { return r > unicode.MaxASCII }

package surfacetest

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/testrig/till"
	m "github.com/deskhand-engine/deskhand/messages"
)

// In these cases the app changes between the capture and the input.

func (s *suite) clickLands() {
	if res := s.click("Elm"); !res.OK || res.Route != s.Route {
		s.Errorf("the click went by %q, want %q", res.Route, s.Route)
	}
	s.wantLanded("Elm")
}

func (s *suite) typing(text string) m.Action {
	a := s.on(m.Type, "Note")
	a.Text = text
	return a
}

func (s *suite) textLands() {
	const text = "Total is 1250"
	s.wantOK(s.do(s.ctx, s.typing(text)))
	s.wantLanded(text)
}

func (s *suite) buttonsReordered() {
	s.change(func(f *till.Face) { f.Buttons = [3]string{"Ash", "Oak", "Elm"} })
	if res := s.click("Elm"); s.ByName && res.OK {
		s.wantLanded("Elm")
	} else {
		s.wantChanged(res, "Oak")
	}
}

func withMiddle(label string) till.Face {
	face := till.FirstFace
	face.Buttons[1] = label
	return face
}

func (s *suite) priceChangesDuringApproval() {
	s.show(withMiddle("Pay 10 EUR"))
	grants, err := s.engine.Grants(s.ctx)
	s.must(err)
	for _, grant := range grants {
		s.must(s.engine.Revoke(s.ctx, grant))
	}
	s.setHooks(nil, func(request m.ApprovalRequest) {
		if err := s.app.Show(s.ctx, withMiddle("Pay 990 EUR")); err != nil || request.Element == nil || request.Element.Label != "Pay 10 EUR" {
			s.Errorf("the approver was shown %+v (%v)", request.Element, err)
		}
	})
	s.wantChanged(s.click("Pay"), "Pay 990 EUR")
}

func (s *suite) countChangesOnce() {
	s.show(withMiddle("Erase 3 files"))
	s.change(func(f *till.Face) { f.Buttons[1] = "Erase 300 files" })
	s.wantChanged(s.click("Erase"), "Erase 300 files")
}

func (s *suite) onPixelOf(label string) m.Action {
	at := s.find(label).Bounds
	return m.Action{Kind: m.Click, Coordinate: &m.Point{X: at.X + at.Width/2, Y: at.Y + at.Height/2}, Delivery: s.Delivery}
}

func (s *suite) buttonUnderPixelChanges() {
	s.change(func(f *till.Face) { f.Buttons[1] = "Burn" })
	s.wantChanged(s.do(s.ctx, s.onPixelOf("Elm")), "Burn")
}

func (s *suite) buttonUnderPixelChangesAfterInput() {
	s.wantOK(s.do(s.ctx, s.onPixelOf("Oak")))
	s.until("the first click", func() bool { return len(s.sofar()) > 0 })
	s.kept = nil
	s.buttonUnderPixelChanges()
}

func (s *suite) fieldRelabelled() {
	s.change(func(f *till.Face) { f.Field = "Recipient" })
	s.wantChanged(s.do(s.ctx, s.typing("private")), "Recipient")
}

func (s *suite) rowChanges() {
	s.change(func(f *till.Face) { f.Row = "Invoice of Baker" })
	s.wantChanged(s.click("Delete"), "Baker")
}

func (s *suite) neighbourChanges() {
	s.change(func(f *till.Face) { f.Buttons[2] = "Yew" })
	s.wantOK(s.click("Elm"))
	s.wantLanded("Elm")
}

// clickWhileTicking clicks a button whose number has gone down since the capture, and goes on doing so.
func (s *suite) clickWhileTicking(format string) m.Result {
	const period = 400 * time.Millisecond // A slow app and a slow reading must both fit within settle.Tick.
	ticked, stop := make(chan struct{}), make(chan struct{})
	var ticking sync.WaitGroup
	defer ticking.Wait()
	defer close(stop)
	s.show(withMiddle(fmt.Sprintf(format, 2999)))
	ticking.Go(func() {
		for n := 2998; s.app.Show(s.ctx, withMiddle(fmt.Sprintf(format, n))) == nil; n-- {
			if n == 2998 {
				close(ticked)
			}
			select {
			case <-stop:
				return
			case <-time.After(period):
			}
		}
	})
	select {
	case <-ticked:
	case <-s.ctx.Done():
	}
	time.Sleep(s.Lag)
	return s.click(strings.Fields(format)[0])
}

func (s *suite) countdownTicks() {
	s.wantOK(s.clickWhileTicking("Skip in %d s"))
	if got := s.landed(); len(got) != 1 || !strings.HasPrefix(got[0], "Skip") {
		s.Errorf("the app got %q", got)
	}
}

func (s *suite) priceTicks() { s.wantChanged(s.clickWhileTicking("Buy for $%d"), "Buy for $2") }

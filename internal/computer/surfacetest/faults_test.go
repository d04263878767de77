package surfacetest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	m "github.com/deskhand-engine/deskhand/messages"
)

// In these cases the caller leaves, a person takes over, or the app freezes or dies.
// Timing decides among several results, so each is held only to being true.

// frozenFor is how long a caller waits for a frozen app, unless the run is thorough.
const frozenFor = 700 * time.Millisecond

func (s *suite) faultsAtEachStep() {
	for _, step := range []string{"route", "approve", "seat", "check", "journal", "write", "judge"} {
		if step == "seat" && s.Delivery != m.Foreground {
			continue
		}
		s.run("a cancel at "+step, func(s *suite) { s.cancelAt(step) })
		if thorough || step == "check" || step == "write" {
			s.run("a freeze at "+step, func(s *suite) { s.freezeAt(step) })
			s.run("a death at "+step, func(s *suite) { s.deathAt(step) })
		}
	}
}

// doWith has strike run once, on the worker, as that reaches a step of the action.
func (s *suite) doWith(ctx context.Context, a m.Action, step string, strike func()) m.Result {
	s.Helper()
	struck := make(chan struct{})
	once := sync.OnceFunc(func() {
		defer close(struck)
		strike()
	})
	s.setHooks(func(reached string) {
		if reached == step {
			once()
		}
	}, nil)
	res := s.do(ctx, a)
	select {
	case <-struck:
	case <-s.ctx.Done():
		s.Fatalf("the input never reached the step %q", step)
	}
	s.setHooks(nil, nil)
	return res
}

// report is must for another goroutine than the test's.
func (s *suite) report(err error) {
	if err != nil {
		s.Error(err)
	}
}

func (s *suite) cancelAt(step string) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	res := s.doWith(ctx, s.on(m.Click, "Elm"), step, cancel)
	if step != "write" && step != "judge" && res.Outcome != m.NotSent {
		s.Error("a call that was cancelled before its write is not said to be unsent")
	}
	s.wantTrue(res, "Elm", s.landed(), false)
}

// impatient returns a context for a call to a frozen app, and what starts its clock.
func (s *suite) impatient() (ctx context.Context, frozen func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	s.Cleanup(cancel)
	return ctx, func() {
		if !thorough {
			time.AfterFunc(frozenFor, cancel)
		}
	}
}

func (s *suite) freezeAt(step string) {
	ctx, frozen := s.impatient()
	res := s.doWith(ctx, s.on(m.Click, "Elm"), step, func() {
		s.report(s.app.Freeze(s.ctx))
		frozen()
	})
	before := len(s.sofar())
	s.thaw()
	landed := s.landed()
	if len(landed) > before && !res.MayStillLand && !s.Stoppable {
		s.Error("the click landed after its call, which gave no warning")
	}
	s.wantTrue(res, "Elm", landed, false)
}

func (s *suite) deathAt(step string) {
	app := s.app
	res := s.doWith(s.ctx, s.on(m.Click, "Elm"), step, func() { s.report(app.Quit(s.ctx)) })
	s.app = nil
	s.awaitQuiet()
	s.wantTrue(res, "Elm", s.landed(), true)
}

func (s *suite) thaw() { s.must(s.app.Thaw(s.ctx)) }

func (s *suite) quit() {
	s.must(s.app.Quit(s.ctx))
	s.app = nil
}

// awaitQuiet waits until a person could take over, and hands the screen back.
func (s *suite) awaitQuiet() {
	s.Helper()
	s.until("a pause with no warning", func() bool {
		if s.ByName { // Only a call can ask the driver whether the app has caught up.
			s.do(s.ctx, capture)
		}
		err := s.session.Pause(s.ctx)
		if !errors.Is(err, deskhand.ErrMayStillLand) {
			s.must(err)
		}
		s.must(s.session.Resume(s.ctx))
		return err == nil
	})
}

func (s *suite) freezesAtPress(click m.Action, end func()) {
	s.must(s.app.FreezeAtPress(s.ctx))
	ctx, frozen := s.impatient()
	var waiting sync.WaitGroup
	waiting.Go(func() {
		s.report(s.app.AwaitFrozen(s.ctx))
		if click.Coordinate == nil { // The driver takes a pixel, and soon gives up by itself.
			frozen()
		}
	})
	res := s.do(ctx, click)
	waiting.Wait()
	ctx, frozen = s.impatient()
	frozen()
	seen := s.do(ctx, capture)
	ctx, frozen = s.impatient()
	frozen()
	paused := s.session.Pause(ctx)
	s.must(s.session.Resume(s.ctx))

	end()
	died := s.app == nil
	s.awaitQuiet()
	landed := s.landed()
	s.wantTrue(res, "Elm", landed, died)
	if len(landed) == 0 {
		return
	}
	if !res.MayStillLand && !s.Stoppable {
		s.Error("the click landed after its call, which gave no warning")
	}
	if seen.OK && !strings.Contains(seen.Text(), "may still land") {
		s.Error("the click landed after a capture that gave no warning")
	}
	if !errors.Is(paused, deskhand.ErrMayStillLand) && !errors.Is(paused, context.Canceled) {
		s.Errorf("the click landed after a pause that gave %v", paused)
	}
}

func (s *suite) pauseWhileTyping() {
	text := strings.Repeat("typing ", 25)
	var typing sync.WaitGroup
	var res m.Result
	a := s.typing(text)
	typing.Go(func() { res = s.do(s.ctx, a) })
	defer typing.Wait()
	for len(s.sofar()) == 0 && s.ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	s.must(s.session.Pause(s.ctx)) // The app is well, so nothing is left to land.
	s.must(s.app.Sync(s.ctx))
	before := s.sofar()
	typing.Wait()
	s.must(s.session.Resume(s.ctx))
	s.must(s.session.Pause(s.ctx))
	s.must(s.session.Resume(s.ctx))
	got := s.landed()
	if !slices.Equal(got, before) || len(got) != 1 || !strings.HasPrefix(text, got[0]) {
		s.Fatalf("the app had %q at the pause, and then %q", before, got)
	}
	if res.OK && got[0] != text || res.Outcome == m.NotSent || res.Outcome == m.Refused {
		s.Errorf("the result is untrue of %q", got[0])
	}
}

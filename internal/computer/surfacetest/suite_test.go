package surfacetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/testrig/till"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// patience bounds each case. It is long because it only ever ends a failing one.
	patience = 3 * time.Minute
	// sentinel is the button whose press ends each case. What lands late lands before it.
	sentinel = "Done"
)

// suite is one Subject at work. Each case gets a copy with its own T.
type suite struct {
	*testing.T
	*shared
	ctx context.Context
}

type shared struct {
	Subject
	engine  *deskhand.Engine
	session *deskhand.Session
	app     App // nil once it has quit
	seen    m.Result
	kept    []till.Event // by the app, in this case

	mu     sync.Mutex
	onStep func(step string)
	onAsk  func(m.ApprovalRequest)
}

func newSuite(t *testing.T, subject Subject) *suite {
	t.Helper()
	s := &suite{T: t, shared: &shared{Subject: subject}, ctx: t.Context()}
	config := subject.Config
	config.Policy.Allow, config.Approver, config.Trace = []string{"cua:launch_app:*"}, approval.Func(s.approve), s.trace
	config.Driver.StartTimeout = patience
	var err error
	s.engine, err = deskhand.New(config)
	s.must(err)
	t.Cleanup(func() { s.must(s.engine.Close()) })
	s.session, err = s.engine.Session("suite")
	s.must(err)
	return s
}

func (s *shared) trace(actor, step string) {
	s.mu.Lock()
	onStep := s.onStep
	s.mu.Unlock()
	if actor == "worker" && onStep != nil {
		onStep(step)
	}
}

// approve says yes for the session, so that only a case that revokes that is asked again.
func (s *shared) approve(_ context.Context, request m.ApprovalRequest) (m.Decision, error) {
	s.mu.Lock()
	onAsk := s.onAsk
	s.mu.Unlock()
	if onAsk != nil {
		onAsk(request)
	}
	return m.Decision{Answer: m.AnswerSession}, nil
}

func (s *shared) setHooks(onStep func(string), onAsk func(m.ApprovalRequest)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onStep, s.onAsk = onStep, onAsk
}

// run gives a case a fresh capture of the app's first face.
func (s *suite) run(name string, test func(*suite)) {
	s.Run(name, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		c := &suite{T: t, shared: s.shared, ctx: ctx}
		defer c.tidy()
		c.show(till.FirstFace)
		c.kept, _ = nil, c.Take()
		test(c)
	})
}

// tidy undoes what a case that failed may have left.
func (s *suite) tidy() {
	s.setHooks(nil, nil)
	if s.Failed() && s.app != nil {
		ctx, cancel := context.WithTimeout(s.Context(), patience)
		defer cancel()
		_, _ = s.app.Thaw(ctx), s.session.Resume(ctx)
	}
}

func (s *suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// until polls, since neither an app nor its accessibility tree tells when it is ready.
func (s *suite) until(what string, holds func() bool) {
	s.Helper()
	for !holds() {
		select {
		case <-s.ctx.Done():
			s.Fatalf("waited in vain for %s", what)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (s *suite) do(ctx context.Context, a m.Action) m.Result {
	s.Helper()
	res, _ := s.session.Do(ctx, a) // It holds all that the error would.
	s.Logf("%.700s", res.Text())
	return res
}

var capture = m.Action{Kind: m.Capture, Title: till.Title}

// show gives the app a face, starting it if need be, and captures that.
func (s *suite) show(face till.Face) {
	s.Helper()
	if s.app == nil {
		s.do(s.ctx, m.Action{Kind: m.Capture, App: "screen"}) // After an unknown outcome a launch needs one.
		app, err := s.Start(s.ctx, s.session)
		s.must(err)
		s.app = app
	}
	s.must(s.app.Show(s.ctx, face))
	s.captureWith(face.Buttons[0])
}

func (s *suite) captureWith(label string) {
	s.Helper()
	s.until("a capture with "+label, func() bool {
		s.seen, _ = s.session.Do(s.ctx, capture)
		e := s.find(label)
		return e != nil && !e.Bounds.Empty()
	})
}

// change gives the app another face behind the engine's back.
func (s *suite) change(edit func(*till.Face)) {
	s.Helper()
	face := till.FirstFace
	edit(&face)
	s.must(s.app.Show(s.ctx, face))
	time.Sleep(s.Lag)
}

// find returns the last element that was seen whose label starts so, or nil.
func (s *suite) find(label string) *m.Element {
	for _, e := range slices.Backward(s.seen.Elements) {
		if strings.HasPrefix(e.Label, label) {
			return &e
		}
	}
	return nil
}

// on returns an action on an element of the last capture.
func (s *suite) on(kind m.Kind, label string) m.Action {
	s.Helper()
	e := s.find(label)
	if e == nil {
		s.Fatalf("no %q in %s", label, s.seen.Text())
	}
	return m.Action{Kind: kind, Element: new(e.Index), Delivery: s.Delivery}
}

func (s *suite) click(label string) m.Result {
	s.Helper()
	return s.do(s.ctx, s.on(m.Click, label))
}

// sofar returns what the app has told of in this case: labels, text and keys.
func (s *suite) sofar() (inputs []string) {
	s.kept = append(s.kept, s.Take()...)
	for i, e := range s.kept {
		if i > 0 && e.Typed != "" && s.kept[i-1].Typed != "" {
			inputs[len(inputs)-1] += e.Typed
		} else {
			inputs = append(inputs, e.Pressed+e.Typed+e.Key)
		}
	}
	return inputs
}

// landed returns all that has reached the app in this case, once the session is seen to work still.
func (s *suite) landed() []string {
	s.Helper()
	s.setHooks(nil, nil)
	face := till.FirstFace
	face.Buttons[0] = sentinel
	s.show(face)
	if res := s.click(sentinel); !res.OK || res.MayStillLand {
		s.Fatal("the session no longer works")
	}
	s.until("the last click", func() bool { return slices.Contains(s.sofar(), sentinel) })
	inputs := s.sofar()
	return inputs[:slices.Index(inputs, sentinel)]
}

func (s *suite) wantOK(res m.Result) {
	s.Helper()
	s.must(res.Err())
}

func (s *suite) wantLanded(want ...string) {
	s.Helper()
	if got := s.landed(); !slices.Equal(got, want) {
		s.Errorf("the app got %q, want %q", got, want)
	}
}

// wantChanged requires that nothing was sent, and that the result says what is there now.
func (s *suite) wantChanged(res m.Result, now string) {
	s.Helper()
	if res.Outcome != m.NotSent || res.Code != m.CodeTargetChanged || !strings.Contains(res.Message, now) {
		s.Errorf("want not_sent, target_changed and a word of %q", now)
	}
	s.wantLanded()
}

// wantTrue holds the result of a click on a button to what the app kept.
func (s *suite) wantTrue(res m.Result, label string, landed []string, mayBeLost bool) {
	s.Helper()
	var wrong string
	switch {
	case len(landed) > 1 || len(landed) == 1 && landed[0] != label:
		wrong = "was meant to land once"
	case res.Outcome == m.NotSent || res.Outcome == m.Refused:
		if len(landed) > 0 {
			wrong = "is said to have done nothing"
		}
	case res.Outcome == m.Delivered:
		if len(landed) == 0 && (!mayBeLost || res.Effect == m.EffectConfirmed) {
			wrong = "is said to be delivered"
		}
	case res.Outcome != m.Unknown:
		wrong = fmt.Sprintf("has the outcome %q", res.Outcome)
	}
	if wrong != "" {
		s.Errorf("the click on %s %s, and the app got %q", label, wrong, landed)
	}
}

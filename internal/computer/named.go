package computer

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/naming"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file finds the element that an action names by its label, when the action's turn comes.

// maxAmbiguous bounds the matches that are listed for a name that fits several.
const maxAmbiguous = 20

// A wish is one name of a plan, and the place in it for that element's number.
type wish struct {
	naming.Name
	number **int
}

func useFor(kind m.Kind) naming.Use {
	switch kind {
	case m.Type, m.SetValue, m.Key:
		return naming.ToFill
	case m.Read:
		return naming.ToRead
	default:
		return naming.ToPoint
	}
}

// wishesOf takes the names of a step that expects a screen, as a script's does, for whole ones.
func wishesOf(p *action.Plan) (wishes []wish) {
	first := wish{naming.Name{Label: p.Label, Role: p.Role, Within: p.Within, Use: useFor(p.Kind), Whole: p.Expect != ""}, &p.Element}
	if p.Kind == m.Drag {
		first.number = &p.FromElement
	}
	if p.Label+p.Role != "" {
		wishes = append(wishes, first)
	}
	if p.ToLabel != "" {
		wishes = append(wishes, wish{naming.Name{Label: p.ToLabel, Whole: first.Whole}, &p.ToElement})
	}
	return wishes
}

// A search is one look for a plan's names in one window.
type search struct {
	*sighting
	window  surface.Window
	matches []naming.Matches // for each name
	// unexpected says that the window lacks the text that the plan expects.
	unexpected bool
}

func (s *search) first(test func(naming.Matches) bool) int { return slices.IndexFunc(s.matches, test) }

func isMissing(found naming.Matches) bool   { return len(found.At) == 0 }
func isAmbiguous(found naming.Matches) bool { return len(found.At) > 1 }
func isInPart(found naming.Matches) bool    { return !found.Whole }

// byName finds the elements that p names, and then does the rest with their numbers.
// The window that has them becomes the target, and what was read of it its capture.
// An element that is drawn afresh before anything is sent is looked for again,
// unless a person has been asked about it.
func (t *Tool) byName(ctx context.Context, p *action.Plan, rest func(numbered *action.Plan) (m.Result, error)) (res m.Result, err error) {
	const attempts = 3
	for attempt, questions := 1, t.questions; ; attempt++ {
		res, err = t.tryName(ctx, p, rest)
		slipped := res.Outcome == m.NotSent && (res.Code == m.CodeTargetChanged || res.Code == m.CodeElementNotFound)
		if !slipped || attempt == attempts || t.questions != questions || t.View.target == nil {
			return res, err
		}
	}
}

func (t *Tool) tryName(ctx context.Context, p *action.Plan, rest func(numbered *action.Plan) (m.Result, error)) (res m.Result, err error) {
	if _, err := t.View.watched(&p.Action, surface.ToWindow); err != nil {
		return res, err
	}
	numbered := new(*p)
	wishes := wishesOf(numbered)
	s, err := observeUnder(t, t.View.generation, func() (*search, error) { return t.awaitNames(ctx, wishes, p.Expect) })
	if err != nil {
		return res, surface.Unsent(cmp.Or(ctx.Err(), err))
	}
	if s.unexpected || len(wishes) == 0 && len(s.Elements) > 0 && !t.View.isOnKnownSite(&s.Elements[0]) {
		shows := naming.Landmark(s.Elements, "", false, func(string) bool { return false })
		return res, surface.TargetChanged("%.80q was expected on a known screen, and the window is %.80q, which shows %.80q", p.Expect, s.window.Title, shows)
	}
	if i := s.first(isMissing); i >= 0 {
		return res, t.notFound(s, wishes[i].Name)
	}
	in := naming.ContextOf(s.Elements)
	c, err := t.adoptSearch(ctx, s, in)
	w := t.View.target
	if err != nil {
		return res, surface.Unsent(err)
	}
	if i := s.first(isAmbiguous); i >= 0 {
		return res, t.ambiguous(in, wishes[i].Name, s.matches[i].At)
	}
	if c.elsewhere && cmp.Or(p.FromElement, p.ToElement) != nil {
		return res, surface.ErrNoCapture
	}
	var notes []string
	for i, wish := range wishes {
		e := &c.Elements[s.matches[i].At[0]]
		if *wish.number = new(e.Index); !s.matches[i].Whole {
			notes = append(notes, fmt.Sprintf("%.80q was taken to be %s %.80q", wish.Label, m.Role(e.Role).Short(), cmp.Or(e.Label, e.Value)))
		}
	}
	c.fresh = s.reading
	res, err = rest(numbered)
	if c.fresh = nil; err != nil {
		res = t.failed(ctx, p.Kind, err)
	}
	if res.Notes = append(notes, res.Notes...); len(wishes) > 0 {
		res.Found = public(&c.Elements[s.matches[0].At[0]])
	}
	t.aimed = &View{target: w, capture: c}
	return res, nil
}

// awaitNames looks until the names fit, or their time is up.
func (t *Tool) awaitNames(ctx context.Context, wishes []wish, expect string) (s *search, err error) {
	v := t.View
	if v.stirred && (v.capture == nil || v.capture.Page == nil || v.browserHasKeys) { // A page's Reader waits by itself.
		surface.AwaitStill(ctx, t.Display, t.Machine(), v.target.Window, image.Rectangle{})
	}
	began := time.Now()
	settle.Every(ctx, 3*settle.Poll, settle.Appear, func() bool {
		switch s, err = t.searchApp(ctx, wishes, expect); {
		case err != nil:
			return !surface.Answered(err) // The window may have closed under the look.
		case s.unexpected || s.first(isMissing) >= 0:
			return false
		case s.first(isAmbiguous) >= 0 || s.first(isInPart) >= 0: // It may be about to make way for what was meant.
			return !v.stirred || time.Since(began) > settle.Glimpse
		default:
			return len(wishes) == 0 || wishes[0].Use == naming.ToRead || !s.Elements[s.matches[0].At[0]].Disabled
		}
	})
	return s, err
}

// searchApp returns the first window in which the names fit wholly, or else the first in which they fit at all.
func (t *Tool) searchApp(ctx context.Context, wishes []wish, expect string) (best *search, err error) {
	if err := t.View.Holds(surface.ToWindow); err != nil {
		return nil, err
	}
	for _, w := range t.windowsToSearch(ctx) {
		r, failure := t.reread(ctx, w, 0)
		if err = cmp.Or(err, failure); failure != nil {
			continue
		}
		s := &search{sighting: t.place(ctx, r, w), window: w, unexpected: expect != "" && !naming.Shows(r.Elements, w.Title, expect)}
		for _, wish := range wishes {
			s.matches = append(s.matches, naming.Find(s.Elements, w.Title, wish.Name, t.View.isOnKnownSite))
		}
		switch {
		case s.unexpected:
			best = cmp.Or(best, s)
		case s.first(isInPart) < 0:
			return s, nil
		case best == nil || best.unexpected || best.first(isMissing) >= 0 && s.first(isMissing) < 0:
			best = s
		}
	}
	if best == nil {
		return nil, cmp.Or(err, surface.TargetChanged("the window has closed, and its app has no other"))
	}
	return best, nil
}

// windowsToSearch returns the windows of the target's app that a name may mean,
// the likeliest first: those that the caller's input has opened, then the target and its relatives.
func (t *Tool) windowsToSearch(ctx context.Context) (windows surface.Windows) {
	current, told, open := t.View.target.Window, t.View.told, t.openWindows(ctx, true)
	own := open.Where(func(w surface.Window) bool { return w.PID == current.PID && w.OnScreen })
	add := func(those ...surface.Window) {
		for _, w := range those {
			if w = dialogOf(open, w); windows.Find(w.WindowID) == nil {
				windows = append(windows, w)
			}
		}
	}
	if t.View.touched && told.open != nil {
		add(own.Where(func(w surface.Window) bool { return told.open.Find(w.WindowID) == nil })...)
	}
	// A window that names no process is never listed as open.
	now := cmp.Or(open.Find(current.WindowID), t.Display.Windows(ctx).Find(current.WindowID))
	if now != nil || open == nil {
		add(*cmp.Or(now, &current))
	}
	add(own.Where(func(w surface.Window) bool { return w.Parent == current.WindowID })...)
	add(own.Where(func(w surface.Window) bool {
		return w.WindowID == current.Parent || now == nil && w.WindowID == told.window
	})...)
	if windows == nil {
		add(own[:min(len(own), 1)]...)
	}
	return windows
}

// adoptSearch makes a search the target's capture. The caller has not seen it, so
// its numbers and its pixels hold only where they still mean what they did.
func (t *Tool) adoptSearch(ctx context.Context, s *search, in *naming.Context) (*capture, error) {
	v, w := t.View, t.View.follow(s.window)
	if err := t.complete(ctx, w, s.sighting); err != nil {
		return nil, err
	}
	space, told := s.space().Within(v.maxPixels), v.told
	sameView := told.window == w.WindowID && told.document == s.Document && told.space.Area.Size() == space.Area.Size()
	if sameView && !space.HasPixels() {
		space = told.space.MovedTo(space.Frame)
	}
	wanted := make([]bool, len(s.Elements))
	for _, found := range s.matches {
		for _, at := range found.At {
			wanted[at] = true
		}
	}
	v.keep(v.ledgerOf(w.WindowID).number(w.WindowID, s.Snapshot, in, wanted, forName))
	c := newCapture(s.sighting, space)
	c.forName, c.elsewhere, c.otherPixels = true, told.window != w.WindowID, !sameView || told.space.Shown != space.Shown
	v.target, v.capture, v.stirred = w, c, false
	return c, nil
}

// ambiguous tells the caller of the matches, whose numbers it may then use.
func (t *Tool) ambiguous(in *naming.Context, name naming.Name, at []int) error {
	v := t.View
	failure := &choiceError{cause: surface.NotSent(m.CodeElementAmbiguous, "%d elements fit %s; add within or role, or give a number", len(at), name)}
	failure.screen.Mode = m.ModeAX
	for _, i := range at[:min(len(at), maxAmbiguous)] {
		e := v.capture.Elements[i].Element
		e.Row, e.Options, e.Within = 0, nil, shortContext(in.Around(i))
		failure.screen.Elements = append(failure.screen.Elements, e)
	}
	if v.capture.elsewhere {
		v.capture.elsewhere, v.told = false, shown{window: v.target.WindowID, open: v.told.open}
	}
	return failure
}

func (t *Tool) notFound(s *search, name naming.Name) error {
	isStranger := func(e *surface.Element) bool { return !t.View.isOnKnownSite(e) }
	strangers := naming.Find(s.Elements, s.window.Title, name, isStranger).At
	if len(s.Elements) > 0 && isStranger(&s.Elements[0]) {
		strangers = []int{0}
	}
	if len(strangers) > 0 {
		return surface.TargetChanged("a name is not looked for in %.100q, a site that has not been captured", s.Elements[strangers[0]].Site())
	}
	var nearest []string
	for _, e := range naming.Nearest(s.Elements, name) {
		nearest = append(nearest, fmt.Sprintf("%s %.60q", m.Role(e.Role).Short(), e.Label))
	}
	anywhere := name
	switch anywhere.Within = ""; {
	case nearest == nil:
		return surface.NotSent(m.CodeElementNotFound, "%.80q has no such elements with names; capture it", s.window.Title)
	case !isMissing(naming.Find(s.Elements, "", anywhere, t.View.isOnKnownSite)):
		return surface.NotSent(m.CodeElementNotFound, "%.80q has no %s, but has one elsewhere; find it with query", s.window.Title, name)
	default:
		return surface.NotSent(m.CodeElementNotFound, "%.80q has no %s; the nearest are %s", s.window.Title, name, strings.Join(nearest, ", "))
	}
}

// maxSites bounds the sites that a session remembers. The least recent is forgotten.
const maxSites = 32

// trust notes a site that the caller has captured, or has gone to by its address.
func (v *View) trust(site string) {
	if site != "" && (len(v.sites) == 0 || v.sites[0] != site) {
		others := slices.DeleteFunc(slices.Clone(v.sites), func(other string) bool { return other == site })
		v.sites = append([]string{site}, others[:min(len(others), maxSites-1)]...)
	}
}

func (v *View) isOnKnownSite(e *surface.Element) bool {
	site := e.Site()
	return site == "" || slices.Contains(v.sites, site)
}

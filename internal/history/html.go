package history

import (
	"cmp"
	"context"
	_ "embed" // for the template
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

//go:embed export.html
var exportTemplate string

// row is one line of the exported page.
type row struct {
	Time                        time.Time
	What, Place, Outcome, Notes string
	Failed                      bool
	Picture                     *Picture
	// File is set on the first row that shows the picture. Later ones refer to it.
	File   template.HTMLAttr
	Boxes  []messages.Rect
	Points []messages.Point
}

// WriteHTML writes a session's history as one page that loads nothing and runs
// no script. It holds one picture in memory at a time.
func WriteHTML(ctx context.Context, w io.Writer, from store.History, session Summary) error {
	page, err := template.New("").Parse(exportTemplate)
	if err != nil {
		return err
	}
	entries, err := Entries(ctx, from, session.ID, 0)
	if err != nil {
		return err
	}
	if err := page.ExecuteTemplate(w, "head", session); err != nil {
		return err
	}
	kept := map[string]bool{}
	for _, r := range rows(entries) {
		if err := r.attach(ctx, from, kept); err != nil {
			return err
		}
		if err := page.ExecuteTemplate(w, "row", r); err != nil {
			return err
		}
	}
	return page.ExecuteTemplate(w, "foot", nil)
}

// attach fetches the row's picture, unless kept already says whether there is one.
func (r *row) attach(ctx context.Context, from store.History, kept map[string]bool) error {
	if r.Picture == nil {
		return nil
	}
	if _, known := kept[r.Picture.Version]; !known {
		mimeType, file, err := Image(ctx, from, r.Picture.Version)
		if err != nil {
			return err
		}
		kept[r.Picture.Version] = file != nil
		// Neither part needs escaping, which would be most of an export's work.
		r.File = template.HTMLAttr(`href="data:` + mimeType + ";base64," + base64.StdEncoding.EncodeToString(file) + `"`)
	}
	if !kept[r.Picture.Version] {
		r.Picture, r.Notes = nil, join(r.Notes, "its picture is no longer kept")
	}
	return nil
}

func rows(entries []Entry) (all []row) {
	next := 0
	for _, e := range entries {
		if e.Number > next {
			all = append(all, row{Time: e.Time, What: fmt.Sprintf("Entries that are no longer kept: %d", e.Number-next), Failed: true})
		}
		next = e.Number + 1
		for _, step := range e.Steps {
			all = append(all, stepRow(e.Time, step))
		}
		if len(e.Steps) == 0 && !isRoutine(e.Event) {
			all = append(all, eventRow(e.Event))
		}
		if e.Repeats > 0 && len(e.Steps) > 0 {
			last := &all[len(all)-1]
			last.Notes = join(last.Notes, fmt.Sprintf("%d times, until %s", e.Repeats+1, e.Until.Format(time.DateTime)))
		}
	}
	return all
}

func stepRow(at time.Time, s Step) row {
	r := row{
		Time: at, What: string(s.Action), Place: join(s.Site, s.WindowTitle, s.App), Picture: s.Picture,
		Outcome: join(string(s.Outcome), string(s.Code)), Failed: s.Code != "", Notes: join(s.Detail, s.Reason),
	}
	if s.Characters > 0 {
		r.Notes = join(fmt.Sprintf("%d characters", s.Characters), r.Notes)
	}
	r.aim(" ", s.Element, s.Coordinate)
	r.aim(" to ", s.ToElement, s.ToCoordinate)
	return r
}

func (r *row) aim(word string, element *messages.Element, point *messages.Point) {
	switch {
	case point != nil:
		r.What, r.Points = fmt.Sprintf("%s%s%d, %d", r.What, word, point.X, point.Y), append(r.Points, *point)
	case element != nil:
		r.What += word + element.Role + " “" + element.Label + "”"
		if !element.Bounds.Empty() {
			r.Boxes = append(r.Boxes, element.Bounds)
		}
	}
}

// isRoutine leaves out the states that a driver's start passes through.
func isRoutine(e messages.Event) bool {
	return e.State == messages.StateIdle || e.State == messages.StateStarting || e.State == messages.StateReady
}

func eventRow(e messages.Event) row {
	r := row{Time: e.Time, What: join(string(e.Kind), e.Action), Outcome: join(string(e.Answer), string(e.Outcome), string(e.Code)), Notes: e.Reason}
	switch {
	case e.Kind == messages.EventState:
		r.What = "the session is " + string(e.State)
	case e.Kind == messages.EventGeneration:
		r.What = fmt.Sprintf("driver %d started", e.Generation)
	case e.Kind == messages.EventPerson:
		r.What = "a call for a person"
	case e.Kind == messages.EventPause && !e.Paused:
		r.What = "resume"
	case e.Kind == messages.EventApproval:
		r.Outcome = cmp.Or(r.Outcome, "asked")
	case e.Kind == messages.EventMissed:
		r.What = fmt.Sprintf("Up to %d events were lost here", e.Missed)
	case e.Work != nil && e.Work.Tool != nil:
		r.What, r.Outcome, r.Notes = e.Work.Tool.Title, string(e.Work.Tool.Status), "the agent's own tool"
	}
	r.Failed = e.Code != "" || e.Answer == messages.AnswerDeny || e.Kind == messages.EventMissed
	return r
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

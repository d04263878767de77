package messages

import (
	"fmt"
	"strconv"
	"strings"
)

// Text renders r for a model in few tokens: one line for the outcome, and one
// for each element, window, app or step. Send Image beside it. Text from the
// screen is quoted, so that it cannot pose as a line of the listing.
func (r *Result) Text() string {
	var b strings.Builder
	r.writeText(&b)
	return strings.TrimSuffix(b.String(), "\n")
}

func (r *Result) writeText(b *strings.Builder) {
	r.writeOutcome(b)
	for _, note := range r.Notes {
		fmt.Fprintf(b, "note: %s\n", indented(note))
	}
	if v := r.Verdict; v.Decision != "" {
		fmt.Fprintf(b, "verdict: %s", v.Decision)
		writeIf(b, " (%s)", v.Recommended)
		writeIf(b, ". %s", v.Hint)
		b.WriteByte('\n')
	}
	for i := range r.Steps {
		fmt.Fprintf(b, "step %d: ", i+1)
		r.Steps[i].writeText(b)
	}
	for _, app := range r.Apps {
		fmt.Fprintf(b, "%q", app.Name)
		writeIf(b, " bundle_id=%q", app.BundleID)
		writeIf(b, " pid=%d", app.PID)
		b.WriteByte('\n')
	}
	for _, w := range r.Windows {
		fmt.Fprintf(b, "%q %q pid=%d window_id=%d", w.App, w.Title, w.PID, w.WindowID)
		if !w.OnScreen {
			b.WriteString(" off screen")
		}
		b.WriteByte('\n')
	}
	r.writeScreen(b)
	if len(r.Meta) > 0 {
		fmt.Fprintf(b, "%s\n", r.Meta)
	}
}

func (r *Result) writeOutcome(b *strings.Builder) {
	status := "ok"
	if !r.OK {
		status = "failed, " + string(r.Outcome)
	}
	fmt.Fprintf(b, "%s: %s", r.Action, status)
	writeIf(b, ", code=%s", string(r.Code))
	writeIf(b, ", effect=%s", r.Effect)
	writeIf(b, ", degraded=%t", r.Degraded)
	writeIf(b, ", replayed=%t", r.Replayed)
	writeIf(b, ", next_step=%s", r.NextStep)
	if r.Count != nil {
		fmt.Fprintf(b, ", count=%d", *r.Count)
	}
	writeIf(b, ". %s", indented(r.Message))
	b.WriteByte('\n')
}

func (s *Screen) writeScreen(b *strings.Builder) {
	if s.WindowID != 0 {
		fmt.Fprintf(b, "%q %q pid=%d window_id=%d ", s.App, s.WindowTitle, s.PID, s.WindowID)
	}
	if s.Width > 0 {
		fmt.Fprintf(b, "%dx%d", s.Width, s.Height)
	}
	if s.WindowID != 0 || s.Width > 0 {
		b.WriteByte('\n')
	}
	if s.ScreenUnchanged {
		b.WriteString("The image is the same as the last one, and is not sent again.\n")
	}
	if s.Elements == nil {
		return
	}
	fmt.Fprintf(b, "%d of %d elements, as [index] role \"label\" =\"value\" @x,y,width,height\n", len(s.Elements), s.TotalElements)
	for i := range s.Elements {
		s.Elements[i].writeLine(b)
	}
	if s.Truncated {
		b.WriteString("The list is incomplete: raise max_elements to see more.\n")
	}
}

func (e *Element) writeLine(b *strings.Builder) {
	role := strconv.Quote(e.Role)
	fmt.Fprintf(b, "[%d] %s", e.Index, role[1:len(role)-1])
	// Some drivers give a field's text as its label too.
	if repeats := e.Label == e.Value || e.LabelTruncated && strings.HasPrefix(e.Value, e.Label); !repeats {
		writeIf(b, " %q", e.Label)
		if e.LabelTruncated {
			b.WriteString("(cut)")
		}
	}
	writeIf(b, " =%q", e.Value)
	if e.ValueTruncated {
		b.WriteString("(cut)")
	}
	if r := e.Bounds; !r.Empty() {
		fmt.Fprintf(b, " @%d,%d,%d,%d", r.X, r.Y, r.Width, r.Height)
	}
	if e.Disabled {
		b.WriteString(" disabled")
	}
	if e.Selected {
		b.WriteString(" selected")
	}
	b.WriteByte('\n')
}

// indented keeps a message, which can quote the screen, from starting a line.
func indented(message string) string { return lineBreaks.Replace(strings.TrimSpace(message)) }

var lineBreaks = strings.NewReplacer("\r\n", "\n  ", "\r", "\n  ", "\n", "\n  ")

func writeIf[T comparable](b *strings.Builder, format string, value T) {
	if value != *new(T) {
		fmt.Fprintf(b, format, value)
	}
}

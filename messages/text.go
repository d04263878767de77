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
	if len(r.Windows) != 1 || r.Windows[0].WindowID != r.WindowID { // The capture's heading names that one.
		writeWindows(b, "", r.Windows)
	}
	writeWindows(b, "closed: ", r.Closed)
	writeWindows(b, "opened: ", r.Opened)
	if r.Pointer != nil {
		fmt.Fprintf(b, "pointer: [%d, %d]\n", r.Pointer.X, r.Pointer.Y)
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
	if r.Delivery.Mode == Foreground {
		b.WriteString(", in the foreground")
	}
	writeIf(b, ", degraded=%t", r.Degraded)
	writeIf(b, ", replayed=%t", r.Replayed)
	writeIf(b, ", next_step=%s", r.NextStep)
	if r.Count != nil {
		fmt.Fprintf(b, ", count=%d", *r.Count)
	}
	writeIf(b, ". %s", indented(r.Message))
	b.WriteByte('\n')
}

func writeWindows(b *strings.Builder, prefix string, windows []Window) {
	for _, w := range windows {
		fmt.Fprintf(b, "%s%q %q pid=%d window_id=%d", prefix, w.App, w.Title, w.PID, w.WindowID)
		if !w.OnScreen && prefix == "" {
			b.WriteString(" off screen")
		}
		b.WriteByte('\n')
	}
}

func (s *Screen) writeScreen(b *strings.Builder) {
	if s.Changes == nil { // Otherwise the reader knows the window, but for its title.
		s.writeHeading(b)
	} else {
		fmt.Fprintf(b, "%q, changes only; %d elements are as before\n", s.WindowTitle, s.Changes.Unchanged)
		s.Changes.writeGone(b)
	}
	if s.Covered {
		b.WriteString("Another window covers a part of this one.\n")
	}
	if s.ScreenUnchanged {
		b.WriteString("The image is the same as the last one, and is not sent again.\n")
	}
	s.writeListing(b)
	for _, line := range s.Folded {
		fmt.Fprintf(b, "(%s)\n", indented(line))
	}
	if s.Truncated && s.Pages == 0 {
		b.WriteString("The list is incomplete: raise max_elements to see more.\n")
	}
	if s.Pages > 1 {
		fmt.Fprintf(b, "page %d of %d\n", s.Page, s.Pages)
	}
	if s.Content != "" {
		fmt.Fprintf(b, "content:\n  %s\n", lineBreaks.Replace(s.Content))
	}
}

func (s *Screen) writeHeading(b *strings.Builder) {
	var parts []string
	if s.WindowID != 0 {
		parts = append(parts, fmt.Sprintf("%q %q pid=%d window_id=%d", s.App, s.WindowTitle, s.PID, s.WindowID))
	}
	if s.Width > 0 {
		parts = append(parts, fmt.Sprintf("%dx%d", s.Width, s.Height))
	}
	writeIf(b, "%s\n", strings.Join(parts, " "))
}

func (c *Changes) writeGone(b *strings.Builder) {
	if len(c.Gone)+len(c.GoneTexts) == 0 {
		return
	}
	b.WriteString("gone:")
	for i := 0; i < len(c.Gone); i++ {
		first := c.Gone[i]
		for i+1 < len(c.Gone) && c.Gone[i+1] == c.Gone[i]+1 {
			i++
		}
		if last := c.Gone[i]; last != first {
			fmt.Fprintf(b, " [%d-%d]", first, last)
		} else {
			fmt.Fprintf(b, " [%d]", first)
		}
	}
	for _, text := range c.GoneTexts {
		fmt.Fprintf(b, " %q", text)
	}
	b.WriteByte('\n')
}

// writeListing merges the elements and the texts in reading order.
func (s *Screen) writeListing(b *strings.Builder) {
	if s.Elements != nil && len(s.Elements)+len(s.Texts) == 0 && s.Changes == nil {
		fmt.Fprintf(b, "0 of %d elements\n", s.TotalElements)
	}
	written := 0
	writeElements := func(upTo int) {
		for ; written < min(upTo, len(s.Elements)); written++ {
			// A capture without an image allows no pixels, so bounds would be of no use.
			s.Elements[written].writeLine(b, s.Mode != ModeAX)
		}
	}
	for _, text := range s.Texts {
		writeElements(text.Position)
		writeIf(b, "[%d] ", text.Index)
		writeQuoted(b, text.Text, text.Truncated)
		b.WriteByte('\n')
	}
	writeElements(len(s.Elements))
}

func (e *Element) writeLine(b *strings.Builder, withBounds bool) {
	role := strconv.Quote(e.Role)
	fmt.Fprintf(b, "[%d] %s", e.Index, role[1:len(role)-1])
	// Some drivers give a field's text as its label too.
	repeats := strings.TrimSpace(e.Label) == strings.TrimSpace(e.Value) || e.LabelTruncated && strings.HasPrefix(e.Value, e.Label)
	if e.Label != "" && !repeats {
		b.WriteByte(' ')
		writeQuoted(b, e.Label, e.LabelTruncated)
	}
	if e.Value != "" {
		b.WriteString(" =")
		writeQuoted(b, e.Value, e.ValueTruncated)
	}
	if e.Options != nil {
		fmt.Fprintf(b, " options=%q", e.Options.Labels)
		writeIf(b, "(%d more)", e.Options.More)
	}
	if r := e.Bounds; withBounds && !r.Empty() {
		fmt.Fprintf(b, " @%d,%d,%d,%d", r.X, r.Y, r.Width, r.Height)
	}
	writeIf(b, " %s", e.Checked)
	writeFlag(b, "expanded", e.Expanded)
	writeFlag(b, "disabled", e.Disabled)
	writeFlag(b, "selected", e.Selected && e.Checked == "")
	writeFlag(b, "focused", e.Focused)
	b.WriteByte('\n')
}

func writeQuoted(b *strings.Builder, text string, cut bool) {
	b.WriteString(strconv.Quote(text))
	if cut {
		b.WriteString("(cut)")
	}
}

func writeFlag(b *strings.Builder, name string, set bool) {
	if set {
		b.WriteString(" " + name)
	}
}

// indented keeps a message, which can quote the screen, from starting a line.
func indented(message string) string { return lineBreaks.Replace(strings.TrimSpace(message)) }

var lineBreaks = strings.NewReplacer("\r\n", "\n  ", "\r", "\n  ", "\n", "\n  ")

func writeIf[T comparable](b *strings.Builder, format string, value T) {
	if value != *new(T) {
		fmt.Fprintf(b, format, value)
	}
}

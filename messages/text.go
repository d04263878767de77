package messages

import (
	"fmt"
	"slices"
	"strings"
)

// Text renders r for a model in few tokens: one line for the outcome, and one for
// each element, row, window or app. Send Image beside it. It leaves out what is
// usual, and what the model has been told already. An app's text is in quotes or
// follows "> ", so that it cannot pose as one of the other lines.
func (r *Result) Text() string {
	var b text
	b.outcome(r)
	b.details(r)
	return strings.TrimSuffix(b.String(), "\n")
}

type text struct {
	strings.Builder
	notes []string // that it has given
}

func (b *text) printf(format string, args ...any) { fmt.Fprintf(b, format, args...) }

func writeIf[T comparable](b *text, format string, value T) {
	if value != *new(T) {
		b.printf(format, value)
	}
}

func (b *text) flag(name string, set bool) {
	if set {
		b.WriteString(name)
	}
}

// wentAsUsual reports whether the word "ok" says all there is to say of an outcome.
func (r *Result) wentAsUsual() bool {
	return r.OK && r.Message == "" && !r.Replayed && !r.MayStillLand && slices.Contains([]Effect{"", EffectConfirmed, EffectUnverifiable}, r.Effect)
}

func (b *text) outcome(r *Result) {
	if b.printf("%s: ", r.Action); r.OK {
		b.WriteString("ok")
	} else {
		b.printf("failed, %s", r.Outcome)
	}
	writeIf(b, ", code=%s", string(r.Code))
	if r.Effect != EffectUnverifiable {
		writeIf(b, ", %s", r.Effect)
	}
	b.flag(", degraded", r.Degraded)
	b.flag(", replayed", r.Replayed)
	b.flag(", may still land", r.MayStillLand)
	if r.Count != nil {
		b.printf(", count=%d", *r.Count)
	}
	writeIf(b, ". %s", oneLine(r.Message))
	b.WriteByte('\n')
	// What was not sent says in its message what to do.
	if v := r.Verdict; v.Hint != "" && (!r.OK || r.Effect != EffectUnverifiable) && r.Outcome != NotSent {
		b.printf("%s\n", oneLine(v.Hint))
	}
}

func (b *text) details(r *Result) {
	opened, closed := slices.Clone(r.Opened), slices.Clone(r.Closed)
	for i, step := range r.Steps {
		opened, closed = append(opened, step.Opened...), append(closed, step.Closed...)
		step.Opened, step.Closed = nil, nil
		b.step(i+1, &step)
	}
	for _, note := range r.Notes {
		if !slices.Contains(b.notes, note) {
			b.notes = append(b.notes, note)
			b.printf("note: %s\n", oneLine(note))
		}
	}
	for _, app := range r.Apps {
		b.printf("%q", app.Name)
		writeIf(b, " bundle_id=%q", app.BundleID)
		writeIf(b, " pid=%d", app.PID)
		b.WriteByte('\n')
	}
	if len(r.Windows) != 1 || r.Windows[0].WindowID != r.WindowID { // The capture's heading names that one.
		for _, w := range r.Windows {
			b.window(w)
		}
	}
	for _, d := range r.Downloads {
		b.printf("downloaded: %q, %d bytes\n", d.Path, d.Bytes)
	}
	if r.Pointer != nil {
		b.printf("pointer: [%d, %d]\n", r.Pointer.X, r.Pointer.Y)
	}
	b.windowChanges(opened, closed, r.WindowID)
	b.screen(&r.Screen)
	writeIf(b, "%s\n", oneLine(string(r.Meta)))
}

// step says nothing of one that went as usual. The batch's own line tells of one that failed.
func (b *text) step(number int, r *Result) {
	own := text{notes: b.notes}
	own.details(r)
	switch b.notes = own.notes; {
	case r.OK && !r.wentAsUsual():
		b.printf("step %d, ", number)
		b.outcome(r)
	case r.OK && own.Len() > 0:
		b.printf("step %d, ", number)
	}
	b.WriteString(own.String())
}

func (b *text) window(w Window) {
	b.printf("%q %q pid=%d window_id=%d", w.App, w.Title, w.PID, w.WindowID)
	b.flag(" off screen", !w.OnScreen)
	b.WriteByte('\n')
}

// windowChanges leaves out a window that came and went. The heading of the one that is shown comes next.
func (b *text) windowChanges(opened, closed []Window, shown int64) {
	among := func(all []Window, id int64) bool {
		return slices.ContainsFunc(all, func(w Window) bool { return w.WindowID == id })
	}
	for _, w := range closed {
		if !among(opened, w.WindowID) {
			b.printf("closed: %q\n", w.Title)
		}
	}
	for _, w := range opened {
		if !among(closed, w.WindowID) && w.WindowID != shown {
			b.WriteString("opened: ")
			b.window(w)
		}
	}
	b.flag("opened: ", among(opened, shown))
}

// lineBreaks are all the characters at which something may start a new line.
var lineBreaks = []string{"\r\n", "\r", "\n", "\v", "\f", "\x1c", "\x1d", "\x1e", "\u0085", "\u2028", "\u2029"}

func breakingWith(with string) *strings.Replacer {
	pairs := []string{"\x1b", `\x1b`, "\b", `\b`} // A terminal would obey these.
	for _, lineBreak := range lineBreaks {
		pairs = append(pairs, lineBreak, with)
	}
	return strings.NewReplacer(pairs...)
}

var flattened, quotedLines = breakingWith(`\n`), breakingWith("\n> ")

// oneLine keeps a message, which can quote the screen, from starting a line.
func oneLine(message string) string { return flattened.Replace(strings.TrimSpace(message)) }

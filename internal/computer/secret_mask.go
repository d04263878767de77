package computer

import (
	"context"
	"errors"
	"image"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/secret"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file keeps a secret that has been entered out of what is read and copied. The
// worker masks every result. A reading is masked here as well, before it is cut
// short or searched, since a part of a value would not be recognised.

func (t *Tool) mask() secret.Mask { return t.Secrets.Used.Mask() }

// maskSnapshot returns the areas of the screen that may show a secret.
func (t *Tool) maskSnapshot(w surface.Window, s *surface.Snapshot) (areas []image.Rectangle) {
	mask := t.mask()
	if mask.IsZero() {
		return nil
	}
	labels, values := make([]string, len(s.Elements)), make([]string, len(s.Elements))
	for i := range s.Elements {
		labels[i], values[i] = s.Elements[i].Label, s.Elements[i].Value
	}
	labels, values = mask.Parts(labels), mask.Parts(values)
	var fields []string // pairs of what a field holds, and what stands for it
	for i := range s.Elements {
		e := &s.Elements[i]
		filled := holdsSecret(mask, w, e)
		if filled { // Whatever it holds is hidden, since an edited secret would not be recognised.
			values[i] = strings.Repeat("•", utf8.RuneCountInString(e.Value))
			if fields = append(fields, e.Value, values[i]); e.Label == strings.TrimSpace(e.Value) {
				labels[i] = ""
			}
		}
		if !filled && e.Label == labels[i] && e.Value == values[i] {
			continue
		}
		e.Label, e.Value = labels[i], values[i]
		if areas = append(areas, areaOf(w, e)); strings.Contains(e.Role, "document") {
			areas = append(areas, w.Bounds) // A page's address is shown outside it.
		}
	}
	hide := func(text string) string { return mask.Text(strings.NewReplacer(fields...).Replace(text)) }
	if prose := s.Prose; prose != nil {
		s.Prose = func() string { return hide(prose()) }
	}
	if read := s.Text; read != nil {
		s.Text = func(ctx context.Context, e *surface.Element) (string, bool, error) {
			text, complete, err := read(ctx, e)
			return hide(text), complete, err
		}
	}
	return areas
}

// areaOf returns where an element may draw its text. A control's can spill out at its sides, unless it is a field.
func areaOf(w surface.Window, e *surface.Element) image.Rectangle {
	area := surface.FromRect(e.Bounds)
	if !area.Empty() && !e.Static && !isField(e) && !w.Bounds.Empty() {
		area.Min.X, area.Max.X = min(area.Min.X, w.Bounds.Min.X), max(area.Max.X, w.Bounds.Max.X)
	}
	return area
}

func holdsSecret(mask secret.Mask, w surface.Window, e *surface.Element) bool {
	return (e.Value != "" || surface.IsPassword(e.Role) && !e.InPage) && mask.Has(func(f secret.Field) bool { return f.Key == e.Key && f.PID == w.PID })
}

// readWithoutDriver returns a reading that is not masked, or nil. It leaves the capture's tokens usable.
func (t *Tool) readWithoutDriver(ctx context.Context, w surface.Window) *surface.Snapshot {
	for _, reader := range t.Readers[:len(t.Readers)-1] {
		s, err := reader.Read(ctx, w, surface.ReadOptions{Mode: m.ModeAX})
		if _, hasReason := errors.AsType[*m.Error](err); hasReason || !errors.Is(err, surface.ErrNotMine) {
			if err != nil {
				return nil
			}
			return s
		}
	}
	return nil
}

// afterWrite masks what the journal will keep of an input, and notes a field that holds its secret no more.
func (t *Tool) afterWrite(in *input, res m.Result) m.Result {
	if mask := t.mask(); !mask.IsZero() {
		mask.All(&res)
		if res.OK && in.Kind == m.SetValue && in.secret == nil && in.At.Element != nil && (res.Effect == m.EffectConfirmed || surface.IsPassword(in.At.Element.Role)) {
			t.Secrets.Used.Emptied(fieldOf(in.Window, in.At.Element))
		}
	}
	return res
}

var copyCommand = regexp.MustCompile(`(?i)^\W*(copy|cut)\b`)

// mayCopy reports whether an input could take text out of a field.
func (in *input) mayCopy() bool {
	key, with := in.Chord.Key, in.Chord.Modifiers
	withCommand := slices.ContainsFunc(with, func(name string) bool { return name != "shift" })
	switch {
	case in.Raw != nil && in.Raw.Unmatched, in.drags(), in.Kind == m.Menu, in.Screen != nil && in.Screen.Holding:
		return true
	case in.Clicks() > 0: // Selecting a text offers it to the middle button.
		return in.Clicks() > 1 || in.Button != "left" || len(in.Modifiers) > 0 || in.At.Element != nil && copyCommand.MatchString(in.At.Element.Label)
	}
	return withCommand && slices.Contains([]string{"c", "x", "insert"}, key) || len(with) > 0 && (key == "delete" || key == "f10") || key == "menu"
}

// refuseCopying refuses what could copy from a window that holds a secret, and the pasting of a selection.
func (t *Tool) refuseCopying(ctx context.Context, in *input) error {
	mask := t.mask()
	if mask.IsZero() {
		return nil
	}
	onLink := in.At.Element != nil && in.At.Element.Role == "link"
	if in.Clicks() > 0 && in.Button == "middle" && !onLink || in.Chord.Key == "insert" && slices.Contains(in.Chord.Modifiers, "shift") {
		return surface.NotSent(m.CodeBlocked, "BLOCKED: that pastes the last selection, which may be a secret. Paste with ctrl+v.")
	}
	if !mask.Has(func(f secret.Field) bool { return f.PID == in.Window.PID }) {
		return nil
	}
	if in.mayCopy() && len(t.secretAreasOf(ctx, in.Window)) > 0 || t.mayRunScript(ctx, in) && t.hasFilledField(ctx, in.Window) {
		return surface.NotSent(m.CodeBlocked, "BLOCKED: this window holds a secret, and that could copy it. Submit the form, or empty the field.")
	}
	return nil
}

// mayRunScript reports whether an input opens a browser's developer tools, or writes in its address bar.
func (t *Tool) mayRunScript(ctx context.Context, in *input) bool {
	if in.Kind != m.Type && in.Kind != m.Key && in.Kind != m.SetValue || in.secret != nil {
		return false
	}
	if front, err := t.Pages.Front(ctx, in.Window); err == nil && front.Key == 0 {
		return false
	}
	key, e := in.Chord.Key, in.At.Element
	switch {
	case key == "f12", len(in.Chord.Modifiers) > 1 && slices.Contains([]string{"i", "j", "c"}, key):
		return true
	case key == "f5":
		return false
	case e != nil:
		return !e.InPage
	}
	return in.BrowserHasKeys || !t.Pages.HasKeys(ctx, in.Window)
}

func (t *Tool) hasFilledField(ctx context.Context, w surface.Window) bool {
	now := t.readWithoutDriver(ctx, w)
	return now == nil || slices.ContainsFunc(slices.Concat(now.Elements, now.Inert), func(e surface.Element) bool { return holdsSecret(t.mask(), w, &e) })
}

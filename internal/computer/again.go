package computer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/naming"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/text/redact"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file words a step so that it can be done again: by names, with a check of
// its screen, and with a parameter for each text that it enters.

// maxParameters bounds the entered texts that a session remembers.
const maxParameters = 100

// A parameter stands for a text that was entered. The text stays in memory alone,
// so that a later step which names it, as a row by its title, can use the parameter too.
type parameter struct{ name, text string }

// again returns a step that has worked as an action for a script, or nil if it
// cannot be one. aimed is the view in which its elements were found.
func (t *Tool) again(row *action.Row, p *action.Plan, aimed *View, found *m.Element) *m.Action {
	a := p.WithoutDefaults()
	a.IdempotencyKey, a.PID, a.WindowID, a.Expect = "", 0, 0, ""
	a.Mode, a.Query, a.MaxElements, a.NoMarks, a.ForceImage, a.OnlyChanges, a.MaxPixels = "", "", nil, false, false, false, 0
	if a.CaptureAfter = p.Kind == m.LaunchApp; a.CaptureAfter {
		a.Mode = m.ModeAX
	}
	if row.Target == action.ChoosesTarget {
		a.App, _ = t.View.Target()
		a.Title = ""
		return &a
	}
	if row.Target == action.UsesTarget {
		if aimed.target == nil || p.Kind == m.Key && isTyping(p) || cmp.Or(p.Coordinate, p.FromCoordinate, p.ToCoordinate) != nil {
			return nil
		}
		a.App = aimed.target.appName()
	}
	start, field := cmp.Or(p.Element, p.FromElement), ""
	if found != nil && p.Label+p.Role != "" {
		start = &found.Index
	}
	if c := aimed.capture; c != nil && row.Takes("expect") {
		a.Expect = naming.Landmark(c.Elements, aimed.target.Title, aimed.target.Parent != 0, t.View.mentionsEntered)
		name, named := nameOf(c, start, useFor(p.Kind))
		end, endNamed := nameOf(c, p.ToElement, naming.ToPoint)
		if !named || !endNamed || end.Within != "" {
			return nil
		}
		a.Element, a.FromElement, a.ToElement, field = nil, nil, nil, name.Label
		a.Label, a.Role, a.Within, a.ToLabel = t.View.withParameters(name.Label), name.Role, t.View.withParameters(name.Within), t.View.withParameters(cmp.Or(end.Label, p.ToLabel))
	}
	a.URLs, a.Arguments = slices.Clone(a.URLs), slices.Clone(a.Arguments)
	t.View.withoutSecrets(&a)
	a.URL = t.View.withParameters(a.URL)
	if e := aimed.capture.find(start); a.Value != nil && (e == nil || !m.Role(e.Role).IsSwitch()) {
		a.Value = new(t.View.parameterFor(cmp.Or(field, a.Range), *a.Value, e))
	} else if a.Text != "" {
		a.Text = t.View.parameterFor(field, a.Text, e)
	}
	return &a
}

// waitAgain returns a wait for something of the target as an action for a script, since
// the next input may be wrong before it is over. One for a value is nil: that may have been typed.
func (v *View) waitAgain(p *action.Plan) *m.Action {
	if p.Label+p.Role == "" || p.Value != nil {
		return nil
	}
	a := p.WithoutDefaults()
	wait := &m.Action{Kind: m.WaitFor, Label: v.withParameters(a.Label), Role: a.Role, Within: v.withParameters(a.Within), Until: a.Until, Seconds: a.Seconds}
	v.withoutSecrets(wait)
	return wait
}

// withoutSecrets makes a parameter of each password and token in an action's addresses.
func (v *View) withoutSecrets(a *m.Action) {
	if redact.Addresses(a.Expect) != a.Expect { // A page with no title goes by its address.
		a.Expect = ""
	}
	fields := []*string{&a.URL, &a.App, &a.Label, &a.Within, &a.ToLabel}
	for _, list := range [][]string{a.URLs, a.Arguments} {
		for i := range list {
			fields = append(fields, &list[i])
		}
	}
	for _, field := range fields {
		*field = redact.ReplaceInAddresses(*field, func(name, value string) string { return v.parameterNamed(name, value, false) })
	}
}

// appName returns the name under which a window's app was chosen, since a dialog may call it by another.
func (w *target) appName() string {
	if w.Parent != 0 && len(w.selectors) > 0 {
		return w.selectors[0]
	}
	return w.App
}

// nameOf returns the name that finds an element and no other, which is empty for nil.
func nameOf(c *capture, number *int, use naming.Use) (naming.Name, bool) {
	if number == nil {
		return naming.Name{}, true
	}
	at := slices.IndexFunc(c.Elements, func(e surface.Element) bool { return e.Index == *number })
	if at < 0 {
		return naming.Name{}, false
	}
	return naming.Of(c.Elements, at, use)
}

// parameterFor returns what a script has in place of an entered text. Closing keys, such as Enter, stay.
func (v *View) parameterFor(field, entered string, into *surface.Element) string {
	text := strings.TrimRight(entered, "\r\n\t")
	if text == "" || strings.HasPrefix(text, "{{secret:") && strings.HasSuffix(text, "}}") && strings.Count(text, "{{") == 1 {
		return entered
	}
	field, _ = surface.FirstRunes(strings.Trim(strings.NewReplacer("{", "", "}", "", "=", "").Replace(field), " :*"), maxContext)
	if field == "" || v.mentionsEntered(field) || strings.Contains(text, field) {
		field = "text"
	}
	return v.parameterNamed(field, text, into != nil && surface.IsPassword(into.Role)) + entered[len(text):]
}

// parameterNamed returns the parameter for a text, with a number if another text has that name.
func (v *View) parameterNamed(field, text string, hidden bool) string {
	own := parameter{name: field, text: text}
	for n := 2; slices.ContainsFunc(v.entered, func(p parameter) bool { return p.name == own.name && p.text != text }); n++ {
		own.name = fmt.Sprintf("%s %d", field, n)
	}
	if hidden || len(text) > maxValue {
		own.text = "" // No screen shows it.
	}
	if !slices.Contains(v.entered, own) {
		v.entered = append(slices.Clone(v.entered[max(len(v.entered)+1-maxParameters, 0):]), own)
	}
	return m.Parameter(own.name)
}

var placeholder = regexp.MustCompile(`\{\{set:[^{}]*\}\}`)

// withParameters replaces the entered texts that a name holds as whole words.
func (v *View) withParameters(name string) string {
	const shortest = 3 // A shorter one is there by chance.
	if at := placeholder.FindStringIndex(name); at != nil {
		return v.withParameters(name[:at[0]]) + name[at[0]:at[1]] + v.withParameters(name[at[1]:])
	}
	best := parameter{}
	for _, p := range v.entered {
		if len(p.text) >= max(shortest, len(best.text)) && naming.IndexOfWords(name, p.text) >= 0 {
			best = p
		}
	}
	if best.text == "" {
		return name
	}
	at := naming.IndexOfWords(name, best.text)
	return v.withParameters(name[:at]) + m.Parameter(best.name) + v.withParameters(name[at+len(best.text):])
}

func (v *View) mentionsEntered(text string) bool { return v.withParameters(text) != text }

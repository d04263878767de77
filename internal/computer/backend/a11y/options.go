package a11y

import (
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/outline"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// findLabel returns the index of the one label that want means, or -1.
func findLabel(labels []string, want string) int {
	fold := func(s string) string {
		return strings.ToLower(strings.TrimRight(strings.Join(strings.Fields(strings.ReplaceAll(s, "&", "")), " "), ".…"))
	}
	if i := slices.Index(labels, want); i >= 0 {
		return i
	}
	return slices.IndexFunc(labels, func(label string) bool { return label != "" && fold(label) == fold(want) })
}

func namesOf(nodes []*atspi.Node) (names []string) {
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	return names
}

func noSuchOption(want string, labels []string) error {
	const shown = 40
	return badValue("there is no option %.80q; there are %.80q", want, labels[:min(len(labels), shown)])
}

func (d *delivery) choose(ctx context.Context, n *atspi.Node, label string) error {
	options := outline.Choices(n)
	i := findLabel(namesOf(options), label)
	var err error
	switch {
	case i < 0:
		return noSuchOption(label, namesOf(options))
	case !options[i].Is(atspi.Enabled|atspi.Sensitive) && d.element().inPage:
		return surface.Refused(m.CodeElementDisabled, "that option is disabled")
	case hasValue(options[i].Name)(n):
	case d.element().inPage && !n.Traits.Has(apps.IgnoresEdits):
		err = d.sent(d.bus.Do(ctx, options[i].Ref))
	case n.Has("Selection"):
		err = d.sent(d.bus.Select(ctx, n.Ref, i))
	case !d.in.Foreground():
		return surface.NeedsForeground("that select takes a value")
	default:
		err = d.chooseByKeys(ctx, len(slices.DeleteFunc(slices.Clone(options[:i]), func(option *atspi.Node) bool { return !option.Is(atspi.Enabled | atspi.Sensitive) })))
	}
	if err != nil {
		return err
	}
	return d.expect(ctx, n.Ref, hasValue(options[i].Name))
}

// chooseByKeys opens the list first, so that the options on the way are not chosen too.
func (d *delivery) chooseByKeys(ctx context.Context, index int) error {
	if err := d.tap(ctx, d.element()); err != nil {
		return err
	}
	if !settle.Until(ctx, settle.Effect, func() bool { return len(d.popups(ctx)) > 0 }) {
		return surface.NotSent(m.CodeTargetChanged, "its list did not open")
	}
	return d.press(ctx, slices.Concat([]string{"home"}, slices.Repeat([]string{"down"}, index), []string{"return"})...)
}

// chooseInList is for a combo box that tells nothing until its list is open. If it fails it closes that.
func (d *delivery) chooseInList(ctx context.Context, label string) (err error) {
	if err := d.needForeground("that select takes a value"); err != nil {
		return err
	}
	landed := d.report.Landed
	if err := d.tap(ctx, d.element()); err != nil {
		return err
	}
	defer func() {
		if err != nil && d.closeMenus(ctx) {
			d.report.Landed = landed
		}
	}()
	var options []*atspi.Node
	if !settle.Until(ctx, settle.Effect, func() bool { options = d.openOptions(ctx); return len(options) > 0 }) {
		return surface.NotSent(m.CodeTargetChanged, "its list did not open")
	}
	i := findLabel(namesOf(options), label)
	if i < 0 {
		return noSuchOption(label, namesOf(options))
	}
	if err := d.bus.Focus(ctx, options[i].Ref); err != nil {
		return err
	}
	isChosen := func() bool {
		now, err := d.bus.Node(ctx, options[i].Ref)
		return err == nil && now.Is(atspi.Selected)
	}
	if !settle.Until(ctx, settle.Effect, isChosen) {
		return surface.Refused(m.CodeElementDisabled, "that option cannot be chosen")
	}
	if err := d.press(ctx, "return"); err != nil {
		return err
	}
	if settle.Until(ctx, settle.Effect, func() bool { return len(d.popups(ctx)) == 0 }) {
		d.report.Effect = m.EffectConfirmed
	}
	return nil
}

// openOptions returns the named items of the window's popups.
func (d *delivery) openOptions(ctx context.Context) (options []*atspi.Node) {
	at := d.placement(ctx)
	if at == nil || len(at.Popups) == 0 {
		return nil
	}
	at.PID = d.in.Window.PID
	for read, i := d.readTree(ctx, at), 0; read != nil && i < len(read.items); i++ {
		if item := read.items[i]; item.Zone == surface.InPopup && item.Source.Is(atspi.Selectable) && item.Label != "" {
			item.Source.Name = item.Label
			options = append(options, item.Source)
		}
	}
	return options
}

// chooseSeveral takes one label, or several with commas between them.
func (d *delivery) chooseSeveral(ctx context.Context, n *atspi.Node, value string) error {
	options := outline.Choices(n)
	labels, wanted := []string{value}, map[atspi.Ref]bool{}
	if findLabel(namesOf(options), value) < 0 && n.Is(atspi.MultiSelect) {
		labels = strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == '\n' })
	}
	for _, label := range labels {
		i := findLabel(namesOf(options), label)
		if i < 0 {
			return noSuchOption(label, namesOf(options))
		}
		wanted[options[i].Ref] = true
	}
	choose := d.clickOptions
	if d.element().inPage && !n.Traits.Has(apps.IgnoresEdits) {
		choose = d.toggleOptions
	}
	if err := choose(ctx, n, wanted); err != nil {
		return err
	}
	return d.expect(ctx, n.Ref, func(now *atspi.Node) bool {
		return !slices.ContainsFunc(outline.Choices(now), func(option *atspi.Node) bool { return option.Is(atspi.Selected) != wanted[option.Ref] })
	})
}

// toggleOptions uses the action of a page's option, which needs it neither in view nor clicked.
func (d *delivery) toggleOptions(ctx context.Context, list *atspi.Node, wanted map[atspi.Ref]bool) error {
	if d.bus.Attributes(ctx, list.Ref)["tag"] != "select" { // In a list of the page's own making, that is a plain click.
		return d.clickOptions(ctx, list, wanted)
	}
	for _, option := range outline.Choices(list) {
		if option.Is(atspi.Selected) == wanted[option.Ref] || !wanted[option.Ref] && !list.Is(atspi.MultiSelect) {
			continue
		}
		if err := d.sent(d.bus.Do(ctx, option.Ref)); err != nil {
			return err
		}
	}
	return nil
}

func (d *delivery) clickOptions(ctx context.Context, list *atspi.Node, wanted map[atspi.Ref]bool) error {
	if err := d.needForeground("that list takes a value"); err != nil {
		return err
	}
	if _, err := d.reveal(ctx, d.element()); err != nil {
		return err
	}
	var held []string // The first click drops what was chosen, and the others add to it.
	for _, option := range outline.Choices(list) {
		if !wanted[option.Ref] {
			continue
		}
		if err := d.tap(ctx, &handle{ref: option.Ref, scroller: list.Ref, seen: d.bus.Shown(ctx, option.Ref), inPage: d.element().inPage}, held...); err != nil {
			return err
		}
		held = []string{"ctrl"}
	}
	return nil
}

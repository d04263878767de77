package computer

import (
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/outline"
	"github.com/deskhand-engine/deskhand/internal/x11"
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

func (h *hand) choose(ctx context.Context, own *ownElement, n *atspi.Node, label string) error {
	options := outline.Choices(n)
	i := findLabel(namesOf(options), label)
	var err error
	switch {
	case i < 0:
		return noSuchOption(label, namesOf(options))
	case !options[i].Is(atspi.Enabled|atspi.Sensitive) && own.inPage:
		return refused(m.CodeElementDisabled, "that option is disabled")
	case hasValue(options[i].Name)(n):
	case own.inPage:
		err = h.sent(h.bus.Do(ctx, options[i].Ref))
	case n.Has("Selection"):
		err = h.sent(h.bus.Select(ctx, n.Ref, i))
	case !h.foreground:
		return errNeedsForeground("that select takes a value")
	default:
		err = h.chooseByKeys(ctx, own, i)
	}
	if err != nil {
		return err
	}
	return h.expect(ctx, n.Ref, hasValue(options[i].Name))
}

// chooseByKeys opens the list first, so that the options on the way are not chosen too.
func (h *hand) chooseByKeys(ctx context.Context, own *ownElement, index int) error {
	at, err := h.reveal(ctx, own)
	if err != nil {
		return err
	}
	if err := h.click(ctx, x11.Click{At: at, Button: x11.Left, Count: 1}); err != nil {
		return err
	}
	if !h.until(ctx, valueDelay, func() bool { return len(h.popups(ctx)) > 0 }) {
		return notSent(m.CodeTargetChanged, "its list did not open")
	}
	for _, key := range slices.Concat([]string{"home"}, slices.Repeat([]string{"down"}, index), []string{"return"}) {
		if err := h.press(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

// chooseSeveral takes one label, or several with commas between them.
func (h *hand) chooseSeveral(ctx context.Context, own *ownElement, n *atspi.Node, value string) error {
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
	choose := h.clickOptions
	if own.inPage {
		choose = h.toggleOptions
	}
	if err := choose(ctx, own, n, wanted); err != nil {
		return err
	}
	return h.expect(ctx, n.Ref, func(now *atspi.Node) bool {
		return !slices.ContainsFunc(outline.Choices(now), func(option *atspi.Node) bool { return option.Is(atspi.Selected) != wanted[option.Ref] })
	})
}

// toggleOptions uses the action of a page's option, which needs it neither in view nor clicked.
func (h *hand) toggleOptions(ctx context.Context, own *ownElement, list *atspi.Node, wanted map[atspi.Ref]bool) error {
	if h.bus.Attributes(ctx, list.Ref)["tag"] != "select" { // In a list of the page's own making, that is a plain click.
		return h.clickOptions(ctx, own, list, wanted)
	}
	for _, option := range outline.Choices(list) {
		if option.Is(atspi.Selected) == wanted[option.Ref] || !wanted[option.Ref] && !list.Is(atspi.MultiSelect) {
			continue
		}
		if err := h.sent(h.bus.Do(ctx, option.Ref)); err != nil {
			return err
		}
	}
	return nil
}

func (h *hand) clickOptions(ctx context.Context, own *ownElement, list *atspi.Node, wanted map[atspi.Ref]bool) error {
	if !h.foreground {
		return errNeedsForeground("that list takes a value")
	}
	if _, err := h.reveal(ctx, own); err != nil {
		return err
	}
	var held []string // The first click drops what was chosen, and the others add to it.
	for _, option := range outline.Choices(list) {
		if !wanted[option.Ref] {
			continue
		}
		at, err := h.reveal(ctx, &ownElement{ref: option.Ref, scroller: list.Ref, seen: h.bus.Shown(ctx, option.Ref), inPage: own.inPage})
		if err != nil {
			return err
		}
		if err := h.click(ctx, x11.Click{At: at, Button: x11.Left, Count: 1, Modifiers: held}); err != nil {
			return err
		}
		held = []string{"ctrl"}
	}
	return nil
}

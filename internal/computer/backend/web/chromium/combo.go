package chromium

import (
	"context"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"

	m "github.com/deskhand-engine/deskhand/messages"
)

// A combo is a select of the page's own making, or a field that offers a list.
type combo struct {
	// Box shows its choice, and Option is the one that was asked for, or 0.
	Box      cdp.BackendNodeID `json:"box"`
	Option   cdp.BackendNodeID `json:"option"`
	Open     bool              `json:"open"`
	Disabled bool              `json:"disabled"`
	Shown    []string          `json:"shown"`
}

func (c combo) shows(option string) bool {
	return slices.ContainsFunc(c.Shown, func(shown string) bool { return strings.EqualFold(tidy(shown), tidy(option)) })
}

// setCombo picks each line of value from the list, and judges by what the combo shows once it has been left.
func (in *Input) setCombo(ctx context.Context, r *Ref, field state, value string) (m.Effect, error) {
	wanted, suggests := strings.Split(value, "\n"), false
	for _, option := range wanted {
		c, err := ask[combo](ctx, r, "combo", option)
		if err == nil && !c.shows(option) { // To pick it again would drop it from a list of several.
			suggests, err = in.pick(ctx, r, field, c, option)
		}
		if err != nil {
			return "", err
		}
	}
	if c, _ := ask[combo](ctx, r, "combo", ""); c.Open && field.ReadOnly {
		if err := in.press(ctx, namedKeys["escape"], 0); err != nil {
			return "", err
		}
	}
	_, _ = in.commit(ctx, r, suggests) // If it fails, so does the reading.
	c, err := ask[combo](ctx, r, "combo", "")
	asked := combo{Shown: wanted}
	switch whole := (combo{Shown: []string{strings.Join(c.Shown, " ")}}); {
	case err != nil:
		return m.EffectUnverifiable, nil //nolint:nilerr // The input stands, though it cannot be read back.
	case whole.shows(strings.Join(wanted, " ")) || whole.shows(strings.Join(wanted, ", ")),
		!slices.ContainsFunc(wanted, func(option string) bool { return !c.shows(option) }) && !slices.ContainsFunc(c.Shown, func(shown string) bool { return !asked.shows(shown) }):
		return m.EffectConfirmed, nil
	}
	in.Note = "it takes only its own options, one a line, and drops none that it has; click it or type in it to see them"
	return m.EffectPartial, nil
}

// pick opens the list, by typing if it can, and clicks an option. It reports whether the list offered only others.
func (in *Input) pick(ctx context.Context, r *Ref, field state, c combo, option string) (suggests bool, err error) {
	if !c.Open && (field.ReadOnly || c.Box != field.Node) {
		_, err = in.Click(ctx, Spot{Ref: r.other(c.Box)}, leftButton, 1)
	}
	if err == nil && !field.ReadOnly {
		err = in.replaceText(ctx, r, field, option)
	}
	if err != nil || option == "" {
		return false, err
	}
	in.settle(ctx, fully, loadLimit, r.frame)
	const mostPages = 200
	for page := range mostPages {
		if c, err = ask[combo](ctx, r, "combo", option); err != nil || c.Option != 0 || !c.Open {
			break
		}
		if moved, _ := ask[bool](ctx, r, "pageList", page == 0); !moved && page > 0 {
			break
		}
		in.settle(ctx, briefly, followLimit, r.frame)
	}
	switch {
	case err != nil || c.Option == 0:
		return c.Open, err
	case c.Disabled:
		return false, Refusal("that option is disabled")
	}
	_, err = in.Click(ctx, Spot{Ref: r.other(c.Option)}, leftButton, 1)
	return false, err
}

// setCell opens the editor of a grid's cell, and ends it with Enter.
func (in *Input) setCell(ctx context.Context, r *Ref, value string) error {
	if _, err := in.Click(ctx, Spot{Ref: r}, leftButton, 2); err != nil {
		return err
	}
	editor, field, err := in.tab.focused(ctx)
	switch {
	case err != nil:
		return err
	case field.Kind == kindSelect:
		_, err = in.SetValue(ctx, editor, value)
	case field.holdsText() && !field.ReadOnly:
		err = in.replaceText(ctx, editor, field, value)
	default:
		return Refusal("a double click opens no editor in that cell")
	}
	if err != nil {
		return err
	}
	return in.press(ctx, namedKeys["return"], 0)
}

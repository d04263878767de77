package chromium

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// mostSteps bounds the arrow keys that move a slider of the page's own making.
const mostSteps = 1000

const errReadOnly = Refusal("it is read-only; if it opens a picker, click it")

// SetValue makes an element hold a value, in the way that suits its kind, and reads it back.
func (in *Input) SetValue(ctx context.Context, r *Ref, value string) (m.Effect, error) {
	if r.dialog != nil {
		return in.fillDialog(ctx, r, value)
	}
	before, err := usable(ctx, r)
	if err == nil && before.Partial {
		before, err = ask[state](ctx, r, "state")
	}
	switch {
	case err != nil:
		return "", err
	case before.Kind == kindCombo:
		return in.setCombo(ctx, r, before, value)
	case before.ReadOnly:
		return "", errReadOnly
	case before.Kind == kindFile:
		return in.attach(ctx, r, before.Multiple, value)
	case before.Kind == kindOther:
		return in.uploadThrough(ctx, r, value)
	}
	want, err := ask[string](ctx, r, "expect", value)
	if err != nil {
		return "", err
	}
	switch before.Kind {
	case kindSelect, kindPicker:
		_, err = change[any](ctx, in, r, "choose", want)
	case kindTick:
		want, err = in.tick(ctx, r, before, value)
	case kindStepper:
		want, err = in.step(ctx, r, before, value)
	case kindCell:
		if r, err = r.find(ctx, "cell"); err == nil {
			err = in.setCell(ctx, r, want)
		}
	default:
		err = in.replaceText(ctx, r, before, want)
	}
	if err != nil && !errors.Is(err, in.interrupted) {
		return "", err
	}
	return in.readBack(ctx, r, before, want), nil
}

// readBack judges a value once the page has had its say. It cannot if the field has gone.
func (in *Input) readBack(ctx context.Context, r *Ref, before state, want string) m.Effect {
	var now state
	var err error
	if before.holdsText() || before.Kind == kindPicker {
		now, err = in.commit(ctx, r, false)
	} else {
		in.settle(ctx, briefly, commitLimit, r.frame)
		now, err = ask[state](ctx, r, "state")
	}
	switch {
	case err != nil || now.Partial:
		in.follow(ctx)
		return m.EffectUnverifiable
	case now.Value != want:
		return m.EffectPartial
	}
	return m.EffectConfirmed
}

func (in *Input) tick(ctx context.Context, r *Ref, before state, value string) (want string, err error) {
	on, known := surface.Ticks(value)
	if !known {
		return "", Refusal(`it takes "true" or "false"`)
	}
	want = strconv.FormatBool(on)
	if before.Value != want {
		_, err = in.Click(ctx, Spot{Ref: r}, leftButton, 1)
	}
	return want, err
}

// step presses arrow keys until the value is reached or passed, or stops moving.
func (in *Input) step(ctx context.Context, r *Ref, before state, value string) (want string, err error) {
	goal, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		return "", Refusal("it takes a number")
	}
	if err := in.focusOn(ctx, r, before, false); err != nil {
		return "", err
	}
	shown := before.Value
	at, _ := strconv.ParseFloat(shown, 64) // One that is no number stops the steps at once.
	rising := goal > at
	arrow := namedKeys[map[bool]string{true: "up", false: "down"}[rising]]
	for n := 0; n < mostSteps && at != goal && goal > at == rising; n++ {
		if err := in.press(ctx, arrow, 0); err != nil {
			return "", err
		}
		last := at
		shown, _ = valueOf(ctx, r)
		at, _ = strconv.ParseFloat(shown, 64)
		if at == last {
			break
		}
	}
	if at == goal { // The page may write the number in its own way.
		return shown, nil
	}
	return value, nil
}

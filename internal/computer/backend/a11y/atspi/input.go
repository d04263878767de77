package atspi

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf16"

	"github.com/godbus/dbus/v5"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
)

// ErrDeclined reports that an app answered that it did not do what was asked.
var ErrDeclined = errors.New("the app declined")

// Input is one action's right to change an app. Nothing that it sends is sent again.
type Input struct {
	*Bus
	guard func(write func() error) error
}

// Input returns an Input that hands each write to guard, which may withhold it.
func (b *Bus) Input(guard func(write func() error) error) *Input { return &Input{Bus: b, guard: guard} }

// ErrUnanswered reports a write that the app may yet carry out.
var ErrUnanswered = errors.New("the app did not answer")

func (in *Input) write(ctx context.Context, r Ref, method string, args ...any) error {
	return in.guard(func() error {
		reply := in.send(ctx, r, method, args...)
		failure, answered := errors.AsType[dbus.Error](reply.Err)
		switch {
		case answered && failure.Name == "org.freedesktop.DBus.Error.NoReply": // It ended first, as a dialog's OK makes it.
			return nil
		case answered:
			return fmt.Errorf("%w: %s", ErrDeclined, failure.Name) // Its text could quote what was sent.
		case reply.Err != nil:
			return fmt.Errorf("%w: %w", ErrUnanswered, reply.Err)
		case len(reply.Body) == 1 && reply.Body[0] == false:
			return ErrDeclined
		}
		return nil
	})
}

// Do runs an object's default action.
func (in *Input) Do(ctx context.Context, r Ref) error {
	return in.write(ctx, r, prefix+"Action.DoAction", int32(0))
}

// Focus gives an object the focus within its window.
func (in *Input) Focus(ctx context.Context, r Ref) error {
	return in.write(ctx, r, prefix+"Component.GrabFocus")
}

// ScrollTo scrolls an object into view. Few toolkits but browsers can.
func (in *Input) ScrollTo(ctx context.Context, r Ref) error {
	const anywhere uint32 = 6
	return in.write(ctx, r, prefix+"Component.ScrollTo", anywhere)
}

// Select chooses the child of r with this index.
func (in *Input) Select(ctx context.Context, r Ref, index int) error {
	return in.write(ctx, r, prefix+"Selection.SelectChild", int32(index))
}

// SetNumber sets a slider, a scroll bar or the like.
func (in *Input) SetNumber(ctx context.Context, r Ref, value float64) error {
	return in.write(ctx, r, "org.freedesktop.DBus.Properties.Set", prefix+"Value", "CurrentValue", dbus.MakeVariant(value))
}

// SetText replaces the text of an object that has the interface EditableText.
func (in *Input) SetText(ctx context.Context, r Ref, text string) error {
	return in.write(ctx, r, prefix+"EditableText.SetTextContents", text)
}

// Insert puts text in at the caret of such an object.
func (in *Input) Insert(ctx context.Context, r Ref, text string) error {
	caret := max(get[int32](ctx, in.Bus, r, "Text", "CaretOffset"), 0)
	length := len(text)
	if in.Traits(ctx, r).Has(apps.CountsUTF16) { // Qt would fill a greater length with rubbish.
		length = len(utf16.Encode([]rune(text)))
	}
	return in.write(ctx, r, prefix+"EditableText.InsertText", caret, text, int32(length))
}

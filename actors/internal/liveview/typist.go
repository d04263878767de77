package liveview

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/secret"
	"github.com/deskhand-engine/deskhand/messages"
)

// Passwords keeps what a person types into a password field from the session's agent.
type Passwords interface {
	// Look says where the keys go. typed is the text that they have just entered, if any.
	Look(ctx context.Context, typed string) computer.Focus
	Mask(typed string)
}

// The keysyms that edit a line, and the modifiers.
const (
	backSpace, del, insert = 0xff08, 0xffff, 0xff63
	home, left, right, end = 0xff50, 0xff51, 0xff53, 0xff57

	shiftL, shiftR, controlL, controlR = 0xffe1, 0xffe2, 0xffe3, 0xffe4
	firstCommand, lastModifier         = 0xffe7, 0xffee // Meta, Alt, Super and Hyper
	modeSwitch, numLock                = 0xff7e, 0xff7f
	firstLevel, lastLevel              = 0xfe01, 0xfe13 // AltGr and its like
)

// A typist follows the keys of a person who has control, since no toolkit tells what its
// password fields hold. It looks at the focus before a run of text, and again before it
// passes on the key or the click that ends the run, which may take the field away.
type typist struct {
	passwords Passwords
	clipboard func(context.Context) (string, error)

	mu      sync.Mutex
	stream  splitter
	held    []uint32 // modifiers
	buttons byte
	touched bool // a key or a button has been pressed
	over    bool
	run     *run // nil between runs
}

// A run is what has been typed since the focus could last have moved.
type run struct {
	text  []rune
	caret int
	began computer.Focus
}

// pass gives write each whole message of a viewer's, in order.
func (t *typist) pass(ctx context.Context, data []byte, write func(context.Context, []byte) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over {
		return ErrEnded
	}
	for t.stream.unread = append(t.stream.unread, data...); ; {
		message, hasType, err := t.stream.next()
		switch {
		case err != nil:
			return callerr.NotSent(messages.CodeInvalidAction, "the viewer cannot be followed: %v", err)
		case message == nil:
			return nil
		case hasType && message[0] == keyEvent:
			t.key(ctx, binary.BigEndian.Uint32(message[4:]), message[1] != 0)
		case hasType && message[0] == pointerEvent:
			t.pointer(ctx, message[1])
		}
		if ctx.Err() != nil {
			return callerr.Ended(ctx)
		}
		if err := write(ctx, message); err != nil {
			return err
		}
	}
}

func (t *typist) pointer(ctx context.Context, buttons byte) {
	const notWheel = 0b111
	if buttons&^t.buttons&notWheel != 0 {
		t.touched = true
		t.endRun(ctx)
	}
	t.buttons = buttons
}

func (t *typist) key(ctx context.Context, keysym uint32, down bool) {
	if keysym >= shiftL && keysym <= lastModifier {
		if t.held = slices.DeleteFunc(t.held, func(other uint32) bool { return other == keysym }); down {
			t.held = append(t.held, keysym)
		}
		return
	}
	if !down || keysym == modeSwitch || keysym == numLock || keysym >= firstLevel && keysym <= lastLevel {
		return
	}
	t.touched = true
	character, shift, control := characterOf(keysym), t.holds(shiftL, shiftR), t.holds(controlL, controlR)
	switch plain := !control && !t.holds(firstCommand, lastModifier); {
	case control && unicode.ToLower(character) == 'v', shift && keysym == insert:
		pasted, _ := t.clipboard(ctx) // What cannot be read here cannot be pasted.
		t.enter(ctx, strings.Join(strings.FieldsFunc(pasted, unicode.IsControl), ""))
	case plain && character != 0:
		t.enter(ctx, string(character))
	case plain && (!shift || keysym == backSpace) && t.run != nil && t.run.edit(keysym):
	default:
		t.endRun(ctx)
	}
}

func (t *typist) holds(first, last uint32) bool {
	return slices.ContainsFunc(t.held, func(keysym uint32) bool { return keysym >= first && keysym <= last })
}

func (t *typist) enter(ctx context.Context, text string) {
	if t.run == nil {
		t.run = &run{began: t.passwords.Look(ctx, "")}
	}
	r, added := t.run, []rune(text)
	added = added[:min(len(added), secret.MaxValue-len(r.text))]
	r.text, r.caret = slices.Insert(r.text, r.caret, added...), r.caret+len(added)
}

// edit reports whether a key only edits a line.
func (r *run) edit(keysym uint32) bool {
	switch keysym {
	case backSpace:
		from := max(r.caret-1, 0)
		r.text, r.caret = slices.Delete(r.text, from, r.caret), from
	case del:
		r.text = slices.Delete(r.text, r.caret, min(r.caret+1, len(r.text)))
	case left:
		r.caret = max(r.caret-1, 0)
	case right:
		r.caret = min(r.caret+1, len(r.text))
	case home:
		r.caret = 0
	case end:
		r.caret = len(r.text)
	default:
		return false
	}
	return true
}

// endRun leaves the run to finish if ctx cuts its look short.
func (t *typist) endRun(ctx context.Context) {
	if t.run == nil {
		return
	}
	typed := string(t.run.text)
	focus := t.passwords.Look(ctx, typed)
	if ctx.Err() != nil {
		return
	}
	if focus == computer.InUnknownPlace { // A form may send itself at the last digit.
		focus = t.run.began
	}
	if t.run = nil; focus == computer.InPasswordField {
		t.passwords.Mask(typed)
	}
}

// finish comes once no more input can land, and before the agent may look.
func (t *typist) finish(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over = true; t.run != nil {
		t.endRun(ctx)
	} else if t.touched {
		t.passwords.Look(ctx, "")
	}
}

package liveview

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/messages"
)

const handshake = "RFB 003.008\n\x01\x01"

// form is an app whose focus is in a password field, until it is sent a key that is listed in moves.
type form struct {
	focus  computer.Focus
	moves  map[uint32]computer.Focus
	got    []byte
	masked []string
}

func (f *form) Look(context.Context, string) computer.Focus { return f.focus }
func (f *form) Mask(typed string)                           { f.masked = append(f.masked, typed) }

func (f *form) write(_ context.Context, message []byte) error {
	if f.got = append(f.got, message...); len(message) == 8 && message[0] == keyEvent {
		if focus, moves := f.moves[binary.BigEndian.Uint32(message[4:])]; moves {
			f.focus = focus
		}
	}
	return nil
}

func (f *form) take(data []byte, piece int) error {
	typist := &typist{passwords: f, clipboard: func(context.Context) (string, error) { return "pasted\r\n", nil }}
	defer typist.finish(context.Background())
	for chunk := range slices.Chunk(data, piece) {
		if err := typist.pass(context.Background(), chunk, f.write); err != nil {
			return err
		}
	}
	return nil
}

func event(down byte, keysym uint32) string {
	return string(binary.BigEndian.AppendUint32([]byte{keyEvent, down, 0, 0}, keysym))
}

func tap(keysyms ...uint32) (events string) {
	for _, keysym := range keysyms {
		events += event(1, keysym) + event(0, keysym)
	}
	return events
}

func with(modifier uint32, events string) string {
	return event(1, modifier) + events + event(0, modifier)
}

func TestWhatIsTypedIntoAPasswordFieldIsMasked(t *testing.T) {
	const tab, enter, altGr, click, wheel, move = 0xff09, 0xff0d, 0xfe03, "\x05\x01\x00\x09\x00\x09", "\x05\x08\x00\x09\x00\x09", "\x05\x00\x00\x01\x00\x01"
	const others = "\x02\x00\x00\x02\x04\x01\x00\x00\x04\x01\x00\x00" + "\x06\x00\x00\x00\x00\x00\x00\x02\x04\x01"
	for name, c := range map[string]struct {
		events string
		want   []string
	}{
		"until Enter takes the form away":    {tap('a', 'b', enter, 'c'), []string{"ab"}},
		"until control ends":                 {tap('a', 'b'), []string{"ab"}},
		"not in the next field":              {tap('a', tab, 'b', tab), []string{"a"}},
		"in a form that sends itself":        {tap('1', '9', '2'), []string{"192"}},
		"on either side of a click":          {tap('a') + move + wheel + tap('b') + click + tap('c'), []string{"ab", "c"}},
		"as edited":                          {tap('b', 'x', backSpace, 'd', left, 'c', home, backSpace, 'a', end, 'y', left, del, right, 'e'), []string{"abcde"}},
		"with Shift, AltGr and the keypad":   {with(shiftL, tap('A')) + with(altGr, tap('@', 0x20ac)) + tap(numLock, 0xffb7), []string{"A@€7"}},
		"in other scripts":                   {tap(0xe9, 0x1b3, 0x6d0, 0x7e1, 0x10065e5, 0x6a3), []string{"éłпα日\ufffd"}},
		"pasted":                             {tap('a') + with(controlL, tap('v')) + with(shiftR, tap(insert)), []string{"apastedpasted"}},
		"each attempt":                       {tap('a') + with(controlL, tap('a')) + tap('b'), []string{"a", "b"}},
		"among messages that look like keys": {tap('a') + others + tap('b'), []string{"ab"}},
	} {
		for _, piece := range []int{1, 5, 1 << 10} {
			f := &form{focus: computer.InPasswordField, moves: map[uint32]computer.Focus{
				tab: computer.InPlainField, enter: computer.InUnknownPlace, '9': computer.InUnknownPlace,
			}}
			if err := f.take([]byte(handshake+c.events), piece); err != nil || !slices.Equal(f.masked, c.want) || string(f.got) != handshake+c.events {
				t.Errorf("%s, in pieces of %d: masked %q, want %q; passed on %d bytes; %v", name, piece, f.masked, c.want, len(f.got), err)
			}
		}
	}
}

func TestAViewerThatCannotBeFollowedIsCutOff(t *testing.T) {
	for _, bad := range []string{"\xfe" + tap('a'), "\x06\x00\x00\x00\x80\x00\x00\x00"} {
		f := new(form)
		if err := f.take([]byte("RFB 003.003\n\x01"+bad), 64); !errors.Is(err, messages.CodeInvalidAction) || len(f.got) != 13 {
			t.Errorf("%q gave %v, and %q was passed on", bad, err, f.got)
		}
	}
}

func FuzzAViewersStreamIsPassedOnUnchanged(f *testing.F) {
	f.Add([]byte(tap('a', left, del, backSpace)+with(controlL, tap('v'))), uint8(3))
	f.Fuzz(func(t *testing.T, events []byte, piece uint8) {
		stream, whole, split := append([]byte(handshake), events...), new(form), new(form)
		whole.take(stream, len(stream))
		split.take(stream, int(piece)+1)
		if !bytes.HasPrefix(stream, whole.got) || !bytes.Equal(whole.got, split.got) {
			t.Errorf("%q was passed on as %q, and in pieces as %q", stream, whole.got, split.got)
		}
	})
}

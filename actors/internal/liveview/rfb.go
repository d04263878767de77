package liveview

import (
	"encoding/binary"
	"fmt"
	"unicode"

	"golang.org/x/text/encoding/charmap"

	"github.com/deskhand-engine/deskhand/internal/secret"
)

// This file splits what a viewer sends into the messages of RFC 6143.

const (
	setEncodings  = 2
	keyEvent      = 4
	pointerEvent  = 5
	clientCutText = 6
	setScreenSize = 251

	maxMessage = 1 << 20 // as in the server
)

// headerSizes has each message that x11vnc may be sent, less any part of variable length.
var headerSizes = map[byte]int{0: 20, setEncodings: 4, 3: 10, keyEvent: 8, pointerEvent: 6, clientCutText: 8, 8: 4, 15: 4, 250: 4, setScreenSize: 8}

// A splitter is given a viewer's stream in pieces of any size.
type splitter struct {
	unread  []byte
	greeted bool
	choices int // how many single bytes of the handshake are still to come
}

// next returns the next whole message, or nil. Those of the handshake have no type.
func (s *splitter) next() (message []byte, hasType bool, err error) {
	const version = len("RFB 003.008\n")
	size := 1
	switch hasType = s.greeted && s.choices == 0; {
	case !s.greeted:
		size = version
	case hasType && len(s.unread) > 0:
		size, err = sizeOf(s.unread)
	}
	if err != nil || len(s.unread) < size {
		return nil, false, err
	}
	message, s.unread = s.unread[:size], s.unread[size:]
	switch {
	case !s.greeted && string(message) < "RFB 003.007\n": // The server chooses the kind of security.
		s.greeted, s.choices = true, 1
	case !s.greeted:
		s.greeted, s.choices = true, 2
	case !hasType:
		s.choices--
	}
	return message, hasType, nil
}

// sizeOf returns the size of the message that data begins with, as far as data tells it.
func sizeOf(data []byte) (int, error) {
	header, known := headerSizes[data[0]]
	size := int64(header)
	switch {
	case !known:
		return 0, fmt.Errorf("it sent a message of the unknown type %d", data[0])
	case len(data) < header:
	case data[0] == setEncodings:
		size += 4 * int64(binary.BigEndian.Uint16(data[2:]))
	case data[0] == setScreenSize:
		size += 16 * int64(data[6])
	case data[0] == clientCutText: // The extended format has a negative length.
		length := int64(int32(binary.BigEndian.Uint32(data[4:]))) //nolint:gosec // It is signed.
		size += max(length, -length)
	}
	if size > maxMessage {
		return 0, fmt.Errorf("it sent a message of more than %d bytes", maxMessage)
	}
	return int(size), nil
}

// oldKeysyms has the character sets that X took its keysyms from, by their high byte.
// Viewers still send those in place of Unicode's.
var oldKeysyms = map[uint32]*charmap.Charmap{
	0x01: charmap.ISO8859_2, 0x02: charmap.ISO8859_3, 0x03: charmap.ISO8859_4, 0x05: charmap.ISO8859_6, 0x06: charmap.KOI8U,
	0x07: charmap.ISO8859_7, 0x0c: charmap.ISO8859_8, 0x0d: charmap.Windows874, 0x13: charmap.ISO8859_15,
}

// characterOf returns what a key enters, or 0 for a key such as Tab.
func characterOf(keysym uint32) rune {
	const unicodeBase, keypadBase, euro = 0x1000000, 0xff80, 0x20ac
	character, page, low := secret.Unknown, keysym>>8, byte(keysym) //nolint:gosec // Only the low byte is meant.
	switch {
	case keysym >= unicodeBase && keysym <= unicodeBase+unicode.MaxRune:
		character = rune(keysym - unicodeBase)
	case keysym >= keypadBase+'*' && keysym <= keypadBase+'9':
		character = rune(keysym - keypadBase)
	case page >= 0xfd:
		return 0
	case page == 0, keysym == euro:
		character = rune(keysym) //nolint:gosec // It is small.
	case (page == 0x06 || page == 0x07) && low < 0xc0: // X put other letters there.
	case oldKeysyms[page] != nil:
		character = oldKeysyms[page].DecodeByte(low)
	}
	if unicode.IsControl(character) {
		return 0
	}
	return character
}

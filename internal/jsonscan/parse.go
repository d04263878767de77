// Package jsonscan validates JSON once and then picks values out of it without
// copying or decoding the rest.
//
// It exists because a capture is one very long string: encoding/json visits
// each of its bytes twice through a state machine, where this package crosses
// it with bytes.IndexByte. It accepts exactly what encoding/json accepts.
package jsonscan

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// ErrSyntax means that the text is not JSON, or is nested too deeply.
var ErrSyntax = errors.New("invalid JSON")

const (
	maxDepth = 10000 // encoding/json's own limit
	invalid  = -1    // in place of an offset
)

// Parse checks that data is one JSON value and returns it, trimmed. The Value
// shares data's memory.
func Parse(data []byte) (Value, error) {
	value, rest, err := ParsePrefix(data)
	if err != nil || len(rest) > 0 {
		return nil, ErrSyntax
	}
	return value, nil
}

// ParsePrefix is Parse for a value that other text may follow.
func ParsePrefix(data []byte) (value Value, rest []byte, err error) {
	start := skipSpace(data, 0)
	end := checkValue(data, start)
	if end == invalid {
		return nil, nil, ErrSyntax
	}
	return data[start:end:end], data[skipSpace(data, end):], nil
}

// checkValue returns the end of the value that starts at i. It keeps its own
// stack, so that deep input cannot grow a goroutine's.
func checkValue(data []byte, i int) int {
	closers := make([]byte, 0, 32)
	for {
		switch c := at(data, i); c {
		case '{', '[':
			if len(closers) == maxDepth {
				return invalid
			}
			closer := c + 2 // in ASCII
			if i = skipSpace(data, i+1); at(data, i) != closer {
				closers = append(closers, closer)
				i = checkKey(data, i, closer)
				continue
			}
			i++
		case '"':
			i = checkString(data, i)
		case 't':
			i = checkWord(data, i, "true")
		case 'f':
			i = checkWord(data, i, "false")
		case 'n':
			i = checkWord(data, i, "null")
		default:
			i = checkNumber(data, i)
		}
		// A value has ended: close what ends with it, up to the next comma.
		for {
			if i == invalid || len(closers) == 0 {
				return i
			}
			i = skipSpace(data, i)
			closer := closers[len(closers)-1]
			if at(data, i) == ',' {
				i = checkKey(data, skipSpace(data, i+1), closer)
				break
			}
			if at(data, i) != closer {
				return invalid
			}
			closers = closers[:len(closers)-1]
			i++
		}
	}
}

// checkKey passes the key and colon that precede a value inside an object.
func checkKey(data []byte, i int, closer byte) int {
	if closer != '}' {
		return i
	}
	if at(data, i) != '"' {
		return invalid
	}
	if i = skipSpace(data, checkString(data, i)); at(data, i) != ':' {
		return invalid
	}
	return skipSpace(data, i+1)
}

// shortString is the length up to which a plain loop beats IndexByte.
const shortString = 16

func checkString(data []byte, i int) int {
	i++
	for stop := min(len(data), i+shortString); i < stop && data[i] >= ' ' && data[i] != '\\'; i++ {
		if data[i] == '"' {
			return i + 1
		}
	}
	for quote := invalid; i != invalid; {
		if quote < i {
			n := bytes.IndexByte(data[i:], '"')
			if n < 0 {
				return invalid
			}
			quote = i + n
		}
		plain := data[i:quote]
		escape := bytes.IndexByte(plain, '\\')
		if escape >= 0 {
			plain = plain[:escape]
		}
		if hasControl(plain) {
			return invalid
		}
		if escape < 0 {
			return quote + 1
		}
		i = checkEscape(data, i+escape)
	}
	return invalid
}

// hasControl looks for a byte below the space, eight bytes at a time: taking a
// space from such a byte sets a top bit that was clear.
func hasControl(text []byte) bool {
	const spaces, tops = 0x2020202020202020, 0x8080808080808080
	var found uint64
	for ; len(text) >= 32; text = text[32:] {
		a, b := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])
		c, d := binary.LittleEndian.Uint64(text[16:]), binary.LittleEndian.Uint64(text[24:])
		found |= (a-spaces)&^a | (b-spaces)&^b | (c-spaces)&^c | (d-spaces)&^d
	}
	for _, c := range text {
		if c < ' ' {
			return true
		}
	}
	return found&tops != 0
}

func checkEscape(data []byte, i int) int {
	switch at(data, i+1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		if hex4(data, i+2) != invalid {
			return i + 6
		}
	}
	return invalid
}

// hex4 reads the four digits of a \u escape.
func hex4(data []byte, i int) (r rune) {
	for n := range 4 {
		switch c := at(data, i+n); {
		case '0' <= c && c <= '9':
			r = r<<4 | rune(c-'0')
		case 'a' <= c && c <= 'f':
			r = r<<4 | rune(c-'a'+10)
		case 'A' <= c && c <= 'F':
			r = r<<4 | rune(c-'A'+10)
		default:
			return invalid
		}
	}
	return r
}

func checkWord(data []byte, i int, word string) int {
	if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
		return end
	}
	return invalid
}

func checkNumber(data []byte, i int) int {
	if at(data, i) == '-' {
		i++
	}
	if at(data, i) == '0' {
		i++
	} else {
		i = checkDigits(data, i)
	}
	if at(data, i) == '.' {
		i = checkDigits(data, i+1)
	}
	if c := at(data, i); c == 'e' || c == 'E' {
		if i++; at(data, i) == '+' || at(data, i) == '-' {
			i++
		}
		i = checkDigits(data, i)
	}
	return i
}

func checkDigits(data []byte, i int) int {
	start := i
	for c := at(data, i); '0' <= c && c <= '9'; c = at(data, i) {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}

func skipSpace(data []byte, i int) int {
	for isSpace(at(data, i)) {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

// at returns 0, which no rule accepts, outside data. An invalid offset
// therefore passes through every step unchanged.
func at(data []byte, i int) byte {
	if i >= 0 && i < len(data) {
		return data[i]
	}
	return 0
}

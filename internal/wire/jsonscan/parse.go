// Package jsonscan validates JSON once and then picks values out of it without
// copying or decoding the rest.
//
// It exists because a capture is one very long string: encoding/json visits
// each of its bytes twice through a state machine, where this package crosses
// it with vector instructions. It accepts exactly what encoding/json accepts.
package jsonscan

import (
	"errors"
	"unicode/utf8"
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
	value, rest, err := ParsePrefix(data, nil)
	if err != nil || len(rest) > 0 {
		return nil, ErrSyntax
	}
	return value, nil
}

// ParsePrefix is Parse for a value that other text may follow. Unless member is
// nil, it gets each member of an object on the way, which saves a second pass.
// What it got counts only if there is no error.
func ParsePrefix(data []byte, member func(key []byte, value Value)) (value Value, rest []byte, err error) {
	var end int
	start := skipSpace(data, 0)
	if member != nil && at(data, start) == '{' && at(data, skipSpace(data, start+1)) != '}' {
		end = checkMembers(data, start, member)
	} else {
		end = checkValue(data, start, maxDepth)
	}
	if end == invalid {
		return nil, nil, ErrSyntax
	}
	return data[start:end:end], data[skipSpace(data, end):], nil
}

// checkMembers is checkValue for an object that is not empty.
func checkMembers(data []byte, i int, member func(key []byte, value Value)) int {
	for {
		key := Cursor{data, skipSpace(data, i+1)}
		start := checkKey(data, key.at, '}')
		end := checkValue(data, start, maxDepth-1)
		if end == invalid {
			return invalid
		}
		member(key.Bytes(), data[start:end:end])
		i = skipSpace(data, end)
		if at(data, i) == '}' {
			return i + 1
		}
		if at(data, i) != ',' {
			return invalid
		}
	}
}

// checkValue returns the end of the value that starts at i. It keeps its own
// stack, so that deep input cannot grow a goroutine's.
func checkValue(data []byte, i, depthLeft int) int {
	closers := make([]byte, 0, 32)
	for {
		switch c := at(data, i); c {
		case '{', '[':
			if len(closers) == depthLeft {
				return invalid
			}
			closer := closerOf(c)
			i = skipSpace(data, i+1)
			if at(data, i) != closer {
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
	i = skipSpace(data, checkString(data, i))
	if at(data, i) != ':' {
		return invalid
	}
	return skipSpace(data, i+1)
}

func checkString(data []byte, i int) int {
	for i++; i != invalid; {
		i = skipPlain(data, i)
		switch c := at(data, i); {
		case c == '"':
			return i + 1
		case c == '\\':
			i = checkEscape(data, i)
		case c < ' ':
			return invalid
		default:
			for at(data, i) >= utf8.RuneSelf {
				i++
			}
		}
	}
	return invalid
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
		i++
		if at(data, i) == '+' || at(data, i) == '-' {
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

func closerOf(opener byte) byte { return opener + 2 } // in ASCII

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

// at returns 0, which no rule accepts, outside data. An invalid offset
// therefore passes through every step unchanged.
func at(data []byte, i int) byte {
	if i >= 0 && i < len(data) {
		return data[i]
	}
	return 0
}

package jsonscan

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// Bytes returns a string's content, or nil for any other kind. It shares v's
// memory unless something had to be unescaped. As in encoding/json, invalid
// UTF-8 and lone surrogates become U+FFFD.
func (v Value) Bytes() []byte {
	if v.Kind() != String || len(v) < 2 {
		return nil
	}
	text := v[1 : len(v)-1 : len(v)-1]
	if bytes.IndexByte(text, '\\') < 0 && utf8.Valid(text) {
		return text
	}
	out := make([]byte, 0, len(text))
	for {
		escape := bytes.IndexByte(text, '\\')
		if escape < 0 {
			return appendValid(out, text)
		}
		r, size := unescape(text[escape:])
		out = utf8.AppendRune(appendValid(out, text[:escape]), r)
		text = text[min(len(text), escape+size):]
	}
}

func appendValid(out, text []byte) []byte {
	if utf8.Valid(text) {
		return append(out, text...)
	}
	for _, r := range string(text) {
		out = utf8.AppendRune(out, r)
	}
	return out
}

// unescape decodes the escape that starts text.
func unescape(text []byte) (r rune, size int) {
	switch c := at(text, 1); c {
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	case 'u':
		r = hex4(text, 2)
		if utf16.IsSurrogate(r) && at(text, 6) == '\\' && at(text, 7) == 'u' {
			if pair := utf16.DecodeRune(r, hex4(text, 8)); pair != utf8.RuneError {
				return pair, 12
			}
		}
		return r, 6 // AppendRune replaces a lone surrogate
	default:
		return rune(c), 2
	}
}

// Package jsonscan reads JSON of a shape that is not known, as encoding/json would.
//
// gjson does the scanning. Used bare, it would take the first of two members with one
// name where a driver takes the last, and so let the gate judge another call than is sent.
package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// ErrSyntax means that the text is not JSON, or is nested too deeply.
var ErrSyntax = errors.New("invalid JSON")

const space = " \t\r\n"

// Parse checks that data is one JSON value and returns it, trimmed. The Value
// shares data's memory.
func Parse(data []byte) (Value, error) {
	if !json.Valid(data) {
		return nil, ErrSyntax
	}
	return bytes.Trim(data, space), nil
}

// ParsePrefix is Parse for a value that other text may follow.
func ParsePrefix(data []byte) (value Value, rest []byte, err error) {
	data = bytes.TrimLeft(data, space)
	end := len(gjson.GetBytes(data, "..0").Raw) // where it ends, if it is valid
	if value, err = Parse(data[:end:end]); err != nil {
		return nil, nil, err
	}
	return value, bytes.TrimLeft(data[end:], space), nil
}

// Value is one valid JSON value, as a slice of the text that it came from. The
// nil Value stands for a missing one, and a method that does not fit a Value's
// kind returns nothing, so lookups chain. Converting valid JSON to a Value
// skips a second validation; on anything else results are unspecified, but no
// method panics or hangs.
type Value []byte

// Kind is the type of a Value.
type Kind int

// The kinds of Value.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Kind returns v's type.
func (v Value) Kind() Kind {
	if len(v) == 0 {
		return Missing
	}
	switch v[0] {
	case 'n':
		return Null
	case 't', 'f':
		return Bool
	case '"':
		return String
	case '[':
		return Array
	case '{':
		return Object
	default:
		return Number
	}
}

// Members yields an object's unescaped keys and their values, in order.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if v.Kind() == Object {
			gjson.ParseBytes(v).ForEach(func(key, value gjson.Result) bool { return yield(v.part(key).Bytes(), v.part(value)) })
		}
	}
}

// Elements yields an array's values in order.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() == Array {
			gjson.ParseBytes(v).ForEach(func(_, value gjson.Result) bool { return yield(v.part(value)) })
		}
	}
}

func (v Value) part(found gjson.Result) Value {
	end := found.Index + len(found.Raw)
	return v[found.Index:end:end]
}

// Get returns an object's member. Case matters, and the last duplicate wins.
// Each call walks the whole object: for several members, range over Members.
func (v Value) Get(key string) (found Value) {
	for name, value := range v.Members() {
		if string(name) == key {
			found = value
		}
	}
	return found
}

// True reports whether v is true.
func (v Value) True() bool { return string(v) == "true" }

// Bytes returns a string's content, or nil for any other kind. It shares v's
// memory unless something had to be unescaped, as a picture's base64 need not.
func (v Value) Bytes() []byte {
	if v.Kind() != String || len(v) < 2 {
		return nil
	}
	if plain := v[1 : len(v)-1 : len(v)-1]; bytes.IndexByte(plain, '\\') < 0 && utf8.Valid(plain) {
		return plain
	}
	var text string
	_ = json.Unmarshal(v, &text) // A Value is valid.
	return []byte(text)
}

// Text returns a string's content, or "" for any other kind.
func (v Value) Text() string { return string(v.Bytes()) }

// Float returns a number's value.
func (v Value) Float() (float64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v), 64)
	return f, err == nil
}

// Int returns a whole number's value, however it is written: 7, 7.0 or 7e0.
func (v Value) Int() (int64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
		return n, true
	}
	if f, ok := v.Float(); ok && f == math.Trunc(f) && math.Abs(f) <= 1<<53 {
		return int64(f), true
	}
	return 0, false
}

package jsonscan

import (
	"bytes"
	"iter"
	"math"
	"strconv"
)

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
	switch at(v, 0) {
	case 0:
		return Missing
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
		if v.Kind() != Object {
			return
		}
		for key, i := v.next(0); key != nil; key, i = v.next(i) {
			var value Value
			if value, i = v.next(i); !yield(key.Bytes(), value) {
				return
			}
		}
	}
}

// Elements yields an array's values in order.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		for value, i := v.next(0); value != nil && yield(value); value, i = v.next(i) {
		}
	}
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
func (v Value) True() bool { return at(v, 0) == 't' }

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

// next returns the value after the bracket, comma or colon at i, and the offset
// of the punctuation that follows it. It returns nil at the container's end.
func (v Value) next(i int) (Value, int) {
	start := skipSpace(v, i+1)
	end := skipValue(v, start)
	if end <= start {
		return nil, len(v)
	}
	return v[start:end:end], skipSpace(v, end)
}

func skipValue(data []byte, i int) int {
	switch at(data, i) {
	case '"':
		return skipString(data, i)
	case '{', '[':
		return skipContainer(data, i)
	}
	for c := at(data, i); c > ' ' && c != ',' && c != '}' && c != ']'; c = at(data, i) {
		i++
	}
	return i
}

func skipContainer(data []byte, i int) int {
	for depth := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = skipString(data, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(data)
}

func skipString(data []byte, i int) int {
	for i++; ; {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return len(data)
		}
		i += n + 1
		backslashes := 0
		for data[i-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}

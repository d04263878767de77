package jsonscan

import (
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
		c := v.Cursor()
		for key := range c.Members() {
			if !yield(key, c.Take()) {
				return
			}
		}
	}
}

// Elements yields an array's values in order.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		c := v.Cursor()
		for range c.Elements() {
			if !yield(c.Take()) {
				return
			}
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

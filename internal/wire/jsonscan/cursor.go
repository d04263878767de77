package jsonscan

import (
	"bytes"
	"iter"
)

// Cursor reads a Value in one pass. Value's own methods cross a member to find
// its end before yielding it, so they cross a deep one again at every level; in
// a capture that was a fifth of the time.
//
// The body of a loop over Members or Elements has the cursor at one value. It
// may Take that value, loop over it, or leave it to be skipped. After a break
// the cursor is of no further use.
type Cursor struct {
	data []byte
	at   int
}

// Cursor returns a cursor at v.
func (v Value) Cursor() Cursor { return Cursor{data: v} }

// Kind returns the type of the value at the cursor.
func (c *Cursor) Kind() Kind { return Value(c.data[c.at:]).Kind() }

// Take returns the value at the cursor, and passes it.
func (c *Cursor) Take() Value {
	start := c.at
	c.at = skipValue(c.data, start)
	if c.at == start {
		return nil
	}
	return c.data[start:c.at:c.at]
}

// Bytes is Take().Bytes(), in one pass if the string is plain.
func (c *Cursor) Bytes() []byte {
	if start := c.at + 1; at(c.data, c.at) == '"' {
		if end := skipPlain(c.data, start); at(c.data, end) == '"' {
			c.at = end + 1
			return c.data[start:end:end]
		}
	}
	return c.Take().Bytes()
}

// Members yields an object's unescaped keys, with the cursor at each one's value.
func (c *Cursor) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := c.enter('{'); more; {
			key := c.Bytes()
			c.pass() // the colon
			start := c.at
			more = yield(key) && c.leave(start)
		}
	}
}

// Elements yields an array's indexes, with the cursor at each one's value.
func (c *Cursor) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, more := 0, c.enter('['); more; i++ {
			start := c.at
			more = yield(i) && c.leave(start)
		}
	}
}

// enter reports whether the cursor was at such a container, and is now at its
// first item. It passes an empty one.
func (c *Cursor) enter(opener byte) bool {
	if at(c.data, c.at) != opener {
		return false
	}
	c.pass()
	if at(c.data, c.at) == closerOf(opener) {
		c.pass()
		return false
	}
	return true
}

// leave passes the value that began at start, unless the caller has, and
// reports whether another follows it.
func (c *Cursor) leave(start int) bool {
	if c.at == start {
		c.at = skipValue(c.data, start)
	}
	return c.pass() == ','
}

// pass crosses one punctuation mark and the space around it.
func (c *Cursor) pass() (mark byte) {
	i := skipSpace(c.data, c.at)
	c.at = min(skipSpace(c.data, i+1), len(c.data))
	return at(c.data, i)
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
			depth--
			if depth == 0 {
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

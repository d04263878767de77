package toolcall

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

// jsonExtent finds the brace that closes an object, ignoring those in strings.
type jsonExtent struct {
	depth             int
	inString, escaped bool
}

func (e *jsonExtent) step(b byte) (closed bool) {
	switch {
	case e.escaped:
		e.escaped = false
	case e.inString:
		e.escaped, e.inString = b == '\\', b != '"'
	case b == '"':
		e.inString = true
	case b == '{':
		e.depth++
	case b == '}':
		e.depth--
		return e.depth == 0
	}
	return false
}

// codeTracker follows Markdown code, where a call is quoted rather than made.
type codeTracker struct {
	midLine bool // the line has something before the current run
	mark    byte // of the current run of backticks or tildes
	run     int

	fenceMark byte
	fence     int  // length of the run that opened the fence we are in
	fresh     bool // still on the fence's opening line
	span      int  // length of the run that opened the inline span we are in
}

// step reports whether b is in code.
func (c *codeTracker) step(b byte) bool {
	if c.run > 0 && b != c.mark {
		c.endRun()
	}
	switch b {
	case '`', '~':
		c.mark = b
		c.run++
	case '\n':
		c.midLine, c.fresh, c.span = false, false, 0
	case ' ', '\t', '\r':
	default:
		c.midLine = true
	}
	return c.fence > 0 || c.span > 0
}

func (c *codeTracker) endRun() {
	switch {
	case c.fence > 0:
		if (!c.midLine || c.fresh) && c.mark == c.fenceMark && c.run >= c.fence {
			c.fence = 0
		}
	case !c.midLine && c.run >= 3:
		c.fenceMark, c.fence, c.fresh = c.mark, c.run, true
	case c.mark != '`':
	case c.span == 0:
		c.span = c.run
	case c.span == c.run:
		c.span = 0
	}
	c.run, c.midLine = 0, true
}

// trimmer collects visible text. The white space around a call that was cut out
// becomes one newline, or nothing at either end of the answer.
type trimmer struct {
	ready    []byte
	space    []byte // withheld in case a call follows
	started  bool
	afterCut bool
}

func (t *trimmer) write(text ...byte) {
	for _, b := range text {
		if isSpace(b) {
			t.space = append(t.space, b)
			continue
		}
		if t.afterCut && t.started {
			t.ready = append(t.ready, '\n')
		}
		t.flush()
		t.ready = append(t.ready, b)
		t.started, t.afterCut = true, false
	}
}

func (t *trimmer) cut() { t.afterCut = true }

func (t *trimmer) flush() {
	if !t.afterCut {
		t.ready = append(t.ready, t.space...)
	}
	t.space = t.space[:0]
}

func (t *trimmer) take() string {
	text := string(t.ready)
	t.ready = t.ready[:0]
	return text
}

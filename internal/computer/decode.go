package computer

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

const maxMessage = 2000

// structure returns a reply's structured content, or its text if that is JSON.
func structure(reply driverio.Reply) jsonscan.Value {
	if reply.Structured != nil {
		return reply.Structured
	}
	v, _ := jsonscan.Parse([]byte(reply.Text()))
	return v
}

// number reads a number, even a fraction or one in a string, and is 0 otherwise.
func number(v jsonscan.Value) int64 {
	if n, ok := v.Int(); ok {
		return n
	}
	if f, ok := v.Float(); ok && math.Abs(f) < math.MaxInt32 {
		return int64(math.Round(f))
	}
	if v.Kind() != jsonscan.String {
		return 0
	}
	n, _ := strconv.ParseInt(strings.TrimSpace(v.Text()), 10, 64)
	return n
}

func decodeRect(object jsonscan.Value) (r m.Rect) {
	for key, v := range object.Members() {
		// An off-screen element can sit at the far end of the integers.
		n := int(min(max(number(v), -1<<20), 1<<20))
		switch string(key) {
		case "x":
			r.X = n
		case "y":
			r.Y = n
		case "w", "width":
			r.Width = n
		case "h", "height":
			r.Height = n
		}
	}
	return r
}

// clip bounds a message from the driver.
func clip(s string) string {
	if head, cut := firstRunes(s, maxMessage); cut {
		return head + " (cut)"
	}
	return s
}

func firstRunes[T string | []byte](s T, n int) (head T, cut bool) {
	if len(s) <= n {
		return s, false
	}
	for i := range len(s) {
		if !utf8.RuneStart(s[i]) {
			continue
		}
		if n == 0 {
			return s[:i], true
		}
		n--
	}
	return s, false
}

package computer

import (
	"regexp"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// excerptReach bounds what is given on either side of a match, in characters.
const excerptReach = 200

// excerpt returns the places where a text has a query, and their number. Each comes with its line
// and the two next to that, since a name and its value are often on two. A line of "…" stands for the rest.
func excerpt(text, query string) (kept string, matches int) {
	words := strings.Fields(regexp.QuoteMeta(strings.ToValidUTF8(query, "\uFFFD")))
	pattern, err := regexp.Compile(`(?i)` + strings.Join(words, `[\s\p{Zs}]+`))
	if err != nil { // It is too long to be anything's part.
		return "", 0
	}
	var b strings.Builder
	done, found := 0, pattern.FindAllStringIndex(text, -1)
	skipTo := func(next int) {
		if next > done && done > 0 && text[done-1] != '\n' {
			b.WriteByte('\n')
		}
		if next > done {
			b.WriteString("…\n")
			done = next
		}
	}
	for _, at := range found {
		skipTo(at[0] - len(leadOf(text[min(done, at[0]):at[0]])))
		end := max(done, at[1]+len(tailOf(text[at[1]:])))
		b.WriteString(text[done:end])
		done = end
	}
	if found != nil {
		skipTo(len(text))
	}
	return b.String(), len(found)
}

// leadOf returns the last two lines of a text, within reach.
func leadOf(text string) string {
	near := []rune(text[max(0, len(text)-4*excerptReach):])
	lines := strings.SplitAfter(string(near[max(0, len(near)-excerptReach):]), "\n")
	lead := strings.Join(lines[max(0, len(lines)-2):], "")
	return text[max(0, len(text)-len(lead)):]
}

// tailOf returns the first two lines of a text, within reach.
func tailOf(text string) string {
	near, _ := surface.FirstRunes(text, excerptReach)
	lines := strings.SplitAfterN(near, "\n", 3)
	return strings.Join(lines[:min(len(lines), 2)], "")
}

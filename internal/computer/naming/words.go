package naming

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// A fit says how well a text answers to a name. A lower one is better.
type fit int

const (
	exactly fit = iota
	butForCase
	inPart
	notAtAll
)

// words is a name, ready to be compared.
type words struct{ given, folded string }

func newWords(name string) words { return words{strings.TrimSpace(name), fold(name)} }

var typography = strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`, "–", "-", "—", "-", "\u00ad", "", "\u200b", "")

// fold leaves what a person would say aloud of a label. One that is all signs stays.
func fold(text string) string {
	text = strings.ToLower(strings.Join(strings.Fields(typography.Replace(norm.NFKC.String(text))), " "))
	return cmp.Or(strings.TrimFunc(text, isMark), text)
}

// isMark knows the private characters of icon fonts too.
func isMark(r rune) bool { return strings.ContainsRune(" :*.", r) || unicode.Is(unicode.Co, r) }

func (w words) fit(text string) fit {
	switch {
	case w.given == "" || strings.Trim(text, " :*") == w.given:
		return exactly
	case text == "" || w.folded == "":
		return notAtAll
	}
	if text = fold(text); text == w.folded {
		return butForCase
	}
	if IndexOfWords(text, w.folded) >= 0 {
		return inPart
	}
	return notAtAll
}

// IndexOfWords returns where a part stands in a text, from one word's start to another's end, or -1.
func IndexOfWords(text, part string) int {
	first, _ := utf8.DecodeRuneInString(part)
	last, _ := utf8.DecodeLastRuneInString(part)
	for from := 0; from < len(text); from++ {
		at := strings.Index(text[from:], part)
		if at < 0 {
			break
		}
		from += at
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(text[from+len(part):])
		if !isOneWord(before, first) && !isOneWord(last, after) {
			return from
		}
	}
	return -1
}

// isOneWord reports whether two characters side by side are of one word. Some scripts do not show where words end.
func isOneWord(a, b rune) bool {
	inWord := func(r rune) bool {
		return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}
	return inWord(a) && inWord(b)
}

// fitOf goes by an element's name, and by what it shows unless that was typed into it.
func (w words) fitOf(e *surface.Element, use Use) fit {
	best := w.fit(ownName(e))
	if e.Value != "" && !m.Role(e.Role).TakesValue() && m.Role(e.Role).Short() != "page" {
		best = min(best, w.fit(e.Value))
	}
	// A sentence that mentions a button is not that button.
	if best == inPart && e.Static && use != ToRead && e.Row == 0 && len(e.Label) > 3*len(w.given) && !strings.HasPrefix(fold(e.Label), w.folded) {
		return notAtAll
	}
	return best
}

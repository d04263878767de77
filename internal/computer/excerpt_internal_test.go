package computer

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAnExcerptHasEachMatchWithItsNeighbours(t *testing.T) {
	const text = "one\ntwo\nTotal (net)\n742\nfive\nsix\nseven\ntotal"
	long := strings.Repeat("é", 300)
	for _, c := range []struct {
		text, query, want string
		matches           int
	}{
		{text, "total", "…\ntwo\nTotal (net)\n742\n…\nseven\ntotal", 2},
		{text, "(NET)  742", "…\ntwo\nTotal (net)\n742\nfive\n…\n", 1},
		{text, "e", text, 5},
		{text, "eight", "", 0},
		{long + "x" + long, "x", "…\n" + long[:400] + "x" + long[:400] + "\n…\n", 1},
	} {
		if got, matches := excerpt(c.text, c.query); got != c.want || matches != c.matches {
			t.Errorf("%q: got %d in %q, want %d in %q", c.query, matches, got, c.matches, c.want)
		}
	}
}

func FuzzExcerpt(f *testing.F) {
	f.Add("a\nb\n\xffc", "B \\")
	f.Fuzz(func(t *testing.T, text, query string) {
		if got, _ := excerpt(text, query); utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Errorf("%q has cut a character", got)
		}
	})
}

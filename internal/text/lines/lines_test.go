package lines

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func numberedLines(t *testing.T, r io.Reader) (lines []string) {
	for reader := NewReader(r); ; {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return lines
		} else if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprintf("%d:%s", reader.Number, line))
	}
}

func TestLinesReadAlikeHoweverTheyWereSaved(t *testing.T) {
	const clean = "é\n\n😀\nlast\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, saved := range []string{
		clean, little, big, "\uFEFF" + clean, clean + "\x1a", strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "\n", " \n\uFEFF\t"),
	} {
		if got := numberedLines(t, iotest.OneByteReader(strings.NewReader(saved))); !slices.Equal(got, []string{"1:é", "3:😀", "4:last"}) {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add("a\r\n\rb\n")
	f.Add("\xff\xfea\x00\n\x00\x3d")
	f.Fuzz(func(t *testing.T, input string) {
		whole, dribbled := numberedLines(t, strings.NewReader(input)), numberedLines(t, iotest.OneByteReader(strings.NewReader(input)))
		if !slices.Equal(whole, dribbled) || strings.ContainsAny(strings.Join(whole, ""), "\r\n") {
			t.Errorf("%q reads as %q whole, and as %q byte by byte", input, whole, dribbled)
		}
	})
}

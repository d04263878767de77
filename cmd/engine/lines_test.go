package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

func numberedLines(t *testing.T, r io.Reader) (lines []string) {
	for reader := newLineReader(r); ; {
		line, err := reader.next(t.Context())
		if errors.Is(err, io.EOF) {
			return lines
		} else if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprintf("%d:%s", reader.number, line))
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

func TestScreenshotFolderKeepsTheNewest(t *testing.T) {
	folder := screenshots{mode: imagesFile, dir: t.TempDir()}
	capture := deskhand.Result{Screen: messages.Screen{Image: &messages.Image{Base64: []byte("aW1hZ2U=")}}}
	var last resultLine
	for range maxScreenshots + 5 {
		last = folder.present(deskhand.Result{Steps: []deskhand.Result{capture}}).Steps[0]
	}
	files, _ := os.ReadDir(folder.dir)
	if content, err := os.ReadFile(last.ScreenshotPath); string(content) != "image" || last.Image != nil || len(files) != maxScreenshots {
		t.Errorf("%d files, of which the last holds %q: %v", len(files), content, err)
	}

	folder.dir = last.ScreenshotPath // no folder can be made there
	if line := folder.present(capture); line.Image == nil || len(line.Notes) != 1 {
		t.Errorf("an image that could not be saved gave %+v", line)
	}
}

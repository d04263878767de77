package main

import (
	"os"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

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

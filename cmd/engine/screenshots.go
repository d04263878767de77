package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

// The values of --images.
const (
	imagesFile   = "file"
	imagesInline = "inline"
	imagesNone   = "none"
)

var imageModes = []string{imagesFile, imagesInline, imagesNone}

const (
	// maxScreenshots bounds the folder. The oldest go first.
	maxScreenshots   = 100
	screenshotPrefix = "capture-"
)

// resultLine is a result as run prints it.
type resultLine struct {
	deskhand.Result
	ScreenshotPath string       `json:"screenshot_path,omitempty"`
	Steps          []resultLine `json:"steps,omitempty"`
}

// screenshots keeps images out of result lines, which they would swamp.
type screenshots struct{ mode, dir string }

func (s screenshots) present(result deskhand.Result) resultLine {
	line := resultLine{Result: result}
	for _, step := range result.Steps {
		line.Steps = append(line.Steps, s.present(step))
	}
	if result.Image == nil || s.mode == imagesInline {
		return line
	}
	if s.mode == imagesFile {
		path, err := s.save(result.Image)
		if err != nil {
			line.Notes = append(slices.Clip(line.Notes), "the screenshot is inline, since it could not be saved: "+err.Error())
			return line
		}
		line.ScreenshotPath = path
	}
	line.Image = nil
	return line
}

func (s screenshots) save(image *messages.Image) (string, error) {
	content, err := image.Bytes()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return "", err
	}
	s.makeRoom()
	extension := ".png"
	if image.MIMEType == "image/jpeg" {
		extension = ".jpg"
	}
	file, err := os.CreateTemp(s.dir, screenshotPrefix+time.Now().UTC().Format("20060102-150405.000000")+"-*"+extension)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// makeRoom relies on the names, which sort by age. Another engine may be
// removing the same files, so errors mean nothing.
func (s screenshots) makeRoom() {
	entries, _ := os.ReadDir(s.dir)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), screenshotPrefix) })
	for _, entry := range entries[:max(0, len(entries)+1-maxScreenshots)] {
		_ = os.Remove(filepath.Join(s.dir, entry.Name()))
	}
}

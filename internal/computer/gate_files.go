package computer

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file is the gate's part in keeping the machine's files from pages, and from a
// model that would read them in a browser. A launched browser is also told what was
// allowed, and so stops the ways that no input names: links, frames and redirects.

// approveFiles asks for each file outside the desktop's home that an input gives to a browser.
func (t *Tool) approveFiles(ctx context.Context, in *input) error {
	if !in.reachesBrowser() {
		return nil
	}
	in.Files = surface.FileAccess{All: t.Host.Allows(ctx, approval.ReadFileKey, in.place)}
	if desk := t.Host.Desktop(); desk != nil {
		in.Files.Home = desk.Home()
	}
	for _, file := range t.namedFiles(ctx, in) {
		if in.Files.Allows(file, false) {
			continue
		}
		file = surface.RealPath(file)
		err := t.ask(ctx, in, approval.ReadFileKey, func() m.ApprovalRequest {
			shown := t.describe(ctx, in, in.Window, in.Kind)
			shown.Detail, shown.Requests = fmt.Sprintf("let the browser read %q", file), nil
			return shown
		})
		if err != nil {
			return err
		}
		in.Files.Approved = append(in.Files.Approved, file)
	}
	t.Pages.Permit(in.Files)
	return nil
}

func (in *input) reachesBrowser() bool {
	if in.Kind == m.LaunchApp {
		return slices.ContainsFunc(in.texts(), func(text string) bool { return slices.ContainsFunc(strings.Fields(text), apps.IsBrowser) })
	}
	return in.Kind == m.Navigate || in.Kind == m.SetClipboard || in.Raw != nil && in.Raw.Unmatched || in.Window.App != "" && apps.IsBrowser(in.Window.App) ||
		in.Capture != nil && in.Capture.Page != nil
}

// texts are all those that an input carries.
func (in *input) texts() []string {
	if in.Raw != nil {
		return in.Raw.Texts
	}
	if in.Kind == m.LaunchApp {
		return slices.Concat(strings.Fields(in.App), []string{in.BundleID}, in.Arguments, in.URLs)
	}
	if in.Kind == m.Navigate {
		return []string{in.URL}
	}
	return strings.Split(in.Lines(), "\n")
}

// namedFiles returns the files that a browser would take an input's texts for.
func (t *Tool) namedFiles(ctx context.Context, in *input) (files []string) {
	if e := in.At.Element; e != nil && (e.InPage || e.Zone == surface.InDocument) && e.HoldsText() && !strings.Contains(e.Role, "document") {
		return nil // To a page's own field, a path is only text.
	}
	for i, text := range in.texts() {
		file, text := surface.FileAt(text), strings.TrimSpace(text)
		isProgram := in.Kind == m.LaunchApp && (i == 0 || apps.IsBrowser(text))
		if file == "" && text != "" && !isProgram && in.Kind != m.SetClipboard {
			file = existingFile(text, in)
		}
		if file != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	if files != nil && in.Kind == m.Type && in.At.IsZero() && !in.BrowserHasKeys && t.Pages.HasKeys(ctx, in.Window) {
		return nil
	}
	return files
}

// existingFile returns the file that a path names, or "". A relative path counts
// where it can name one: in an upload it starts at the desktop's home, and in a launch at the working folder.
func existingFile(path string, in *input) string {
	home := in.Files.Home
	if home == "" {
		home, _ = os.UserHomeDir()
	}
	rest, fromHome := strings.CutPrefix(path, "~/")
	switch {
	case filepath.IsAbs(path):
	case fromHome || in.Kind == m.SetValue && in.Files.Home != "":
		path = home + string(filepath.Separator) + rest // Join would drop a link that comes before "..".
	case in.Kind == m.LaunchApp:
		path, _ = filepath.Abs(path)
	default:
		return ""
	}
	if _, err := os.Stat(path); err != nil || filepath.Dir(path) == path {
		return ""
	}
	return path
}

package computer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file is the gate's part in keeping the machine's files from pages, and from a
// model that would read them in a browser. A launched browser is also told what was
// allowed, and so stops the ways that no input names: links, frames and redirects.

func (t *Tool) fileAccess(ctx context.Context, at approval.Place) surface.FileAccess {
	access := surface.FileAccess{All: t.Host.Allows(ctx, approval.ReadFileKey, at)}
	if desk := t.Host.Desktop(); desk != nil {
		access.Home = desk.Home()
	}
	return access
}

// approveShownTo asks for the files in the windows that an input reaches.
func (t *Tool) approveShownTo(ctx context.Context, in *input) error {
	if in.Raw != nil && in.Raw.Unmatched && !raw.IsLifecycle(in.Raw.Tool) {
		return t.approveAllShown(ctx)
	}
	if in.Binding == surface.Unbound || in.leavesPageAlone() {
		return nil
	}
	for _, w := range in.windows() {
		if err := t.approveShown(ctx, w, false); err != nil {
			return err
		}
	}
	return nil
}

// windows are those that an input reaches.
func (in *input) windows() []surface.Window {
	if in.Screen != nil {
		return in.receivers
	}
	return []surface.Window{in.Window}
}

// approveFiles asks for each file outside the desktop's home that an input gives to a browser.
func (t *Tool) approveFiles(ctx context.Context, in *input) error {
	if !in.reachesBrowser() && !apps.IsPortal(in.Window.App) {
		return nil
	}
	in.Files = t.fileAccess(ctx, in.place)
	for _, file := range t.namedFiles(ctx, in) {
		if in.Files.Allows(file, false) {
			continue
		}
		if err := t.askForFile(ctx, in, surface.RealPath(file)); err != nil {
			return err
		}
	}
	t.Pages.Permit(in.Files)
	if in.Files.All {
		return nil
	}
	if file := t.addressedFile(ctx, in); file != "" {
		if err := t.askOnce(ctx, in, file); err != nil {
			return err
		}
	}
	return t.approveChosen(ctx, in)
}

// askOnce is for a file that an earlier input may have named, and been allowed.
func (t *Tool) askOnce(ctx context.Context, in *input, file string) error {
	access := in.Files
	if access.Approved = t.View.files; access.Allows(file, false) {
		return nil
	}
	return t.askForFile(ctx, in, surface.RealPath(file))
}

func (t *Tool) askForFile(ctx context.Context, in *input, file string) error {
	err := t.ask(ctx, in, approval.ReadFileKey, func() m.ApprovalRequest {
		shown := t.describe(ctx, in, in.Window, in.Kind)
		shown.Detail, shown.Requests = readsFile(file), nil
		return shown
	})
	if file == anyFile {
		return withAdvice(err, "Which file this could choose is not known. Press escape and give the page's input a path by set_value, or type a whole path first.")
	}
	if err == nil {
		in.Files.Approved = append(in.Files.Approved, file)
		t.View.approveFile(file)
	}
	return err
}

func readsFile(file string) string {
	if file == anyFile {
		return "let the browser read any file that is chosen in this dialog"
	}
	return fmt.Sprintf("let the browser read %q", file)
}

// withAdvice adds to a refusal of the gate's what the caller can do instead.
func withAdvice(err error, advice string) error {
	refusal, isTyped := errors.AsType[*m.Error](err)
	if !isTyped {
		return err
	}
	advised := *refusal
	advised.Message += " " + advice
	return &advised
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

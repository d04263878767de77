package computer

import (
	"context"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// maxFileText is how many bytes of a file's text Read goes through.
const maxFileText = 4 << 20

// readLog returns the console or the requests of the target's front tab.
func (t *Tool) readLog(ctx context.Context, p *action.Plan) (m.Result, error) {
	res := m.Result{OK: true, Outcome: m.Delivered}
	w, err := t.View.watched(&p.Action, surface.ToWindow)
	if err != nil {
		return res, err
	}
	text, err := t.Pages.ReadLog(ctx, w.Window, p.Source)
	if err != nil {
		return res, err
	}
	if text == "" {
		res.Message = "nothing has been logged"
	}
	return res, paginate(&res, t.mask().Text(text), p)
}

// readFile returns the text of a file in the desktop's home, behind the gate.
func (t *Tool) readFile(ctx context.Context, p *action.Plan) (m.Result, error) {
	res := m.Result{OK: true, Outcome: m.Delivered}
	if _, err := t.Host.Connect(ctx); err != nil {
		return res, err
	}
	desk := t.Host.Desktop()
	if desk == nil {
		return res, surface.NotSent(m.CodeUnsupported, "files need a private desktop with a home of its own")
	}
	name := strings.TrimPrefix(strings.TrimPrefix(p.File, desk.Home()+"/"), "~/")
	file, err := t.GetFile(ctx, desk, name)
	if err != nil {
		return res, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileText+1))
	text := strings.ReplaceAll(string(content[:min(len(content), maxFileText)]), "\r\n", "\n")
	switch {
	case err != nil:
		return res, fileError(name, err)
	case strings.HasPrefix(text, "%PDF-"):
		return res, surface.Refused(m.CodeUnsupported, "that is a PDF; navigate to %q, and read the page", "file://"+desk.Home()+"/"+name)
	case strings.ContainsRune(text, 0):
		return res, surface.Refused(m.CodeUnsupported, "that file holds no plain text; open it in an app")
	case strings.ContainsRune(text, '\uFFFD'):
		res.Notes = append(res.Notes, "the file is not in Unicode, so some of its characters show as \uFFFD")
	}
	if res.Truncated = len(content) > maxFileText; res.Truncated {
		res.Notes = append(res.Notes, "only the first 4 MiB of the file are read; open it in an app for the rest")
	}
	return res, paginate(&res, t.mask().Text(text), p)
}

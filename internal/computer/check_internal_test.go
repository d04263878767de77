package computer

import (
	"context"
	"errors"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// restartingPages needs a new driver to find a window's page.
type restartingPages struct {
	surface.Pages
	view *View
}

func (p restartingPages) Front(context.Context, surface.Window) (surface.Document, error) {
	p.view.Enter(p.view.generation + 1)
	return surface.Document{Key: 1}, nil
}

func TestARestartWhileThePageIsCheckedRefusesTheInput(t *testing.T) {
	plan, err := action.Check(m.Action{Kind: m.Key, Keys: "return"})
	row, findErr := action.Find(m.Key)
	if err := errors.Join(err, findErr); err != nil {
		t.Fatal(err)
	}
	tool := new(Tool)
	tool.View = &View{target: &target{}}
	tool.Pages = restartingPages{view: tool.View}
	if err := tool.checkDocument(t.Context(), newInput(plan, row, false)); !errors.Is(err, m.CodeTargetChanged) {
		t.Errorf("got %v, want target_changed", err)
	}
}

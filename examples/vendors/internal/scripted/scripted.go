// Package scripted stands in for a model in the examples' tests. It saves a file in
// a real editor by screen pixels alone, through a menu and a dialog, and kills the
// driver while the menu is open.
package scripted

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/examples/vendors/internal/host"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/x11"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	text     = "Grüße aus 東京\nby pixels alone"
	patience = 60 * time.Second
)

// A Move is what the model does in one turn. With no field set, it only looks.
type Move struct {
	Click *image.Point
	Keys  []string
	Text  string
	Done  bool
}

// A Vendor speaks one API.
type Vendor struct {
	// URLVariable and KeyVariable are where the SDK looks for its server and its key.
	URLVariable, KeyVariable string
	// Screenshot checks the request that answers a turn, and returns its image in base64.
	Screenshot func(request gjson.Result, turn int) (string, error)
	// Respond returns the response that makes a move.
	Respond func(move Move, turn int) string
}

// Run has loop do the task, and checks the file that the editor saved.
func Run(t *testing.T, vendor Vendor, loop host.Loop) {
	desk := realtest.Desktop(t)
	m := &model{vendor: vendor, path: filepath.Join(t.TempDir(), "saved.txt"), display: x11.New(desk.Environ(nil))}
	defer m.display.Close()
	realtest.StartApp(t, desk, "mousepad").WaitWindow(t)
	m.session, m.eyes = open(t, desk), open(t, desk)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		response, err := m.answer(r)
		if err != nil {
			t.Errorf("turn %d: %v", m.turn, err)
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, response)
	}))
	defer server.Close()
	t.Setenv(vendor.URLVariable, server.URL)
	t.Setenv(vendor.KeyVariable, "none")

	if answer, err := loop(t.Context(), m.session, "scripted", "Save a greeting."); answer != "Saved." || err != nil {
		t.Fatalf("the loop ended with %q, %v", answer, err)
	}
	var saved []byte
	err := until(func() bool {
		saved, _ = os.ReadFile(m.path)
		return string(saved) == text
	})
	if info, _ := m.session.Info(t.Context()); err != nil || info.Generation != 2 {
		t.Errorf("the file holds %q, and %d drivers were used", saved, info.Generation)
	}
}

func open(t *testing.T, desk *desktop.Desktop) *deskhand.Session {
	driver := driverio.Config{Command: realtest.Executable.Command(t), Env: realtest.Executable.Env(t, desk), StartTimeout: patience}
	engine, err := deskhand.New(deskhand.Config{Policy: approval.Policy{Allow: []string{"cua:*"}}, Driver: driver, CallTimeout: patience})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Close() })
	session, err := engine.Session("test")
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func until(holds func() bool) error {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("waited in vain")
		}
	}
	return nil
}

type model struct {
	vendor  Vendor
	path    string
	session *deskhand.Session
	// eyes and display take the place of a model's sight. They give no input.
	eyes    *deskhand.Session
	display *x11.Display

	turn int
	seen string // the last screenshot
}

func (m *model) answer(r *http.Request) (string, error) {
	request, err := io.ReadAll(r.Body)
	if err != nil {
		return "", err
	}
	if m.turn > 0 {
		if err := m.look(gjson.ParseBytes(request)); err != nil {
			return "", err
		}
	}
	move, err := m.move(r.Context())
	m.turn++
	return m.vendor.Respond(move, m.turn), err
}

func (m *model) look(request gjson.Result) error {
	encoded, err := m.vendor.Screenshot(request, m.turn)
	if err != nil {
		return err
	}
	file, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return err
	}
	if _, err := png.Decode(bytes.NewReader(file)); err != nil {
		return fmt.Errorf("the screenshot: %w", err)
	}
	if encoded == m.seen {
		return errors.New("the screenshot does not show what the last move did")
	}
	m.seen = encoded
	return nil
}

func (m *model) move(ctx context.Context) (Move, error) {
	switch m.turn {
	case 0:
		return Move{}, nil
	case 1:
		return Move{Text: text}, nil
	case 2:
		return m.click(ctx, "File")
	case 3:
		move, err := m.click(ctx, "Save As")
		return move, errors.Join(err, m.killDriver(ctx))
	case 4:
		_, err := m.click(ctx, "Cancel") // The dialog must be there by now.
		return Move{Keys: []string{"ctrl", "a"}, Text: m.path}, err
	case 5:
		return m.click(ctx, "Save")
	default:
		return Move{Done: true}, nil
	}
}

// click finds a control of the front window. It does not wait for one, since the
// screenshot has been taken, and so the app must have answered.
func (m *model) click(ctx context.Context, label string) (Move, error) {
	windows, err := m.display.Windows(ctx)
	if err != nil {
		return Move{}, err
	}
	for _, w := range windows {
		if w.Kind != x11.Ordinary {
			continue
		}
		seen, _ := m.eyes.Do(ctx, deskhand.Action{Kind: messages.Capture, PID: w.PID, WindowID: w.ID, Query: label, NoMarks: true})
		for _, e := range seen.Elements {
			if b := e.Bounds; !b.Empty() && strings.TrimRight(e.Label, ".… ") == label {
				return Move{Click: new(w.Bounds.Min.Add(image.Pt(b.X+b.Width/2, b.Y+b.Height/2)))}, nil
			}
		}
		return Move{}, fmt.Errorf("%q is not on the screen:\n%s", label, seen.Text())
	}
	return Move{}, errors.New("no window is open")
}

func (m *model) killDriver(ctx context.Context) error {
	before, err := m.session.Info(ctx)
	if err != nil || before.DriverPID <= 1 {
		return errors.Join(err, errors.New("there is no driver to kill"))
	}
	driver, err := os.FindProcess(before.DriverPID)
	if err != nil {
		return err
	}
	return errors.Join(driver.Kill(), driver.Release(), until(func() bool {
		now, _ := m.session.Info(ctx)
		return now.DriverPID != before.DriverPID
	}))
}

package surfacetest

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/testrig/till"
	m "github.com/deskhand-engine/deskhand/messages"
)

// onPrivateDesktops runs the suite, unconfined and confined, on an app that the engine launches.
func onPrivateDesktops(t *testing.T, subject Subject, launch func(*till.Server) m.Action) {
	t.Parallel()
	for _, level := range []m.Confinement{m.ConfineNone, m.ConfineFiles} {
		t.Run(string(level), func(t *testing.T) {
			if level == m.ConfineNone && !thorough {
				t.Skip("make surfaces runs it")
			}
			t.Parallel()
			server, subject := listen(t), subject
			subject.Config = deskhand.Config{
				Desktop: m.DesktopOptions{Home: m.FreshHome, Confine: level},
				Driver:  driverio.Config{Command: realtest.Executable.Command(t), Env: realtest.Executable.Env(t, nil)},
			}
			subject.Take = server.Take
			subject.Start = func(ctx context.Context, session *deskhand.Session) (App, error) {
				if _, err := session.Do(ctx, launch(server)); err != nil {
					return nil, err
				}
				return server.Next(ctx)
			}
			runSuite(t, subject)
		})
	}
}

func TestWeb(t *testing.T) {
	onPrivateDesktops(t, Subject{Delivery: m.Background, Route: "devtools"}, func(server *till.Server) m.Action {
		launch := server.LaunchPage()
		launch.URLs = append(launch.URLs, "about:blank") // The browser outlives the page's tab.
		return launch
	})
}

func TestAccessibility(t *testing.T) {
	onPrivateDesktops(t, Subject{Delivery: m.Background, Route: "accessibility", DiesFrozen: true}, (*till.Server).LaunchProgram)
}

func TestXorg(t *testing.T) {
	onPrivateDesktops(t, Subject{Delivery: m.Foreground, Route: "x11", DiesFrozen: true}, (*till.Server).LaunchProgram)
}

// Under a sandbox prefix the engine leaves everything to the driver.
func TestDriver(t *testing.T) {
	t.Parallel()
	desk, server := realtest.Desktop(t), listen(t)
	runSuite(t, Subject{
		Config: deskhand.Config{Driver: driverio.Config{Sandbox: []string{"env"}, Command: realtest.Executable.Command(t), Env: realtest.Executable.Env(t, desk)}},
		Start: func(ctx context.Context, _ *deskhand.Session) (App, error) {
			realtest.StartApp(t, desk, server.Program()...)
			return server.Next(ctx)
		},
		Take: server.Take, Delivery: m.Background, Route: "accessibility", Lag: driverLag, ByName: true, DiesFrozen: true,
	})
}

func listen(t *testing.T) *till.Server {
	server, err := till.Listen(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// The driver also reads a window whose app was too slow for the engine's own reading.
func TestAPixelIsCheckedRightAfterTheDriversReading(t *testing.T) {
	t.Parallel()
	server := listen(t)
	config := deskhand.Config{
		Desktop: m.DesktopOptions{Home: m.FreshHome},
		Driver:  driverio.Config{Command: realtest.Executable.Command(t), Env: realtest.Executable.Env(t, nil)},
	}
	config.Policy.Allow = []string{"cua:*"}
	engine, err := deskhand.New(config)
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	session, _ := engine.Session("till")
	launch := server.LaunchProgram()
	launch.CaptureAfter = true
	seen, err := session.Do(t.Context(), launch)
	oak := slices.IndexFunc(seen.Elements, func(e m.Element) bool { return e.Label == "Oak" })
	if oak < 0 {
		t.Fatalf("%s: %v", seen.Text(), err)
	}
	app, _ := server.Next(t.Context())
	window := fmt.Appendf(nil, `{"pid":%d,"window_id":%d}`, seen.PID, seen.WindowID)
	if _, err := session.Call(t.Context(), m.RawCall{Tool: "get_window_state", Arguments: window}); err != nil {
		t.Fatal(err)
	}
	face, at := till.FirstFace, seen.Elements[oak].Bounds
	face.Buttons[0] = "Burn"
	if err := app.Show(t.Context(), face); err != nil {
		t.Fatal(err)
	}
	res, _ := session.Do(t.Context(), m.Action{Kind: m.Click, Coordinate: &m.Point{X: at.X + at.Width/2, Y: at.Y + at.Height/2}})
	if res.Code != m.CodeTargetChanged {
		t.Error(res.Text())
	}
}

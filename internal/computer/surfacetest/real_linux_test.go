package surfacetest

import (
	"context"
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

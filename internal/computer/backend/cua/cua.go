// Package cua is the driver as a back end. It is the only one on macOS, Windows and
// Wayland, and under a manifest or a sandbox, and takes whatever the others pass on.
package cua

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Host is the worker's way to the driver. Its errors are *messages.Error.
type Host interface {
	// Connect makes a driver ready.
	Connect(ctx context.Context) (*driverclient.Catalog, error)
	// Call sends a request. A read may be sent again. Any other goes through the
	// worker's Writer, at most once.
	Call(ctx context.Context, req driver.Request) (driverclient.Reply, error)
	// CallByCLI asks the driver's command line for a second opinion on a read.
	CallByCLI(ctx context.Context, req driver.Request) (driverclient.Reply, error)
	// DriverVersion and Desktop are those of the driver that Connect made ready.
	DriverVersion() string
	Desktop() *desktop.Desktop
	// WhenOver runs f once no call of this session can still land.
	WhenOver(f func())
}

// Backend is a surface.Driver, Reader and Route.
type Backend struct {
	surface.Env
	host    Host
	display surface.Display
}

// New returns the back end for one call.
func New(env surface.Env, host Host, display surface.Display) *Backend {
	return &Backend{Env: env, host: host, display: display}
}

// read is Host.Call for a read, whose failure is then an error.
func (b *Backend) read(ctx context.Context, req driver.Request) (driverclient.Reply, error) {
	reply, err := b.host.Call(ctx, req)
	if err == nil && reply.IsError {
		err = driver.Refusal(req.Tool, reply)
	}
	return reply, err
}

func decodeRect(object jsonscan.Value) (r m.Rect) {
	for key, v := range object.Members() {
		// An off-screen element can sit at the far end of the integers.
		n := int(min(max(raw.Number(v), -1<<20), 1<<20))
		switch string(key) {
		case "x":
			r.X = n
		case "y":
			r.Y = n
		case "w", "width":
			r.Width = n
		case "h", "height":
			r.Height = n
		}
	}
	return r
}

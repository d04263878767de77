package actors_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/deskhand-engine/deskhand/sim"
)

const sharedSocket = "/run/shared.sock"

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

// serveShared starts a daemon that is not the engine's.
func (d *desk) serveShared() (stop func()) {
	ctx, cancel := context.WithCancel(d.Context())
	go d.driver.Run(ctx, []string{"serve", "--socket", sharedSocket}, nil, io.NopCloser(strings.NewReader("")), discard{io.Discard}, discard{io.Discard})
	synctest.Wait()
	return func() {
		cancel()
		synctest.Wait()
	}
}

func TestReplacedSharedDaemonIsRediscovered(t *testing.T) {
	onDesk(t, func(s *deskSetup) { ungated(s); s.Driver.Command = []string{"sim", "--socket", sharedSocket} }, func(d *desk) {
		stop := d.serveShared()
		d.ok(d.do(captureForm))
		stop()
		d.driver.Inject(sim.Fault{Kind: sim.SchemaChange, Step: sim.Serve})
		defer d.serveShared()()

		after := d.ok(d.do(captureForm))
		d.ok(d.do(clickName))
		if res := d.raw("list_windows", `{"bogus":1}`); res.OK {
			d.Error("an argument that no release has was accepted")
		}
		if info, _ := d.session.Info(d.Context()); info.Generation != 2 || len(after.Elements) == 0 {
			d.Errorf("want a capture from generation 2, got %+v: %s", info, after.Text())
		}
	})
}

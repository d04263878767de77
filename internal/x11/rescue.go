package x11

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"github.com/deskhand-engine/deskhand/internal/atexit"
)

// A rescue releases all keys and buttons if this process is killed while some may be
// down. It is a shell that holds a connection to the server, and has the requests ready.
type rescue struct {
	of     *conn // the connection for whose server it was started
	cancel func()
	// The shell acts only if this pipe holds a line. Both ends are nil if there is no shell.
	lineOut, lineIn *os.File
	armed           bool
}

// rescueScript lingers because the server drops the unread requests of a client that has gone.
const rescueScript = `read -r _ <&4 && printf "$@" >&3 && exec sleep 2`

// prepareRescue must come before the server is grabbed, since it connects. A private
// desktop needs none, as it ends with its engine.
func (d *Display) prepareRescue(ctx context.Context, c *conn) {
	if d.server.open != nil || d.rescue.of == c {
		return
	}
	d.rescue.stop()
	d.rescue, _ = startRescue(ctx, d.server) // Without one, the next engine finds the signature.
	d.rescue.of = c
	d.rescue.arm(d.signed)
}

func startRescue(ctx context.Context, to server) (r rescue, err error) {
	c, err := dial(ctx, to, func(xgb.Event) {})
	if err != nil {
		return rescue{}, err
	}
	defer c.close() // The shell has its own descriptor.
	defer context.AfterFunc(ctx, c.cut)()
	opcode, err := c.extension("XTEST")
	if err != nil {
		return rescue{}, err
	}
	if r.lineOut, r.lineIn, err = os.Pipe(); err != nil {
		return rescue{}, err
	}
	if r.cancel, err = atexit.Run(rescueScript, c.releasesForPrintf(opcode), c.socket.Conn.(syscall.Conn), r.lineOut); err != nil {
		return rescue{}, errors.Join(err, r.lineOut.Close(), r.lineIn.Close())
	}
	return r, nil
}

// releasesForPrintf returns a format that is XTEST's request FakeInput, and then its
// event and detail for each release, in the order of releaseAll.
func (c *conn) releasesForPrintf(opcode byte) []string {
	const fakeInput, words, zeros = 2, 9, 30
	args := []string{fmt.Sprintf(`\%03o\%03o\%03o\000%%b`, opcode, fakeInput, words) + strings.Repeat(`\000`, zeros)}
	add := func(event, first, last int) {
		for code := first; code <= last; code++ {
			args = append(args, fmt.Sprintf(`\0%o\0%o`, event, code))
		}
	}
	add(xproto.ButtonRelease, 1, int(lastButton))
	add(xproto.KeyRelease, int(c.firstKey), int(c.lastKey))
	return args
}

// arm says whether something may be down. The rest of the time, the shell must leave other programs' input alone.
func (r *rescue) arm(on bool) {
	if r.cancel == nil || r.armed == on {
		return
	}
	// The pipe is our own, and holds one byte at most, so neither can fail or wait.
	if r.armed = on; on {
		_, _ = r.lineIn.WriteString("\n")
	} else {
		_, _ = io.CopyN(io.Discard, r.lineOut, 1)
	}
}

func (r *rescue) stop() {
	if r.cancel != nil {
		r.cancel()
		_, _ = r.lineOut.Close(), r.lineIn.Close()
	}
	*r = rescue{}
}

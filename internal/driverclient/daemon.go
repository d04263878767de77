package driverclient

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/tempdir"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
)

const (
	readyTimeout  = 15 * time.Second
	readyPoll     = 100 * time.Millisecond
	statusTimeout = 2 * time.Second
	stopTimeout   = 3 * time.Second
	termTimeout   = 2 * time.Second
	// appPoll is how often a daemon that is not our child is checked on.
	appPoll = 5 * time.Second
	// maxSocketPath is macOS's limit, the smallest.
	maxSocketPath = 103
)

var errDaemonDied = fmt.Errorf("%w: the private daemon has ended", ErrClosed)

// daemon is a private daemon, which enforces one permission mode for one
// driver. A nil daemon is never dead and has nothing to stop.
type daemon struct {
	launcher *Launcher
	command  command        // with the daemon's socket
	dir      *tempdir.Dir   // holds the socket; nil if that is not a file of ours
	process  *child.Process // nil for a macOS app, which is launchd's child

	alive   context.Context // ends when the daemon is killed
	cancel  context.CancelFunc
	askOnce sync.Once
}

func (l *Launcher) newDaemon(c command) (*daemon, error) {
	var random [6]byte
	_, _ = rand.Read(random[:]) // never fails
	name := "deskhand-" + hex.EncodeToString(random[:])

	d := &daemon{launcher: l}
	switch {
	case c.sandboxed():
		c.socket = "/tmp/" + name + ".sock"
	case c.native() && len(c.prefix) > 0 && child.Getenv(c.environ(), "XDG_RUNTIME_DIR") != "":
		// The wrapper may hide this process's temporary folder.
		c.socket = filepath.Join(child.Getenv(c.environ(), "XDG_RUNTIME_DIR"), name+".sock")
	case l.goos == "windows":
		c.socket = `\\.\pipe\` + name
	default:
		// In a folder that other users cannot enter: whoever reaches the
		// socket has the daemon's permissions.
		const socketName = "cua.sock"
		parent := os.TempDir()
		if len(filepath.Join(parent, name, socketName)) > maxSocketPath { // The folder's name is no longer.
			parent = "/tmp"
		}
		var err error
		if d.dir, err = tempdir.New(parent, "deskhand-"); err != nil {
			return nil, fmt.Errorf("make a folder for the daemon's socket: %w", err)
		}
		c.socket = filepath.Join(d.dir.Path, socketName)
	}
	d.command = c
	d.alive, d.cancel = context.WithCancel(context.Background())
	return d, nil
}

// start returns when the daemon answers. After a failure, kill rolls it back.
func (d *daemon) start(ctx context.Context, modeArgs []string) (err error) {
	args := slices.Concat(d.command.onSocket("serve", "--embedded"), []string{"--no-permissions-gate"}, modeArgs)
	if bundle := d.launcher.appBundle(d.command); bundle != "" {
		if err := d.launcher.openApp(ctx, d.command, bundle, args); err != nil {
			return err
		}
		return d.awaitReady(ctx)
	}
	spec := d.command.spec(args...)
	spec.Quiet = true
	if d.process, err = d.command.host.Start(spec); err != nil {
		return spawnError(err)
	}
	err = d.awaitReady(ctx)
	d.process.Adopt()
	if err != nil {
		return withStderr(err, d.stderr())
	}
	return nil
}

func (d *daemon) awaitReady(ctx context.Context) error {
	ctx, cancel := withLimit(ctx, readyTimeout)
	defer cancel()
	for pause := readyPoll / 8; ; pause = min(2*pause, readyPoll) {
		select {
		case <-d.exited():
			return fmt.Errorf("the private daemon ended with %s", d.process.Exit())
		case <-ctx.Done():
			return fmt.Errorf("the private daemon did not become ready: %w", explained(ctx, ctx.Err()))
		case <-time.After(pause):
		}
		if d.command.liveness(ctx) == livenessYes {
			return nil
		}
	}
}

// exited is nil, and so never ready, for a daemon that is not our child.
func (d *daemon) exited() <-chan struct{} {
	if d.process == nil {
		return nil
	}
	return d.process.Done()
}

// watch ends the connection when the daemon dies. The MCP child of 0.21 would
// live on, and answer every call with a transport error.
func (d *daemon) watch(conn *jsonrpc.Conn) {
	var poll <-chan time.Time
	if d.process == nil {
		poll = time.Tick(appPoll)
	}
	for {
		select {
		case <-conn.Done():
			return
		case <-d.exited():
			conn.Fail(fmt.Errorf("%w with %s", errDaemonDied, d.process.Exit()))
		case <-poll:
			if d.command.liveness(d.alive) == livenessNo {
				conn.Fail(errDaemonDied)
			}
		}
	}
}

// blame adds the daemon's death to the reason why its proxy ended. A later proxy
// exits with 1 when it loses its daemon, and may be seen to end first.
func (d *daemon) blame(reason error, proxy *child.Process) error {
	const lag = 100 * time.Millisecond
	if d == nil || d.process == nil || errors.Is(reason, errDaemonDied) || !proxy.Exited() {
		return reason
	}
	if !proxy.Wait(lag) || proxy.Exit().Code != 1 || !d.process.Wait(lag) {
		return reason
	}
	return fmt.Errorf("%w, because %w with %s", reason, errDaemonDied, d.process.Exit())
}

func (d *daemon) err() error {
	if d != nil && d.process != nil && d.process.Exited() {
		return errDaemonDied
	}
	return nil
}

func (d *daemon) stderr() string {
	if d == nil || d.process == nil {
		return ""
	}
	return d.process.StderrTail()
}

func (d *daemon) stop() {
	if d == nil {
		return
	}
	if d.err() == nil && d.process != nil {
		if !d.askToStop() || !d.process.Wait(d.launcher.config.StopTimeout) {
			d.process.Terminate(termTimeout)
		}
	}
	d.kill()
}

func (d *daemon) kill() {
	if d == nil {
		return
	}
	if d.process == nil || d.command.sandboxed() { // out of a signal's reach
		d.askToStop()
	}
	d.cancel()
	if d.process != nil {
		d.process.Kill()
	}
	_ = d.dir.Remove()
}

// askToStop runs the stop verb, once, and reports false if this call saw it fail.
func (d *daemon) askToStop() bool {
	agreed := true
	d.askOnce.Do(func() {
		result, err := d.command.run(d.alive, stopTimeout, d.command.onSocket("stop")...)
		agreed = err == nil && result.Exit.Success()
	})
	return agreed
}

// liveness is the answer to "is the daemon running?".
type liveness string

const (
	livenessYes     liveness = "yes"
	livenessNo      liveness = "no"
	livenessUnknown liveness = "unknown"
)

func (c command) liveness(ctx context.Context) liveness {
	result, err := c.run(ctx, statusTimeout, c.onSocket("status")...)
	switch {
	case err != nil:
		return livenessUnknown
	case result.Exit.Success():
		return livenessYes
	case strings.Contains(strings.ToLower(result.Stderr+string(result.Stdout)), "not running"):
		return livenessNo
	default:
		return livenessUnknown
	}
}

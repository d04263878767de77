// Package desktop runs a private virtual desktop: an X server with no screen,
// a session bus, the accessibility bus and a window manager.
//
// A Desktop is a place: its folders, its display number and its variables stay
// the same until Close. The servers are its parts, which come and go. Up starts
// whichever are missing, so it both starts a desktop and repairs one.
package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/desktop/egress"
	"github.com/deskhand-engine/deskhand/internal/desktop/netshare"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/messages"
)

// Asking again does not mend any of these.
var (
	// ErrUnavailable reports that this machine cannot run the desktop asked for.
	ErrUnavailable = errors.New("no private desktop")
	// ErrHomeInUse reports that another desktop holds the home.
	ErrHomeInUse = errors.New("another desktop is using the home")
)

var errClosed = errors.New("the private desktop is closed")

// exitGrace is how long apps get to exit by themselves. A browser needs that to
// save its cookies.
const exitGrace = 10 * time.Second

// A Desktop is one virtual desktop. Several can run at once.
type Desktop struct {
	options  messages.DesktopOptions
	readable []string // besides the system's files, if it is confined
	hidden   []string // even if they are among those
	dir      string
	home     string
	homeLock *os.File // nil unless the home is kept
	files    *os.Root // the home
	number   string   // of the display
	cookie   string
	env      []string
	mark     mark
	limits   limits
	network  network
	spawner  *spawner        // nil unless it is confined
	share    *netshare.Share // nil if it gets nothing of this machine's network that way
	proxy    *egress.Proxy   // nil unless its network is proxied
	keeper   *keeper
	close    func() error
	children sync.WaitGroup
	// partEnded wakes Watch. It holds one.
	partEnded chan struct{}

	repairing sync.Mutex // held through Up and Close
	volatile  string     // holds the sandbox's /tmp and /dev/shm

	mu         sync.Mutex
	closed     bool
	running    []*Process // the parts that have been started, in their order
	sandboxPID int        // of the sandbox's first process
	mounted    []mount    // in the sandbox
	endedFor   error      // why Watch ended a part that was well, until the repair
	loss       error      // until it has been told
}

// Start runs a desktop with the default options, and returns once every part of
// it answers. ctx governs the start only.
func Start(ctx context.Context) (*Desktop, error) { return StartSized(ctx, 0, 0) }

// StartSized is Start with a screen of another size.
func StartSized(ctx context.Context, width, height int) (*Desktop, error) {
	d, err := New(messages.DesktopOptions{Width: width, Height: height}, nil)
	if err != nil {
		return nil, err
	}
	if err := d.Up(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// New makes a desktop's place, and starts no part. If it is confined, it may
// also read the paths in readable, and none of those in hidden. It ends with
// Close or with this process, however that dies.
func New(options messages.DesktopOptions, readable []string, hidden ...string) (*Desktop, error) {
	if err := Validate(options); err != nil {
		return nil, err
	}
	options = WithDefaults(options)
	return newOn(chooseNetwork(options, netshare.Possible()), options, readable, hidden)
}

func newOn(n network, options messages.DesktopOptions, readable, hidden []string) (*Desktop, error) {
	if err := checkPrograms(n); err != nil {
		return nil, err
	}
	d := &Desktop{options: options, readable: readable, hidden: hidden, network: n, mark: newMark(), partEnded: make(chan struct{}, 1)}
	d.close = sync.OnceValue(d.shutDown)
	if err := d.prepare(); err != nil {
		return nil, errors.Join(fmt.Errorf("start a private desktop: %w", err), d.Close())
	}
	return d, nil
}

// Display returns the X display's name, such as ":417".
func (d *Desktop) Display() string { return ":" + d.number }

// Options returns what the desktop was made with, defaults filled in.
func (d *Desktop) Options() messages.DesktopOptions { return d.options }

// Info describes the desktop.
func (d *Desktop) Info() messages.DesktopInfo {
	o := d.options
	return messages.DesktopInfo{Width: o.Width, Height: o.Height, Confine: o.Confine, Hosts: slices.Clone(o.Hosts), Home: d.home, Authority: d.path("Xauthority")}
}

// Home returns the desktop's own home.
func (d *Desktop) Home() string { return d.home }

// TempDir returns a folder that ends with the desktop. Its programs see it at
// the same path, even if they are confined.
func (d *Desktop) TempDir() string { return d.path("tmp") }

// Env returns the NAME=value pairs that put a program on this desktop. An
// empty value means that the variable must be removed.
func (d *Desktop) Env() []string { return slices.Clone(d.env) }

// Environ returns base with Env applied.
func (d *Desktop) Environ(base []string) []string { return child.Merge(base, d.env) }

// Prefix returns the words to put before a command that is started with Spawn,
// so that it runs within the desktop's confinement and limits, and ends with the
// desktop as all its descendants do. The words hold until the desktop is next lost.
func (d *Desktop) Prefix() []string {
	// Apps start in the working folder if no home was asked for. A sandbox is entered at its home.
	if d.options.Home == "" || d.confined() {
		return d.prefix(app)
	}
	return append(d.prefix(app), "/bin/sh", "-c", `cd -- "$0" && exec "$@"`, d.home)
}

// Spawn starts a command that begins with Prefix. Started in any other way, it is not wholly confined.
func (d *Desktop) Spawn(cmd *exec.Cmd) error {
	if d.spawner != nil {
		return d.spawner.start(cmd)
	}
	return cmd.Start()
}

// Owns reports whether a process was started on this desktop. The id is as the
// desktop's own programs see it.
func (d *Desktop) Owns(pid int) bool { return d.confined() || d.mark.isOn(pid, app) }

// Close ends the desktop and every program that was started on it, and removes
// its files, apart from a kept home. It may be called more than once.
func (d *Desktop) Close() error { return d.close() }

func (d *Desktop) shutDown() error {
	d.repairing.Lock()
	defer d.repairing.Unlock()
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()

	if d.keeper != nil {
		d.endAll()
		d.keeper.finish()
		d.children.Wait()
	}
	var err error
	if d.keeper == nil || !d.keeper.clearedUp() {
		for _, path := range d.leftovers() {
			err = errors.Join(err, os.RemoveAll(path))
		}
		for _, group := range d.limits.groupDirs() {
			err = errors.Join(err, os.RemoveAll(group))
		}
	}
	if d.spawner != nil {
		d.spawner.close()
	}
	if d.share != nil {
		err = errors.Join(err, d.share.Close())
	}
	if d.proxy != nil {
		err = errors.Join(err, d.proxy.Close())
	}
	if d.files != nil {
		err = errors.Join(err, d.files.Close())
	}
	if d.homeLock != nil {
		err = errors.Join(err, d.homeLock.Close())
	}
	return err
}

func (d *Desktop) path(names ...string) string {
	return filepath.Join(append([]string{d.dir}, names...)...)
}

func (d *Desktop) confined() bool { return d.options.Confine != messages.ConfineNone }

// prefix sets the resource limits inside the sandbox, where processes are counted apart from the user's others.
func (d *Desktop) prefix(r role) []string {
	marked := d.mark.prefix(r, d.resourceLimits()...)
	if !d.confined() {
		return slices.Concat(d.limits.join(), marked)
	}
	return slices.Concat(d.limits.join(), d.enter(), marked, dropPrivileges())
}

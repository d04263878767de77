package desktop

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

const startTimeout = time.Minute

// accessibilityScript becomes the launcher of the accessibility bus, which
// prints nothing, and has that bus's address printed once it answers. Started
// by the session bus instead, the launcher could die unnoticed.
const accessibilityScript = `(
	until dbus-send --session --print-reply --dest=org.a11y.Bus /org/a11y/bus org.a11y.Bus.GetAddress 2>/dev/null; do
		kill -0 $$ 2>/dev/null || exit
		sleep 0.01
	done
) &
exec "$1" --launch-immediately >&2`

// A partSpec describes one of a desktop's servers.
type partSpec struct {
	name  string
	start func(context.Context) (*Process, error)
	// vital says that apps do not get over its end. They exit when they lose
	// the X server or the session bus, and never join a second accessibility bus.
	vital bool
	// answers is nil for a part that cannot be asked whether it still works.
	answers func(context.Context) error
}

// stages lists the desktop's servers. Each needs those of earlier stages, and none of its own.
func (d *Desktop) stages() [][]partSpec {
	stages := [][]partSpec{
		{{"the X server", d.startX, true, d.pingX}, {"the session bus", d.startBus, true, d.pingBus}},
		{{"the accessibility bus", d.startAccessibility, true, d.pingAccessibility}, {"the window manager", d.startWindowManager, false, nil}},
	}
	if d.network == proxiedNetwork {
		stages[1] = append(stages[1], partSpec{"the relay to the proxy", d.startRelay, false, nil})
	}
	if d.confined() {
		return slices.Insert(stages, 0, []partSpec{{"the sandbox", d.startSandbox, true, nil}})
	}
	return stages
}

// parts lists the servers in order. The vital ones come first.
func (d *Desktop) parts() []partSpec { return slices.Concat(d.stages()...) }

// Up starts the parts that are not running, and returns once they answer,
// within a minute. If a vital one has ended, it first ends all the others and
// the apps, and Loss then says so.
func (d *Desktop) Up(ctx context.Context) error {
	d.repairing.Lock()
	defer d.repairing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	go d.keepResuming(ctx) // A part cannot start while one before it is stopped.
	err := d.startMissing(ctx)
	// A window manager can be seen to end a moment before the X server that it lost.
	if err != nil && slices.ContainsFunc(d.started(), (*Process).ended) {
		err = d.startMissing(ctx)
	}
	if err != nil {
		return fmt.Errorf("start a private desktop: %w", err)
	}
	return nil
}

func (d *Desktop) startMissing(ctx context.Context) error {
	parts := d.parts()
	if i := slices.IndexFunc(d.started(), (*Process).ended); i >= 0 && parts[i].vital {
		d.endAll()
		d.mu.Lock()
		d.loss, d.endedFor = cmp.Or(d.endedFor, fmt.Errorf("%s died or hung", parts[i].name)), nil
		d.mu.Unlock()
	}
	started := d.started()
	if len(started) == 0 {
		return d.startAll(ctx)
	}
	for i, spec := range parts {
		if spec.vital || !started[i].ended() {
			continue
		}
		p, err := spec.start(ctx)
		if err != nil {
			return err
		}
		d.setStarted(slices.Replace(d.started(), i, i+1, p))
		go d.wakeWatch(p)
	}
	return nil
}

// startAll starts every part or none.
func (d *Desktop) startAll(ctx context.Context) error {
	for _, stage := range d.stages() {
		started := make([]*Process, len(stage))
		starting, ctx := errgroup.WithContext(ctx)
		for i, spec := range stage {
			starting.Go(func() (err error) {
				if started[i], err = spec.start(ctx); err == nil {
					go d.wakeWatch(started[i])
				}
				return err
			})
		}
		if err := starting.Wait(); err != nil {
			d.endAll()
			return err
		}
		d.setStarted(append(d.started(), started...))
	}
	return nil
}

func (d *Desktop) wakeWatch(after *Process) {
	<-after.done
	select {
	case d.partEnded <- struct{}{}:
	default:
	}
}

// IsUp reports whether every part is running.
func (d *Desktop) IsUp() bool {
	started := d.started()
	return len(started) == len(d.parts()) && !slices.ContainsFunc(started, (*Process).ended)
}

// Loss returns why the desktop's apps were lost, if they were since ClearLoss.
func (d *Desktop) Loss() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.loss
}

// ClearLoss notes that the desktop's user has been told of the loss.
func (d *Desktop) ClearLoss() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.loss = nil
}

func (d *Desktop) started() []*Process {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.running)
}

func (d *Desktop) setStarted(parts []*Process) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running = parts
}

// endAll ends the apps, and then the parts.
func (d *Desktop) endAll() {
	parts := d.started()
	d.setStarted(nil)
	resumeGroup(d.keeper.group()) // An app cannot exit in good order while the X server is stopped.
	defer removeUnchanged(d.socketsInTemp())
	d.mark.askAppsToExit(exitGrace)
	d.mark.killAll()
	for _, p := range parts {
		_ = p.started.Kill()
	}
}

// serve starts a part. It inherits nothing but PATH: no secrets, and none of
// the user's own desktop settings.
func (d *Desktop) serve(ctx context.Context, name, ready string, argv ...string) (*Process, error) {
	p, _, err := d.launch(ctx, command{name: name, argv: append(d.prefix(part), argv...), env: d.partEnv(), ready: ready})
	return p, err
}

func (d *Desktop) partEnv() []string {
	return child.Merge([]string{"PATH=" + os.Getenv("PATH")}, d.env)
}

func (d *Desktop) startX(ctx context.Context) (*Process, error) {
	// -displayfd reports readiness, and leaves the lock file to us. Without
	// -noreset the server would restart whenever its last client left.
	argv := []string{
		"Xvfb", d.Display(), "-displayfd", "1", "-auth", d.path("Xauthority"),
		"-screen", "0", fmt.Sprintf("%dx%dx24", d.options.Width, d.options.Height), "-nolisten", "tcp", "-noreset",
	}
	if !d.options.GLX {
		argv = append(argv, "-extension", "GLX")
	}
	return d.serve(ctx, "Xvfb", d.number, argv...)
}

func (d *Desktop) startBus(ctx context.Context) (*Process, error) {
	return d.serve(ctx, "dbus-daemon", "unix:",
		"dbus-daemon", "--config-file", d.path("bus.conf"), "--nofork", "--nosyslog", "--print-address")
}

func (d *Desktop) startAccessibility(ctx context.Context) (*Process, error) {
	return d.serve(ctx, "the accessibility bus", "method return", "/bin/sh", "-c", accessibilityScript, "sh", accessibilityLauncher())
}

func (d *Desktop) startWindowManager(ctx context.Context) (*Process, error) {
	return d.serve(ctx, "openbox", "ready", "openbox", "--sm-disable", "--startup", "echo ready")
}

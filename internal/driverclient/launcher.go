package driverclient

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// Launcher starts drivers, and shares between them what was learnt about the
// driver's program. It is safe for concurrent use.
type Launcher struct {
	config   driverio.Config
	log      *slog.Logger
	goos     string
	mac      macTools
	host     *child.Host
	probes   probeCache
	catalogs catalogCache

	closed  context.Context
	close   context.CancelFunc
	closing sync.Once
	busy    sync.WaitGroup // starts, diagnoses and command-line calls

	mu      sync.Mutex
	drivers map[*Driver]struct{}
}

// NewLauncher returns a Launcher that has started nothing. A nil log discards.
func NewLauncher(config driverio.Config, log *slog.Logger) *Launcher {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	config.Command, config.Sandbox = slices.Clone(config.Command), slices.Clone(config.Sandbox)
	config.Env = slices.Clone(config.Env)
	config.Mode = oneOf(log, "mode", config.Mode, driverio.ModeStandard, driverio.ModeBounded)
	config.Overlay = oneOf(log, "overlay", config.Overlay, driverio.OverlayAuto, driverio.OverlayOn, driverio.OverlayOff)
	if config.StartTimeout <= 0 {
		config.StartTimeout = 30 * time.Second
	}
	if config.StopTimeout <= 0 {
		config.StopTimeout = 5 * time.Second
	}
	l := &Launcher{
		config:  config,
		log:     log,
		goos:    runtime.GOOS,
		mac:     systemMacTools,
		host:    child.NewHost(),
		probes:  probeCache{turn: make(chan struct{}, 1)},
		drivers: map[*Driver]struct{}{},
	}
	l.closed, l.close = context.WithCancel(context.Background())
	return l
}

// OS returns the system that the drivers work on: Config.OS, or its default.
func (l *Launcher) OS() string {
	switch config := l.config; {
	case config.OS != "":
		return config.OS
	case len(config.Sandbox) > 0 || config.InProcess != nil:
		return "linux"
	case len(config.Command) > 0 && strings.HasSuffix(config.Command[0], ".exe") && onWSL(os.Environ()):
		return "windows"
	}
	return l.goos
}

// oneOf returns the choice that value names, or else the first.
func oneOf[T ~string](log *slog.Logger, setting string, value T, choices ...T) T {
	value = T(strings.ToLower(strings.TrimSpace(string(value))))
	if slices.Contains(choices, value) {
		return value
	}
	if value != "" {
		log.Warn("unknown driver setting", "setting", setting, "value", string(value), "using", string(choices[0]))
	}
	return choices[0]
}

// Close abandons starts in progress, kills the drivers that were not stopped,
// and waits for both. It is bounded and repeatable.
func (l *Launcher) Close() {
	l.closing.Do(func() {
		l.mu.Lock()
		l.close()
		l.mu.Unlock()
		l.busy.Wait()

		l.mu.Lock()
		drivers := slices.Collect(maps.Keys(l.drivers))
		l.mu.Unlock()
		var kills sync.WaitGroup
		for _, d := range drivers {
			kills.Go(d.Kill)
		}
		kills.Wait()
		l.host.Close()
	})
}

var errLauncherClosed = fmt.Errorf("%w: the launcher is closed", ErrClosed)

// begin admits work that Close must interrupt and wait for, and bounds it.
func (l *Launcher) begin(ctx context.Context, limit time.Duration) (_ context.Context, end func(), _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Err() != nil {
		return nil, nil, errLauncherClosed
	}
	l.busy.Add(1)
	ctx, cancel := withLimit(ctx, limit)
	unlink := context.AfterFunc(l.closed, cancel)
	return ctx, func() {
		unlink()
		cancel()
		l.busy.Done()
	}, nil
}

// withLimit is context.WithTimeout with a cause that states the limit.
func withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %s: %w", limit, context.DeadlineExceeded))
}

// explained adds the context's cause to an error that came of its ending.
func explained(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	switch {
	case err == nil || !errors.Is(err, ctx.Err()) || errors.Is(err, cause):
		return err
	case errors.Is(cause, err):
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}

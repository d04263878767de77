package driverclient

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

const (
	manifestTimeout        = 5 * time.Second
	manifestTimeoutWindows = 15 * time.Second // a first run waits for the virus scanner
	helpTimeout            = 3 * time.Second
	noOverlayFlag          = "--no-overlay"
)

// probe is what running the driver's program briefly has shown.
type probe struct {
	manifest
	hasNoOverlayFlag bool
	identity         string // of the files that were probed; empty if it must not be kept
}

// probeCache keeps the last good probe, so that a restart costs one process
// and not three.
type probeCache struct {
	turn chan struct{} // lets a crowd of first starts share one probe
	last atomic.Pointer[probe]
}

func (l *Launcher) probe(ctx context.Context, c command) (*probe, error) {
	if !c.native() { // no file here tells whether it has changed
		return l.probeAfresh(ctx, c)
	}
	select {
	case l.probes.turn <- struct{}{}:
		defer func() { <-l.probes.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if p := l.probes.last.Load(); p != nil && p.identity == identify(c.argv, p.binaryPath) {
		return p, nil
	}
	p, err := l.probeAfresh(ctx, c)
	if err == nil && p.identity != "" {
		l.probes.last.Store(p)
	}
	return p, err
}

func (l *Launcher) probeAfresh(ctx context.Context, c command) (*probe, error) {
	limit := manifestTimeout
	if l.goos == "windows" {
		limit = manifestTimeoutWindows
	}
	result, err := c.run(ctx, limit, "manifest")
	if err == nil && !result.Exit.Success() {
		err = manifestFailure(c, result)
	}
	p := &probe{}
	if err == nil {
		p.manifest, err = parseManifest(result.Stdout)
	}
	if err != nil {
		return nil, withStderr(err, result.Stderr)
	}
	if l.config.Overlay != driverio.OverlayOn {
		help, err := c.run(ctx, helpTimeout, "--help")
		if err != nil || help.Exit.Signal != "" {
			return p, ctx.Err() // good enough for one start, but not to keep
		}
		p.hasNoOverlayFlag = bytes.Contains(help.Stdout, []byte(noOverlayFlag)) || strings.Contains(help.Stderr, noOverlayFlag)
	}
	p.identity = identify(c.argv, p.binaryPath)
	return p, nil
}

func manifestFailure(c command, result child.Result) error {
	exit := result.Exit
	cause := fmt.Sprintf("`%s manifest` ended with %s", c.words(), exit)
	switch {
	case exit.Signal != "":
		return fmt.Errorf("%s: it crashed or was killed", cause)
	case c.sandboxed():
		return fmt.Errorf("%s: check that the sandbox is running and has the driver installed", cause)
	default:
		return &setupError{cause, startRemedy(result.Stderr)}
	}
}

// identify describes the files that a command line names, so that an upgrade
// in place is noticed.
func identify(argv []string, binaryPath string) string {
	var identity strings.Builder
	for _, word := range slices.Concat(argv, []string{binaryPath}) {
		fmt.Fprintf(&identity, "%q", word)
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() {
			fmt.Fprint(&identity, info.Size(), info.ModTime().UnixNano())
		}
	}
	return identity.String()
}

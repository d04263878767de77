package driverclient

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

const (
	appIdentifier = "com.trycua.driver"
	appTimeout    = 15 * time.Second
	reinstallApp  = "install CuaDriver.app again from its makers"
)

// macTools names the makers' app, and the system programs that check and open
// it. The paths are absolute, as a codesign found on PATH would prove nothing.
type macTools struct{ app, codesign, open string }

var systemMacTools = macTools{app: cuaruntime.MacApp, codesign: "/usr/bin/codesign", open: "/usr/bin/open"}

// appBundle returns the macOS app that holds the driver, if there is one.
func (l *Launcher) appBundle(c command) string {
	if l.goos != "darwin" || !c.native() {
		return ""
	}
	path, _ := filepath.EvalSymlinks(c.argv[0])
	if i := strings.LastIndex(path, ".app/Contents/MacOS/"); i >= 0 {
		return path[:i] + ".app"
	}
	return ""
}

// openApp starts the daemon as the app, because macOS grants screen and
// accessibility rights to the app and not to a child of ours. Since that lends
// it those rights, it must first prove to be the makers' own.
func (l *Launcher) openApp(ctx context.Context, c command, bundle string, args []string) error {
	c.argv = []string{l.mac.codesign}
	signature, err := c.run(ctx, appTimeout, "-dv", bundle)
	if err != nil {
		return fmt.Errorf("read the signature of %s: %w", bundle, err)
	}
	if !signature.Exit.Success() {
		return withStderr(&setupError{bundle + " has no readable signature", reinstallApp}, signature.Stderr)
	}
	if err := checkSignature(bundle, signature.Stderr, l.config.AllowUnsignedApp); err != nil {
		return err
	}
	c.argv = []string{l.mac.open}
	opened, err := c.run(ctx, appTimeout, slices.Concat([]string{"-n", "-g", "-a", bundle, "--args"}, args)...)
	if err == nil && !opened.Exit.Success() {
		err = withStderr(fmt.Errorf("opening %s ended with %s", bundle, opened.Exit), opened.Stderr)
	}
	return err
}

// checkSignature judges what `codesign -dv` printed.
func checkSignature(bundle, report string, allowUnsigned bool) error {
	fields := map[string]string{}
	for line := range strings.Lines(report) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[name] = value
	}
	if id := fields["Identifier"]; id != appIdentifier {
		return &setupError{fmt.Sprintf("%s is signed as %q, not %s", bundle, id, appIdentifier), reinstallApp}
	}
	switch team := fields["TeamIdentifier"]; team {
	case "4YEC26S9KF", "YCK386LBJ7":
		return nil
	case "", "not set":
		if allowUnsigned {
			return nil
		}
		return &setupError{bundle + " has no signing team", reinstallApp + ", or allow an unsigned app if you built it yourself"}
	default:
		return &setupError{fmt.Sprintf("%s is signed by the unknown team %q", bundle, team), reinstallApp}
	}
}

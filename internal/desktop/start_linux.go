package desktop

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

const (
	socketDir    = "/tmp/.X11-unix"
	startTimeout = time.Minute
)

// busConfig can activate only what is in the desktop's own services folder.
// The stock configuration would start the user's portals and keyring, which
// stall toolkits and leave mounts behind.
const busConfig = `<busconfig>
  <type>session</type>
  <listen>unix:runtime=yes</listen>
  <auth>EXTERNAL</auth>
  <servicedir>services</servicedir>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/>
    <allow eavesdrop="true"/>
    <allow own="*"/>
  </policy>
</busconfig>
`

// Start runs a desktop and returns once every part of it answers, within a
// minute. ctx governs the start only. The desktop ends with Close or with this
// process, however that dies.
func Start(ctx context.Context) (*Desktop, error) { return StartSized(ctx, 1280, 800) }

// StartSized is Start with a screen of another size.
func StartSized(ctx context.Context, width, height int) (*Desktop, error) {
	if err := Check(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	g, err := newGroup()
	if err != nil {
		return nil, fmt.Errorf("start a private desktop: %w", err)
	}
	desktop, err := assemble(ctx, g, fmt.Sprintf("%dx%dx24", width, height))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start a private desktop: %w", err), g.stop())
	}
	return desktop, nil
}

func assemble(ctx context.Context, g *group, screen string) (*Desktop, error) {
	authority := filepath.Join(g.dir, "Xauthority")
	config := filepath.Join(g.dir, "bus.conf")
	services := filepath.Join(g.dir, "services")
	if err := errors.Join(
		os.WriteFile(authority, newAuthority(), 0o600),
		os.WriteFile(config, []byte(busConfig), 0o600),
		os.Mkdir(services, 0o700),
		os.Symlink(findAccessibilityService(), filepath.Join(services, accessibilityService)),
	); err != nil {
		return nil, err
	}
	env := []string{
		"XAUTHORITY=" + authority,
		"XDG_RUNTIME_DIR=" + g.dir,
		"XDG_SESSION_TYPE=x11",
		"GSETTINGS_BACKEND=memory", // this bus has no dconf
		// Each of these would lead a program back to the user's own session, or turn accessibility off.
		"WAYLAND_DISPLAY=", "WAYLAND_SOCKET=", "AT_SPI_BUS_ADDRESS=", "SESSION_MANAGER=", "XDG_CURRENT_DESKTOP=",
		"GDK_BACKEND=", "QT_QPA_PLATFORM=", "GTK_USE_PORTAL=", "GTK_IM_MODULE=", "NO_AT_BRIDGE=", "GTK_A11Y=",
	}

	number, err := freeDisplay()
	if err != nil {
		return nil, err
	}
	display := ":" + number
	// -displayfd reports readiness. Without -noreset the server would restart
	// whenever its last client left.
	if _, err := g.serve(ctx, env, number, "Xvfb", display, "-displayfd", "1", "-auth", authority,
		"-screen", "0", screen, "-nolisten", "tcp", "-noreset"); err != nil {
		return nil, err
	}
	g.socket = socketDir + "/X" + number
	env = append(env, "DISPLAY="+display)

	address, err := g.serve(ctx, env, "unix:", "dbus-daemon", "--config-file", config, "--nofork", "--nosyslog", "--print-address")
	if err != nil {
		return nil, err
	}
	env = append(env, "DBUS_SESSION_BUS_ADDRESS="+address)

	// Asking for the accessibility bus starts it.
	if err := g.run(ctx, env, "method return", "dbus-send", "--session", "--print-reply", "--reply-timeout=60000",
		"--dest=org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus.GetAddress"); err != nil {
		return nil, err
	}
	if _, err := g.serve(ctx, env, "ready", "openbox", "--sm-disable", "--startup", "echo ready"); err != nil {
		return nil, err
	}
	return newDesktop(display, env, g.broken, g.stop), nil
}

// freeDisplay picks an unused display number, at random so that desktops which
// start together do not agree. Left to choose, Xvfb starts at :0 and replaces
// the socket of any server in another network namespace, such as a container's host.
func freeDisplay() (string, error) {
	const lowest, count, attempts = 100, 50_000, 100
	for range attempts {
		number := strconv.Itoa(lowest + mathrand.IntN(count))
		_, socketErr := os.Lstat(socketDir + "/X" + number)
		_, lockErr := os.Lstat("/tmp/.X" + number + "-lock")
		if socketErr != nil && lockErr != nil {
			return number, nil
		}
	}
	return "", fmt.Errorf("no free display number; remove the stale sockets in %s", socketDir)
}

// newAuthority returns an Xauthority file with one random cookie, valid for
// any display number. Without it, every local user could watch and type.
func newAuthority() []byte {
	const familyWild = 0xffff
	const anyAddress, anyDisplay = "", ""
	entry := binary.BigEndian.AppendUint16(nil, familyWild)
	for _, field := range []string{anyAddress, anyDisplay, "MIT-MAGIC-COOKIE-1", rand.Text()[:16]} {
		entry = binary.BigEndian.AppendUint16(entry, uint16(len(field)))
		entry = append(entry, field...)
	}
	return entry
}

package desktop

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
)

const (
	socketDir  = "/tmp/.X11-unix"
	cookieKind = "MIT-MAGIC-COOKIE-1"
)

// busConfig can activate nothing. The stock configuration would start the
// user's portals and keyring, which stall toolkits and leave mounts behind.
const busConfig = `<busconfig>
  <type>session</type>
  <listen>unix:runtime=yes</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/>
    <allow eavesdrop="true"/>
    <allow own="*"/>
  </policy>
</busconfig>
`

// prepare makes the desktop's folders, takes a display number, and starts the
// keeper that will give both back.
func (d *Desktop) prepare() (err error) {
	d.dir, err = os.MkdirTemp(socketParent(), "deskhand-desktop-")
	if err != nil {
		return err
	}
	if err := d.takeHome(); err != nil {
		return err
	}
	d.number, err = takeDisplay()
	if err != nil {
		return err
	}
	d.prepareLimits()
	d.keeper, err = startKeeper(d.mark, d.limits.groupDirs(), d.leftovers(), d.homeLock)
	if err != nil {
		return err
	}
	d.cookie = rand.Text()[:16]
	d.env = []string{
		"DISPLAY=" + d.Display(),
		"XAUTHORITY=" + d.path("Xauthority"),
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + d.path("run", "bus"),
		"XDG_SESSION_TYPE=x11",
		// GTK 2, Qt and Chromium offer their elements only if they are told to.
		"GTK_MODULES=gail:atk-bridge", "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1", "ACCESSIBILITY_ENABLED=1",
		"GSETTINGS_BACKEND=memory", // This bus has no dconf.
		// Each of these would lead a program back to the user's own session, or turn accessibility off.
		"WAYLAND_DISPLAY=", "WAYLAND_SOCKET=", "AT_SPI_BUS_ADDRESS=", "SESSION_MANAGER=", "XDG_CURRENT_DESKTOP=",
		"GDK_BACKEND=", "QT_QPA_PLATFORM=", "GTK_USE_PORTAL=", "GTK_IM_MODULE=", "NO_AT_BRIDGE=", "GTK_A11Y=",
		"CHROME_CONFIG_HOME=", "CHROME_USER_DATA_DIR=",
	}
	for _, folder := range d.folders() {
		d.env = append(d.env, folder.variable+"="+folder.path)
		err = errors.Join(err, os.MkdirAll(folder.path, 0o700))
	}
	if err == nil {
		d.files, err = os.OpenRoot(d.home)
	}
	return errors.Join(err, d.prepareNetwork(),
		os.WriteFile(d.path("Xauthority"), authority(d.cookie), 0o600),
		os.WriteFile(d.path("group"), []byte(sandboxGroups), 0o644),
		os.WriteFile(d.path("bus.conf"), []byte(busConfig), 0o600))
}

type folder struct{ variable, path string }

// folders are the desktop's own. An app that finds another instance of itself
// in one of them hands its work over, and would so open on another screen.
func (d *Desktop) folders() []folder {
	return []folder{
		{"XDG_RUNTIME_DIR", d.path("run")},
		{"TMPDIR", d.TempDir()},
		{"HOME", d.home},
		{"XDG_CONFIG_HOME", filepath.Join(d.home, ".config")},
		{"XDG_CACHE_HOME", filepath.Join(d.home, ".cache")},
		{"XDG_DATA_HOME", filepath.Join(d.home, ".local", "share")},
		{"XDG_STATE_HOME", filepath.Join(d.home, ".local", "state")},
	}
}

func (d *Desktop) takeHome() (err error) {
	if d.options.Home == "" || d.options.Home == messages.FreshHome {
		d.home = d.path("home")
		return nil
	}
	d.home, err = filepath.Abs(d.options.Home)
	if err == nil {
		err = os.MkdirAll(d.home, 0o700)
	}
	if err == nil {
		d.homeLock, err = os.Open(d.home)
	}
	if err != nil {
		return fmt.Errorf("%w: its home cannot be used: %w", ErrUnavailable, err)
	}
	if err := lock(d.homeLock); err != nil {
		return fmt.Errorf("%w %s; close that session, or name another folder", ErrHomeInUse, d.home)
	}
	return nil
}

// leftovers are the paths to remove at the end.
func (d *Desktop) leftovers() []string {
	if d.number == "" {
		return []string{d.dir}
	}
	return []string{d.dir, displaySocket(d.number), displayLock(d.number)}
}

// Withheld returns a "NAME=" for each variable of environ that the desktop's
// programs must not inherit, which is all but a few.
func (d *Desktop) Withheld(environ []string) (removals []string) {
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		kept := slices.Contains([]string{"PATH", "LANG", "LANGUAGE", "TZ", "USER", "LOGNAME", "SHELL", "XDG_DATA_DIRS"}, name) ||
			strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "CUA_")
		if !kept {
			removals = append(removals, name+"=")
		}
	}
	return removals
}

func displaySocket(number string) string { return socketDir + "/X" + number }
func displayLock(number string) string   { return "/tmp/.X" + number + "-lock" }

// takeDisplay reserves an unused display number with the lock file that X
// servers use. Left to choose, Xvfb starts at :0 and replaces the socket of any
// server in another network namespace, such as a container's host.
func takeDisplay() (string, error) {
	const lowest, count, attempts = 100, 50_000, 100
	for range attempts {
		number := strconv.Itoa(lowest + mathrand.IntN(count))
		if _, err := os.Lstat(displaySocket(number)); err == nil {
			continue
		}
		file, err := os.OpenFile(displayLock(number), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = fmt.Fprintf(file, "%10d\n", os.Getpid())
		return number, errors.Join(err, file.Close())
	}
	return "", fmt.Errorf("no free display number; remove the stale sockets in %s", socketDir)
}

// authority returns an Xauthority file with one cookie, valid for any display
// number. Without it, every local user could watch and type.
func authority(cookie string) []byte {
	const familyWild = 0xffff
	const anyAddress, anyDisplay = "", ""
	entry := binary.BigEndian.AppendUint16(nil, familyWild)
	for _, field := range []string{anyAddress, anyDisplay, cookieKind, cookie} {
		entry = binary.BigEndian.AppendUint16(entry, uint16(len(field)))
		entry = append(entry, field...)
	}
	return entry
}

// socketParent is the temporary folder, unless its path leaves no room in a
// socket address for what Chromium puts below it, or would need escaping in a
// bus address.
func socketParent() string {
	const longest = 24
	dir := os.TempDir()
	if len(dir) <= longest && filepath.IsAbs(dir) && strings.Trim(strings.ToLower(dir), "abcdefghijklmnopqrstuvwxyz0123456789/._-") == "" {
		return dir
	}
	return "/tmp"
}

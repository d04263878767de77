package desktop_test

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestTheEngineReachesInAtEachLevel(t *testing.T) {
	eachLevel(t, func(t *testing.T, level messages.Confinement) {
		desk := open(t, messages.DesktopOptions{Confine: level})
		display, err := desk.DialDisplay(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		display.Close()

		socket, err := desk.DialAccessibility(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		bus, _ := dbus.NewConn(socket)
		defer bus.Close()
		if err := bus.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Geteuid()))}); err != nil {
			t.Fatal(err)
		}
		if err := bus.Hello(); err != nil {
			t.Fatal(err)
		}
		var apps [][]any
		registry := bus.Object("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
		if err := registry.Call("org.a11y.atspi.Accessible.GetChildren", 0).Store(&apps); err != nil {
			t.Errorf("the registry of apps does not answer: %v", err)
		}

		running, says, _ := os.Pipe()
		defer running.Close()
		program, err := desk.Run(t.Context(), desktop.Program{Argv: []string{"sh", "-c", "echo >&3; sleep 654; :"}, Files: []*os.File{says}})
		if says.Close(); err == nil {
			_, err = running.Read(make([]byte, 1)) // Run returns before the exec, during which a command line is empty.
		}
		if err != nil {
			t.Fatal(err)
		}
		stat, err := fs.ReadFile(desk.Proc(), fmt.Sprintf("%d/stat", program.PID))
		const session = 5
		if err != nil || strings.Fields(string(stat))[session] != strconv.Itoa(program.PID) {
			t.Errorf("program %d leads no session in the desktop's /proc: %s, %v", program.PID, stat, err)
		}
		host, ok := desk.HostPID(program.PID)
		if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", host)); !ok || !strings.Contains(string(command), "654") {
			t.Errorf("its id on this machine is given as %d, which runs %q", host, command)
		}
	})
}

func TestALinkDoesNotLeadTheEngineOutOfADesktop(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "bus")
	listener, err := net.Listen("unix", outside)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles})
	shell(t, desk, `for socket in "$XDG_RUNTIME_DIR"/at-spi/* /tmp/.X11-unix/*; do ln -sf %s "$socket"; done`, outside)
	if conn, err := desk.DialAccessibility(t.Context()); err == nil {
		t.Errorf("the accessibility bus is now %v", conn.RemoteAddr())
	}
	if conn, err := desk.DialDisplay(t.Context()); err == nil {
		t.Errorf("the display is now %v", conn.RemoteAddr())
	}
}

package desktop

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
)

// ErrNoVNC reports that this machine has no VNC server.
var ErrNoVNC = errors.New("the live view needs x11vnc on the desktop's machine; on Debian or Ubuntu, run: sudo apt-get install x11vnc")

// vncCommand serves descriptor 3 and listens nowhere. It takes no orders from
// the desktop's apps, leaves the clipboard alone, since VNC's holds only Latin-1,
// and uses no shared memory, which would outlive a kill.
var vncCommand = []string{
	"/bin/sh", "-c", `exec "$@" <&3 >&3 3>&-`, "sh",
	"x11vnc", "-inetd", "-quiet", "-norc", "-nopw", "-safer", "-nocmds", "-nosel", "-nobell", "-noshm", "-noxrecord", "-nowireframe", "-sb", "0",
}

// CheckVNC returns ErrNoVNC, unless StartVNC has what it needs.
func CheckVNC() error {
	if _, err := exec.LookPath("x11vnc"); err != nil {
		return ErrNoVNC
	}
	return nil
}

// A VNC is a VNC server of a desktop, and the only connection to it.
type VNC struct {
	net.Conn
	server *Process
}

// StartVNC starts a VNC server, which discards all input unless control is set.
// ctx governs the start only.
func (d *Desktop) StartVNC(ctx context.Context, control bool) (*VNC, error) {
	if err := CheckVNC(); err != nil {
		return nil, err
	}
	near, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer near.Close()
	defer far.Close()
	// A watcher sees the agent's pointer in the picture, and changes no setting of the keyboard.
	mode := []string{"-viewonly", "-nocursorshape", "-repeat"}
	if control {
		mode = []string{"-xkb"}
	}
	conn, err := net.FileConn(near)
	if err != nil {
		return nil, err
	}
	server, err := d.Run(ctx, Program{Argv: slices.Concat(vncCommand, mode), Files: []*os.File{far}})
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &VNC{conn, server}, nil
}

// Close returns once the server has ended, and so can send no more input.
func (v *VNC) Close() error {
	err := v.Conn.Close()
	v.server.Stop()
	return err
}

package desktop

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// This file is how the engine, which stays outside the sandbox, reaches in.

// DialDisplay connects to the desktop's X server.
func (d *Desktop) DialDisplay(ctx context.Context) (net.Conn, error) {
	if d.confined() {
		return dialWithin(ctx, d.dir, "x11/X"+d.number)
	}
	return dialWithin(ctx, socketDir, "X"+d.number)
}

// DialAccessibility connects to the desktop's accessibility bus. It does not ask
// the session bus for the address, since any app could answer with another desktop's.
func (d *Desktop) DialAccessibility(ctx context.Context) (net.Conn, error) {
	return dialWithin(ctx, d.dir, "run/at-spi/bus_"+d.number)
}

// DialTemp connects to a socket in the /tmp that the desktop's programs see.
func (d *Desktop) DialTemp(ctx context.Context, name string) (net.Conn, error) {
	if !d.confined() {
		return dialWithin(ctx, "/tmp", name)
	}
	d.mu.Lock()
	volatile := filepath.Base(d.volatile)
	d.mu.Unlock()
	return dialWithin(ctx, d.dir, filepath.Join(volatile, "tmp", name))
}

func (d *Desktop) dialBus(ctx context.Context) (net.Conn, error) {
	return dialWithin(ctx, d.dir, "run/bus")
}

// dialWithin follows no link out of dir. A confined app can replace its own
// desktop's sockets, and must not lead the engine to someone else's.
func dialWithin(ctx context.Context, dir, name string) (net.Conn, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	socket, err := root.OpenFile(name, pathOnly, 0)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	if info, err := socket.Stat(); err != nil || info.Mode().Type() != fs.ModeSocket {
		return nil, fmt.Errorf("%s is not a socket", socket.Name())
	}
	return new(net.Dialer).DialContext(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d", socket.Fd()))
}

// Proc returns the /proc that the desktop's programs see. It lists them by the
// ids that their windows, the buses, the driver and Run give, which on a
// confined desktop are not this machine's. It holds until the desktop is next lost.
func (d *Desktop) Proc() fs.FS {
	if !d.confined() {
		return os.DirFS("/proc")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return os.DirFS(fmt.Sprintf("/proc/%d/root/proc", d.sandboxPID))
}

// HostPID returns this machine's id of a program that has the id pid on the
// desktop, or false if no such program runs there.
func (d *Desktop) HostPID(pid int) (int, bool) {
	if !d.confined() {
		return pid, d.mark.isOn(pid, app)
	}
	for host := range d.mark.find(app) {
		// The first is this machine's. More follow the sandbox's if an app has a sandbox of its own.
		if ids := namespaceIDs(host); len(ids) > 1 && ids[1] == pid {
			return host, true
		}
	}
	return 0, false
}

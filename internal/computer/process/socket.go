package process

import (
	"context"
	"io/fs"
	"net"
	"regexp"
	"strconv"
	"strings"
)

// Listener returns the path within /tmp of a socket that matches a pattern and that a process holds, or "".
func (mc *Machine) Listener(pid int, pattern *regexp.Regexp) string {
	const inode, file = 6, 7
	for line := range strings.Lines(string(mc.read(pid, "net/unix"))) {
		fields := strings.Fields(line)
		if len(fields) <= file {
			continue
		}
		if name, inTemp := strings.CutPrefix(fields[file], "/tmp/"); inTemp && pattern.MatchString(name) && mc.holds(pid, "socket:["+fields[inode]+"]") {
			return name
		}
	}
	return ""
}

func (mc *Machine) holds(pid int, file string) bool {
	folder := strconv.Itoa(pid) + "/fd"
	descriptors, _ := fs.ReadDir(mc.proc(), folder)
	for _, descriptor := range descriptors {
		if target, _ := fs.ReadLink(mc.proc(), folder+"/"+descriptor.Name()); target == file {
			return true
		}
	}
	return false
}

// DialTemp connects to a socket in the /tmp that the apps see.
func (mc *Machine) DialTemp(ctx context.Context, name string) (net.Conn, error) {
	if mc.Desktop != nil {
		return mc.Desktop.DialTemp(ctx, name)
	}
	return new(net.Dialer).DialContext(ctx, "unix", "/tmp/"+name)
}

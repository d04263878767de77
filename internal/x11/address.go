package x11

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
)

// This file does what xgb does only with this process's own DISPLAY and
// XAUTHORITY, and without a context.

const cookieSize = 16

// address is a parsed DISPLAY.
type address struct {
	host           string // empty for a server on this machine's own socket
	number, screen int
}

var displayName = regexp.MustCompile(`^(?:unix|(?:tcp/)?([^/]*?)):(\d{1,5})(?:\.(\d{1,3}))?$`)

func parseDisplay(name string) (address, error) {
	parts := displayName.FindStringSubmatch(name)
	if parts == nil {
		return address{}, fmt.Errorf("%w: DISPLAY is %q, and should be like \":0\"", ErrUnreachable, name)
	}
	number, _ := strconv.Atoi(parts[2])
	screen, _ := strconv.Atoi(parts[3])
	return address{parts[1], number, screen}, nil
}

func (a address) dial(ctx context.Context) (net.Conn, error) {
	var dialer net.Dialer
	if a.host != "" {
		const firstPort = 6000
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(a.host, strconv.Itoa(firstPort+a.number)))
	}
	// Xlib too prefers the abstract socket, so both reach the same server.
	path := "/tmp/.X11-unix/X" + strconv.Itoa(a.number)
	if socket, err := dialer.DialContext(ctx, "unix", "@"+path); err == nil {
		return socket, nil
	}
	return dialer.DialContext(ctx, "unix", path)
}

// cookie returns the display's secret from an Xauthority file. Without one it
// returns zeros, and the server decides by who is asking.
func (a address) cookie(authority string) []byte {
	file, _ := os.ReadFile(authority)
	hostname, _ := os.Hostname()
	return a.findCookie(file, hostname)
}

func (a address) findCookie(file []byte, hostname string) []byte {
	const familyLocal, familyWild = 256, 0xffff
	isLocal := slices.Contains([]string{"", "localhost", "127.0.0.1", hostname}, a.host)
	none := make([]byte, cookieSize)
	for len(file) >= 2 {
		family := binary.BigEndian.Uint16(file)
		file = file[2:]
		var fields [4]string
		for i := range fields {
			if len(file) < 2 || len(file) < 2+int(binary.BigEndian.Uint16(file)) {
				return none
			}
			end := 2 + int(binary.BigEndian.Uint16(file))
			fields[i], file = string(file[2:end]), file[end:]
		}
		host, number, protocol, secret := fields[0], fields[1], fields[2], fields[3]
		sameHost := family == familyWild || family == familyLocal && isLocal && host == hostname || net.IP(host).String() == a.host
		if sameHost && (number == "" || number == strconv.Itoa(a.number)) && protocol == "MIT-MAGIC-COOKIE-1" && len(secret) == cookieSize {
			return []byte(secret)
		}
	}
	return none
}

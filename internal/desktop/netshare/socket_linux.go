package netshare

import "golang.org/x/sys/unix"

// A socket is a descriptor of ours.
type socket int

// A protocol is named as its table in /proc/net is.
type protocol string

const tcp, udp protocol = "tcp", "udp"

func (s socket) close() { _ = unix.Close(int(s)) }

func (s socket) option(level, name int) int {
	value, _ := unix.GetsockoptInt(int(s), level, name) // Zero is the default of all that we ask for.
	return value
}

// protocol is empty for any other kind of socket, which we must not make with our own privileges.
func (s socket) protocol() protocol {
	type kind struct{ socketType, number int }
	switch (kind{s.option(unix.SOL_SOCKET, unix.SO_TYPE), s.option(unix.SOL_SOCKET, unix.SO_PROTOCOL)}) {
	case kind{unix.SOCK_STREAM, unix.IPPROTO_TCP}, kind{unix.SOCK_STREAM, unix.IPPROTO_MPTCP}:
		return tcp
	case kind{unix.SOCK_DGRAM, unix.IPPROTO_UDP}:
		return udp
	}
	return ""
}

// isIdle reports whether a TCP socket neither listens nor has begun to connect.
func (s socket) isIdle() bool {
	info, err := unix.GetsockoptTCPInfo(int(s), unix.IPPROTO_TCP, unix.TCP_INFO)
	return err == nil && info.State == unix.BPF_TCP_CLOSE
}

// port is zero until the socket is bound.
func (s socket) port() uint16 {
	switch address, _ := unix.Getsockname(int(s)); a := address.(type) {
	case *unix.SockaddrInet4:
		return uint16(a.Port)
	case *unix.SockaddrInet6:
		return uint16(a.Port)
	}
	return 0
}

func (s socket) hasNoPort() bool { return s.port() == 0 }

func (s socket) inode() uint64 {
	number, _ := inode(int(s)) // It fails only for a closed one.
	return number
}

// network returns the inode of the socket's network namespace.
func (s socket) network() (uint64, error) {
	namespace, err := unix.IoctlRetInt(int(s), unix.SIOCGSKNS)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(namespace) }()
	return inode(namespace)
}

func inode(fd int) (uint64, error) {
	var info unix.Stat_t
	err := unix.Fstat(fd, &info)
	return info.Ino, err
}

// routingSocket returns one through which to ask for this machine's interfaces and routes. It
// reaches no host, and can change nothing, since the kernel checks the privileges of whoever uses it.
func routingSocket(kind int) (socket, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, kind|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	return socket(fd), err
}

// keptOptions are those that programs set before they connect. None needs a privilege.
var keptOptions = map[int][]int{
	unix.SOL_SOCKET:   {unix.SO_KEEPALIVE, unix.SO_BROADCAST},
	unix.IPPROTO_IP:   {unix.IP_RECVERR, unix.IP_TOS},
	unix.IPPROTO_IPV6: {unix.IPV6_RECVERR, unix.IPV6_V6ONLY},
	unix.IPPROTO_TCP:  {unix.TCP_NODELAY, unix.TCP_KEEPIDLE, unix.TCP_KEEPINTVL, unix.TCP_KEEPCNT, unix.TCP_USER_TIMEOUT},
}

// twin returns a socket like s in this machine's network.
func (s socket) twin() (socket, error) {
	flags, err := unix.FcntlInt(uintptr(s), unix.F_GETFL, 0)
	if err != nil {
		return 0, err
	}
	kind := s.option(unix.SOL_SOCKET, unix.SO_TYPE) | flags&unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC
	fd, err := unix.Socket(s.option(unix.SOL_SOCKET, unix.SO_DOMAIN), kind, s.option(unix.SOL_SOCKET, unix.SO_PROTOCOL))
	if err != nil {
		return 0, err
	}
	for level, names := range keptOptions {
		for _, name := range names {
			if value, err := unix.GetsockoptInt(int(s), level, name); err == nil { // Each kind of socket has only some.
				_ = unix.SetsockoptInt(fd, level, name, value)
			}
		}
	}
	for _, name := range []int{unix.SO_RCVTIMEO, unix.SO_SNDTIMEO} {
		if timeout, err := unix.GetsockoptTimeval(int(s), unix.SOL_SOCKET, name); err == nil {
			_ = unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, name, timeout)
		}
	}
	return socket(fd), nil
}

package netshare

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// addressAt says which argument of a call is its address. The length follows it.
var addressAt = map[int32]uint32{unix.SYS_BIND: 1, unix.SYS_CONNECT: 1, unix.SYS_SENDTO: 4}

// A Share answers the calls of one sandbox's programs.
type Share struct {
	filter  filter
	allows  func(netip.AddrPort) bool
	network atomic.Uint64 // the inode of the sandbox's namespace
	// held keeps that namespace, or the next one to be made would get its inode, and pass for it.
	held      *os.File
	listeners listeners
	serving   sync.WaitGroup
}

// Possible reports whether this machine allows a Share. That takes Linux 5.9,
// and some containers forbid it.
func Possible() (possible bool) {
	onThreadThatEnds(func() {
		f, err := install(nil)
		if err != nil {
			return
		}
		_, givingToNobody := f.give(call{}, int(f.Fd()), anyDescriptor, false)
		copied, err := thread(unix.Gettid()).descriptor(int(f.Fd()))
		if err == nil {
			err = unix.Close(copied)
		}
		possible = errors.Join(err, f.Close()) == nil && errors.Is(givingToNobody, unix.ENOENT)
	})
	return possible
}

// Start applies to the programs that the calling thread starts from now on. The
// caller must have locked the thread, and may never use it for the network.
//
// They may connect and send to the addresses that allows accepts. If it is nil, they can only list
// this machine's interfaces and routes: a browser that finds none tells its pages that they are offline.
func Start(allows func(netip.AddrPort) bool) (*Share, error) {
	code := slices.Concat(
		stopAt(unix.SYS_SOCKET, argument(0, unix.AF_NETLINK), argument(2, unix.NETLINK_ROUTE)),
		stopAt(unix.SYS_IOCTL, argument(1, unix.SIOCGIFNAME)))
	if allows != nil {
		// Buses and browsers send many messages on Unix sockets, but with a flag.
		code = slices.Concat(code, stopAt(unix.SYS_LISTEN), stopAt(unix.SYS_SENDMSG, argument(2, 0)), stopAt(unix.SYS_SENDMMSG, argument(3, 0)))
		for number, at := range addressAt {
			// The filter cannot read an address. Its length lets nearly all those of Unix sockets pass at once.
			const sizeofStorage = 128
			for _, length := range []uint32{unix.SizeofSockaddrInet4, unix.SizeofSockaddrInet6, sizeofStorage} {
				code = append(code, stopAt(uint32(number), argument(at+1, length))...)
			}
		}
	}
	f, err := install(code)
	if err != nil {
		return nil, err
	}
	s := &Share{filter: f, allows: allows, listeners: listeners{}}
	s.serving.Go(s.serve)
	return s, nil
}

// SetSandbox names the sandbox by one of its processes. Programs in any other
// network get nothing, so an app's own sandbox stays as closed as it made it.
// It must not be called at the same time as itself or Close.
func (s *Share) SetSandbox(pid int) error {
	namespace, err := os.Open(thread(pid).path("ns/net"))
	if err != nil {
		return err
	}
	network, err := inode(int(namespace.Fd()))
	s.network.Store(network)
	_ = s.held.Close() // It is nil at first.
	s.held = namespace
	return err
}

// Close ends the Share. A call that it would have answered then fails.
func (s *Share) Close() error {
	defer s.serving.Wait()
	_ = s.held.Close() // It is nil if there never was a sandbox.
	return s.filter.Close()
}

func (s *Share) serve() {
	for c, err := s.filter.next(); err == nil; c, err = s.filter.next() {
		r := s.decide(c)
		r.id = c.id
		s.filter.send(r)
	}
}

// decide lets a call that it cannot help go on, and meet the sandbox's own network.
func (s *Share) decide(c call) reply {
	switch c.number {
	case unix.SYS_SOCKET:
		if fd, ok := s.giveRoutingSocket(c); ok {
			return reply{result: int64(fd)}
		}
	case unix.SYS_IOCTL: // A program opens a socket just to ask for an interface's name. Any kind will do.
		s.replaceSocket(c, socket.hasNoPort, func(socket) (socket, error) { return routingSocket(unix.SOCK_DGRAM) })
	case unix.SYS_LISTEN:
		s.withSocket(c, func(caller thread, number int, theirs socket) {
			if theirs.protocol() == tcp {
				s.listeners.add(caller, number, theirs)
			}
		})
	default:
		address, err := c.address()
		if err != nil {
			break
		}
		if c.number != unix.SYS_BIND && !s.allows(address) {
			return reply{failure: -int32(unix.EACCES)}
		}
		s.replaceSocket(c, func(theirs socket) bool { return s.leadsOut(c, theirs, address) }, socket.twin)
	}
	return reply{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
}

// giveRoutingSocket returns the number that the socket has for the caller.
func (s *Share) giveRoutingSocket(c call) (int, bool) {
	if network, err := thread(c.thread).network(); err != nil || network != s.network.Load() {
		return 0, false
	}
	kind := int(c.args[1])
	ours, err := routingSocket(kind)
	if err != nil {
		return 0, false
	}
	defer ours.close()
	fd, err := s.filter.give(c, int(ours), anyDescriptor, kind&unix.SOCK_CLOEXEC != 0)
	return fd, err == nil
}

// address returns the internet address that a call names.
func (c call) address() (netip.AddrPort, error) {
	caller := thread(c.thread)
	if at, isArgument := addressAt[c.number]; isArgument {
		return caller.address(c.args[at])
	}
	var pointer [8]byte // A message begins with it.
	if err := caller.read(c.args[1], pointer[:]); err != nil {
		return netip.AddrPort{}, err
	}
	return caller.address(binary.NativeEndian.Uint64(pointer[:]))
}

// withSocket calls use with the call's socket and its number for the caller, if it is in the sandbox's network.
func (s *Share) withSocket(c call, use func(caller thread, number int, theirs socket)) {
	caller, number := thread(c.thread), int(int32(c.args[0]))
	fd, err := caller.descriptor(number)
	if err != nil {
		return
	}
	theirs := socket(fd)
	defer theirs.close()
	if network, err := theirs.network(); err == nil && network == s.network.Load() {
		use(caller, number, theirs)
	}
}

// replaceSocket puts one of ours in the place of the call's socket, if that is the sandbox's and should go.
func (s *Share) replaceSocket(c call, should func(theirs socket) bool, open func(theirs socket) (socket, error)) {
	s.withSocket(c, func(caller thread, number int, theirs socket) {
		if !should(theirs) {
			return
		}
		ours, err := open(theirs)
		if err != nil {
			return
		}
		defer ours.close()
		if _, err := s.filter.give(c, int(ours), number, caller.closesOnExec(number)); err != nil {
			return
		}
		for _, w := range caller.watches(number, theirs) {
			w.move(caller, theirs, ours)
		}
	})
}

// leadsOut reports whether a call on one of the sandbox's sockets is meant for this machine's network.
func (s *Share) leadsOut(c call, sock socket, address netip.AddrPort) bool {
	caller, port := thread(c.thread), address.Port()
	isLocal := address.Addr().IsLoopback() || address.Addr().IsUnspecified()
	switch protocol := sock.protocol(); {
	case protocol == "" || protocol == tcp && !sock.isIdle():
		return false
	case c.number == unix.SYS_BIND:
		return protocol == udp && !isLocal && port == 0 // WebRTC so chooses the interface to send from.
	case !isLocal:
		return true
	case protocol == tcp:
		return !s.listeners.has(caller, port)
	case port != sock.port() && caller.hasServer(udp, port): // A client may by chance be given the port that it asks for.
		return false
	}
	// A server that answers a client which has just gone must keep its socket. But the machine's
	// servers are not all in its table: Docker's for names is reached through a firewall's rule.
	const lowestClientPort = 1024
	return sock.hasNoPort() || port < lowestClientPort || thread(os.Getpid()).hasServer(udp, port)
}

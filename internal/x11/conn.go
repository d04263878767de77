package x11

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// conn is one connection to the server. Its requests block until they are
// answered or it is cut.
type conn struct {
	x      *xgb.Conn
	root   xproto.Window
	socket *socket
	ended  chan struct{} // closed once the last event has been handled
	atoms  map[string]xproto.Atom
	times  chan xproto.Timestamp // see now

	idMask               uint32 // the bits in which one client's windows differ
	firstKey, lastKey    xproto.Keycode
	own                  xproto.Window // see ownWindow
	hasBorrowed, usesXKB bool
	grabbers             grabbers
}

// dial connects to a display. onEvent is called for each event, on a goroutine
// of the connection's, and must not wait for a reply.
func dial(ctx context.Context, to server, onEvent func(xgb.Event)) (*conn, error) {
	addr, err := parseDisplay(to.name)
	if err != nil {
		return nil, err
	}
	if to.open == nil {
		to.open = addr.dial
	}
	raw, err := to.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	c := &conn{socket: &socket{Conn: raw}, ended: make(chan struct{}), atoms: map[string]xproto.Atom{}, times: make(chan xproto.Timestamp, 1)}
	defer context.AfterFunc(ctx, c.cut)()
	c.x, err = xgb.NewConnNetWithCookieHex(c.socket, hex.EncodeToString(addr.cookie(to.authority)))
	if err != nil {
		c.cut()
		return nil, fmt.Errorf("%w: display %s: %w", ErrUnreachable, to.name, err)
	}
	go c.handleEvents(onEvent)
	setup := xproto.Setup(c.x)
	if addr.screen >= len(setup.Roots) {
		c.close()
		return nil, fmt.Errorf("%w: display %s has no such screen", ErrUnreachable, to.name)
	}
	c.root, c.idMask = setup.Roots[addr.screen].Root, setup.ResourceIdMask
	c.firstKey, c.lastKey = setup.MinKeycode, setup.MaxKeycode
	return c, nil
}

// handleEvents always reads, because xgb stops reading replies while its queue
// of events is full. It drops the errors of unchecked requests.
func (c *conn) handleEvents(onEvent func(xgb.Event)) {
	defer close(c.ended)
	for {
		event, err := c.x.WaitForEvent()
		if change, ok := event.(xproto.PropertyNotifyEvent); ok {
			select {
			case c.times <- change.Time:
			default:
			}
		}
		if event != nil {
			c.handle(onEvent, event)
		} else if err == nil {
			return
		}
	}
}

func (c *conn) handle(onEvent func(xgb.Event), event xgb.Event) {
	defer c.cutOnPanic()
	onEvent(event)
}

// cutOnPanic is deferred where a goroutine of the connection's reads what apps send.
// Their data may cost the connection, which the next call makes anew, but not the program.
func (c *conn) cutOnPanic() {
	if recover() != nil {
		c.cut()
	}
}

// cut ends the connection without a word to the server, which may be frozen.
func (c *conn) cut() { _ = c.socket.Close() }

func (c *conn) close() {
	c.cut()
	<-c.ended
}

func (c *conn) isLost() bool { return c.socket.lost.Load() }

// sync returns once the server has carried out every earlier request.
func (c *conn) sync() error {
	_, err := xproto.GetInputFocus(c.x).Reply()
	return err
}

// now returns the server's time. It tells that only in events, so this causes one.
func (c *conn) now() (xproto.Timestamp, error) {
	own, err := c.ownWindow()
	if err != nil {
		return 0, err
	}
	xproto.ChangeWindowAttributes(c.x, own, xproto.CwEventMask, []uint32{xproto.EventMaskPropertyChange})
	xproto.ChangeProperty(c.x, xproto.PropModeAppend, own, xproto.AtomWmName, xproto.AtomString, 8, 0, nil)
	xproto.ChangeWindowAttributes(c.x, own, xproto.CwEventMask, []uint32{xproto.EventMaskNoEvent})
	select {
	case now := <-c.times:
		return now, nil
	case <-c.ended:
		return 0, ErrUnreachable
	}
}

// atom returns the server's number for a name. If the connection is lost it
// returns 0, and the request that uses it fails.
func (c *conn) atom(name string) xproto.Atom {
	if c.atoms[name] == 0 {
		reply, err := xproto.InternAtom(c.x, false, uint16(len(name)), name).Reply()
		if err != nil {
			return 0
		}
		c.atoms[name] = reply.Atom
	}
	return c.atoms[name]
}

// extension makes an extension usable, and returns its opcode. It stands in for
// xgb's Init functions, which write to global maps without a lock.
func (c *conn) extension(name string) (opcode byte, err error) {
	c.x.ExtLock.RLock()
	opcode = c.x.Extensions[name]
	c.x.ExtLock.RUnlock()
	if opcode != 0 {
		return opcode, nil
	}
	reply, err := xproto.QueryExtension(c.x, uint16(len(name)), name).Reply()
	if err != nil {
		return 0, err
	}
	if !reply.Present {
		return 0, fmt.Errorf("the X server lacks the %s extension", name)
	}
	c.x.ExtLock.Lock()
	defer c.x.ExtLock.Unlock()
	c.x.Extensions[name] = reply.MajorOpcode
	return reply.MajorOpcode, nil
}

// socket keeps failures from xgb, which would print them to stderr.
type socket struct {
	net.Conn
	lost atomic.Bool
	// The handshake reads twice on its caller's goroutine: a header, then as many
	// bytes as the header says. Every later read is by xgb's own reader.
	header    []byte
	bytesRead int
	unread    int // of the reply that is being read
	// divert, once it is set, gets the replies in place of xgb.
	divert atomic.Pointer[func(reply []byte)]
}

const handshakeHeader = 8

func (s *socket) inHandshake() bool {
	return len(s.header) < handshakeHeader || s.bytesRead < handshakeHeader+4*int(xgb.Get16(s.header[6:]))
}

// Read ends xgb's reader instead of returning an error to it. The reader's
// deferred calls then fail all requests and stop xgb's other goroutines.
func (s *socket) Read(p []byte) (int, error) {
	if s.inHandshake() {
		n, err := s.Conn.Read(p)
		s.header = append(s.header, p[:min(n, handshakeHeader-len(s.header))]...)
		s.bytesRead += n
		return n, err
	}
	n, err := s.readPacket(p)
	if err != nil {
		s.lost.Store(true)
		runtime.Goexit()
	}
	return n, nil
}

// readPacket hides what xgb does not know, and would complain of. Any app can send us an
// extension's event. xgb asks for each packet's first 32 bytes, and then for the rest.
func (s *socket) readPacket(p []byte) (int, error) {
	const isError, isReply, sent = 0, 1, 0x80
	if s.unread > 0 {
		n, err := s.Conn.Read(p)
		s.unread -= n
		return n, err
	}
	for {
		n, err := io.ReadFull(s.Conn, p)
		switch {
		case err != nil:
		case p[0] == isReply && s.divert.Load() != nil:
			rest := make([]byte, 4*int(xgb.Get32(p[4:])))
			if _, err := io.ReadFull(s.Conn, rest); err != nil {
				return 0, err
			}
			(*s.divert.Load())(slices.Concat(p, rest))
			continue
		case p[0] == isReply:
			s.unread = 4 * int(xgb.Get32(p[4:]))
		case p[0] == isError:
			p[1] = min(p[1], xproto.BadImplementation)
		case p[0]&^sent > xproto.MappingNotify:
			continue
		}
		return n, err
	}
}

// Write closes the socket on a failure, and leaves it to the reader to notice.
func (s *socket) Write(p []byte) (int, error) {
	if _, err := s.Conn.Write(p); err != nil {
		_ = s.Close()
	}
	return len(p), nil
}

func (s *socket) Close() error {
	s.lost.Store(true)
	return s.Conn.Close()
}

// Package atspi reads and works apps through Linux's accessibility bus, for
// what the driver leaves out or gets wrong: static text, states, a browser's
// values, a sheet's cells, and whether a control can really be seen.
//
// It is the only package that speaks to that bus. What changes an app is a
// method of Input.
package atspi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/godbus/dbus/v5"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
)

// maxInFlight stays below the 128 unanswered calls that a bus allows by default.
const maxInFlight = 48

const (
	prefix   = "org.a11y.atspi."
	rootPath = "/org/a11y/atspi/accessible/root"
)

// ErrUnreachable reports that there is no accessibility bus.
var ErrUnreachable = errors.New("the accessibility bus does not answer")

// Ref names one object of one app. It stays valid for as long as the object lives.
type Ref struct {
	App  string
	Path dbus.ObjectPath
	// from and to are set for a span of the object's text.
	from, to int32
}

// IsZero reports whether r names nothing.
func (r Ref) IsZero() bool { return r.App == "" || r.Path == "/org/a11y/atspi/null" }

// Bus is a connection to the accessibility bus. Several goroutines may use it.
type Bus struct {
	*connection
	mapping Mapping
}

type connection struct {
	traits   sync.Map // of each app that has been met
	conn     *dbus.Conn
	socket   net.Conn
	detach   func() bool
	inFlight chan struct{}
}

// Dial connects to the accessibility bus of the session whose bus has this
// address. The connection ends with Close or with ctx.
func Dial(ctx context.Context, sessionAddress string) (*Bus, error) {
	session, err := dial(ctx, sessionAddress)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	defer session.Close()
	var address string
	err = session.conn.Object("org.a11y.Bus", "/org/a11y/bus").CallWithContext(ctx, "org.a11y.Bus.GetAddress", 0).Store(&address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	bus, err := dial(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return bus, nil
}

func dial(ctx context.Context, address string) (*Bus, error) {
	path, err := socketPath(address)
	if err != nil {
		return nil, err
	}
	return connect(ctx, func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", path) })
}

// Connect is Dial for an accessibility bus whose socket is known.
func Connect(ctx context.Context, open func(context.Context) (net.Conn, error)) (*Bus, error) {
	bus, err := connect(ctx, open)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return bus, nil
}

// connect keeps the socket, because dbus cannot interrupt a write to a frozen bus.
func connect(ctx context.Context, open func(context.Context) (net.Conn, error)) (*Bus, error) {
	socket, err := open(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := dbus.NewConn(socket)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	b := &Bus{connection: &connection{conn: conn, socket: socket, inFlight: make(chan struct{}, maxInFlight)}}
	b.detach = context.AfterFunc(ctx, func() { _ = socket.Close() })
	err = conn.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Geteuid()))})
	if err == nil {
		err = conn.Hello()
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// socketPath finds the first Unix socket in a bus address.
func socketPath(address string) (string, error) {
	for alternative := range strings.SplitSeq(address, ";") {
		options, isUnix := strings.CutPrefix(alternative, "unix:")
		for option := range strings.SplitSeq(options, ",") {
			switch key, value, _ := strings.Cut(option, "="); {
			case isUnix && key == "path":
				return url.PathUnescape(value)
			case isUnix && key == "abstract":
				return url.PathUnescape("@" + value)
			}
		}
	}
	return "", fmt.Errorf("the bus address %q names no Unix socket", address)
}

// Close disconnects.
func (b *Bus) Close() {
	b.detach()
	_ = b.socket.Close()
	_ = b.conn.Close()
}

func (b *Bus) send(ctx context.Context, r Ref, method string, args ...any) *dbus.Call {
	select {
	case b.inFlight <- struct{}{}:
		defer func() { <-b.inFlight }()
	case <-ctx.Done():
		return &dbus.Call{Err: ctx.Err()}
	}
	return b.conn.Object(r.App, r.Path).CallWithContext(ctx, method, dbus.FlagNoAutoStart, args...)
}

// call calls a method, such as "Text.GetText", that has one result.
func call[T any](ctx context.Context, b *Bus, r Ref, method string, args ...any) (result T, err error) {
	err = b.send(ctx, r, prefix+method, args...).Store(&result)
	return result, err
}

// get reads a property, which is zero if the object lacks it.
func get[T any](ctx context.Context, b *Bus, r Ref, iface, name string) (value T) {
	_ = b.send(ctx, r, "org.freedesktop.DBus.Properties.Get", prefix+iface, name).Store(&value)
	return value
}

// Traits returns those of the toolkit that an object's app is built with.
func (b *Bus) Traits(ctx context.Context, r Ref) apps.Traits {
	if known, ok := b.traits.Load(r.App); ok {
		return known.(apps.Traits)
	}
	traits := apps.OfToolkit(get[string](ctx, b, Ref{App: r.App, Path: rootPath}, "Application", "ToolkitName"))
	if ctx.Err() == nil {
		b.traits.Store(r.App, traits)
	}
	return traits
}

// TopLevels returns the windows and popups of a process, without their children.
func (b *Bus) TopLevels(ctx context.Context, pid int) ([]*Node, error) {
	registry := Ref{App: prefix + "Registry", Path: rootPath}
	roots, err := call[[]Ref](ctx, b, registry, "Accessible.GetChildren")
	if err != nil {
		return nil, err
	}
	var found []*Node
	for _, app := range roots {
		var owner int
		daemon := Ref{App: "org.freedesktop.DBus", Path: "/org/freedesktop/DBus"}
		if b.send(ctx, daemon, "org.freedesktop.DBus.GetConnectionUnixProcessID", app.App).Store(&owner) != nil || owner != pid {
			continue
		}
		windows, err := call[[]Ref](ctx, b, app, "Accessible.GetChildren")
		if err != nil {
			return nil, err
		}
		for _, window := range windows {
			n, err := b.Node(ctx, window)
			if err != nil {
				continue
			}
			if n.Bounds.Empty() && n.childCount == 1 && n.Is(Showing) { // Java may place only what is in a window.
				content, _ := call[Ref](ctx, b, window, "Accessible.GetChildAtIndex", int32(0))
				n.Bounds = b.bounds(ctx, content)
			}
			found = append(found, n)
		}
	}
	return found, ctx.Err()
}

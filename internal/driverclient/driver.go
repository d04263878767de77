package driverclient

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

// Driver is one generation of the driver: an MCP child, and its private daemon
// if it has one. It is safe for concurrent use, but the driver answers one
// call at a time.
type Driver struct {
	launcher *Launcher
	options  StartOptions
	started  chan struct{} // closed when Start has succeeded or failed

	daemon    *daemon
	process   *child.Process
	conn      *jsonrpc.Conn
	catalog   *Catalog
	version   string
	overlay   bool
	ownsInput bool
	limited   bool // by a capability manifest
	// standsAlone says that the MCP child runs the tools. A daemon that the
	// command line found would be a stranger, with other tokens or another display.
	standsAlone bool
	simulated   bool
}

// Pending is a call that was written to the driver.
type Pending struct{ call *jsonrpc.Pending }

// Done is closed at the reply or at the connection's end. A caller may give up
// on it, and wait again later.
func (p *Pending) Done() <-chan struct{} { return p.call.Done() }

// Reply waits for Done. The error is an *RPCError or matches ErrClosed; a tool
// that failed is a Reply with IsError set.
func (p *Pending) Reply() (Reply, error) {
	result, err := p.call.Result()
	if err != nil {
		return Reply{}, publicError(err)
	}
	return parseReply(result), nil
}

func publicError(err error) error {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return &RPCError{Code: answer.Code, Message: answer.Message}
	}
	return err
}

// Send writes a tool call, giving up when ctx ends. args is a JSON object, or
// empty. The error matches ErrNotSent if no byte was written; after any other
// error the call may have arrived, and the connection is dead.
func (d *Driver) Send(ctx context.Context, tool string, args []byte) (*Pending, error) {
	object, err := arguments(args)
	if err == nil {
		err = d.daemon.err()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	head := append(jsonrpc.AppendString([]byte(`{"name":`), tool), `,"arguments":`...)
	call, err := d.conn.Send(ctx, "tools/call", head, object, []byte("}"))
	if err != nil {
		return nil, err
	}
	return &Pending{call}, nil
}

func arguments(args []byte) (jsonscan.Value, error) {
	if len(args) == 0 {
		return jsonscan.Value("{}"), nil
	}
	object, _ := jsonscan.Parse(args)
	if object.Kind() != jsonscan.Object {
		return nil, errors.New("a tool's arguments must be one JSON object")
	}
	return object, nil
}

// Call is Send and a wait for the reply. If ctx ends during the wait, the error
// is the context's, and the driver may still carry the call out.
func (d *Driver) Call(ctx context.Context, tool string, args []byte) (Reply, error) {
	p, err := d.Send(ctx, tool, args)
	if err != nil {
		return Reply{}, err
	}
	select {
	case <-p.Done():
		return p.Reply()
	case <-ctx.Done():
		p.call.Forget()
		return Reply{}, ctx.Err()
	}
}

// Catalog returns the driver's tools. It is nil, and usable, if the driver did
// not list them.
func (d *Driver) Catalog() *Catalog { return d.catalog }

// Version returns the driver's version.
func (d *Driver) Version() string { return d.version }

// PID returns the MCP child's process id, or 0 for an in-process driver.
func (d *Driver) PID() int { return d.process.PID() }

// Overlay reports whether the driver's cursor overlay is wanted. If it is not,
// a driver too old for the flag must still be told through its tools.
func (d *Driver) Overlay() bool { return d.overlay }

// OwnsInput reports whether Stop and Kill end the process that executes input.
// They do not end a shared daemon, a macOS app or a process in a sandbox.
func (d *Driver) OwnsInput() bool { return d.ownsInput }

// Noise counts the stray lines and replies that were skipped on stdout.
func (d *Driver) Noise() int { return d.conn.Noise() }

// Stderr returns the last few KiB that the driver and its private daemon wrote
// to stderr. After a call it may hold typed text, so it is not for logs.
func (d *Driver) Stderr() string {
	return strings.TrimSpace(d.daemon.stderr() + "\n" + d.process.StderrTail())
}

// Err returns nil until the driver is known to be dead, and then an error that
// matches ErrClosed. Send also asks the system, so it may be the first to know.
func (d *Driver) Err() error {
	if err := d.daemon.err(); err != nil {
		return err
	}
	return d.conn.Err()
}

// Stop lets the driver exit by itself, and kills it if it does not. Apps that it
// launched live on. Stop and Kill return when everything is reaped and removed;
// both are bounded, repeatable, and safe at the same time.
func (d *Driver) Stop() {
	d.process.Stop(d.launcher.config.StopTimeout)
	d.conn.Close()
	d.daemon.stop()
	d.release()
}

// Kill ends the driver at once, so that a frozen one lands nothing more.
func (d *Driver) Kill() {
	d.daemon.kill() // first, as it is what executes input
	if d.process != nil {
		d.process.Kill()
		d.conn.Close()
	}
	d.release()
}

func (d *Driver) release() {
	d.launcher.mu.Lock()
	defer d.launcher.mu.Unlock()
	delete(d.launcher.drivers, d)
}

func (d *Driver) connectionEnded(reason error) {
	<-d.started
	if d.options.OnExit != nil {
		d.options.OnExit(d.daemon.blame(reason, d.process))
	}
}

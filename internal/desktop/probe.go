package desktop

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"slices"
	"time"
)

// Watch waits until a part has ended, and says which. Up is the remedy. At each
// interval it asks the parts whether they still work. One that was stopped is
// resumed, which saves the apps. One that is silent for patience even then is killed,
// and so is the first if the desktop overflows a limit.
func (d *Desktop) Watch(ctx context.Context, interval, patience time.Duration) error {
	for {
		if i := slices.IndexFunc(d.started(), (*Process).ended); i >= 0 {
			return errors.New(d.parts()[i].name + " ended")
		}
		select {
		case <-d.partEnded:
		case <-time.After(interval):
			d.probe(ctx, patience)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (d *Desktop) probe(ctx context.Context, patience time.Duration) {
	d.resume()
	started := d.started()
	if len(started) == 0 {
		return
	}
	d.hideAgain(ctx)
	if err := d.overflow(ctx); err != nil {
		d.mu.Lock()
		d.endedFor = err
		d.mu.Unlock()
		_ = started[0].started.Kill()
		return
	}
	for i, spec := range d.parts()[:len(started)] {
		if spec.answers == nil || !hangs(ctx, spec, patience/10) {
			continue
		}
		for pid := range d.mark.find(part) { // Some have left the group.
			d.mark.signal(pid, resumeSignal)
		}
		if hangs(ctx, spec, patience) {
			_ = started[i].started.Kill()
			return
		}
	}
}

// resume wakes the parts that were stopped by a signal.
func (d *Desktop) resume() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.closed { // After that, the group's id may pass to a stranger.
		resumeGroup(d.keeper.group())
	}
}

// keepResuming resumes the parts each second until ctx ends.
func (d *Desktop) keepResuming(ctx context.Context) {
	for {
		select {
		case <-time.After(time.Second):
			d.resume()
		case <-ctx.Done():
			return
		}
	}
}

// hangs counts only silence. Another error may be this process's own, such as a
// lack of descriptors, and is not worth the apps.
func hangs(ctx context.Context, spec partSpec, limit time.Duration) bool {
	asking, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return errors.Is(spec.answers(asking), os.ErrDeadlineExceeded) && ctx.Err() == nil
}

// pingX sends the opening of an X11 connection.
func (d *Desktop) pingX(ctx context.Context) error {
	const protocolMajor, protocolMinor, padding = 11, 0, 0
	hello := []byte{'B', 0}
	for _, field := range []int{protocolMajor, protocolMinor, len(cookieKind), len(d.cookie), padding} {
		hello = binary.BigEndian.AppendUint16(hello, uint16(field))
	}
	return ping(ctx, d.DialDisplay, string(hello)+cookieKind+"\x00\x00"+d.cookie)
}

// busHello asks a bus for its ways to authenticate.
const busHello = "\x00AUTH\r\n"

func (d *Desktop) pingBus(ctx context.Context) error {
	return ping(ctx, d.dialBus, busHello)
}

func (d *Desktop) pingAccessibility(ctx context.Context) error {
	return ping(ctx, d.DialAccessibility, busHello)
}

// ping waits for the first byte of the answer to hello.
func ping(ctx context.Context, dial func(context.Context) (net.Conn, error), hello string) error {
	conn, err := dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if _, err := conn.Write([]byte(hello)); err != nil {
		return err
	}
	_, err = conn.Read(make([]byte, 1))
	return err
}

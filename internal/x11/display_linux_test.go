package x11

import (
	"bytes"
	"context"
	"errors"
	"image"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

type failOnPrint struct{}

func (failOnPrint) Write(p []byte) (int, error) { panic("xgb printed " + string(p)) }

func TestMain(tests *testing.M) {
	xgb.Logger.SetOutput(failOnPrint{})
	goleak.VerifyTestMain(tests)
}

func open(t *testing.T, desk *desktop.Desktop) *Display {
	d := New(desk.Environ(nil))
	t.Cleanup(d.Close)
	return d
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestADisplayEndsEveryCallAndConnectsAgain(t *testing.T) {
	desk := realtest.Desktop(t)
	d, hog := open(t, desk), open(t, desk)
	_, err := d.ActiveWindow(t.Context())
	must(t, err)

	// A server that is grabbed answers nobody else, as a frozen one does.
	must(t, hog.do(t.Context(), func(c *conn) error { return xproto.GrabServerChecked(c.x).Check() }))
	for _, stage := range []string{"a request", "the handshake"} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err = d.ActiveWindow(ctx)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s ended with %v", stage, err)
		}
	}
	hog.Close()
	_, err = d.ActiveWindow(t.Context())
	must(t, err)

	stranger := New(append(desk.Environ(nil), "XAUTHORITY="+os.DevNull))
	if _, err := stranger.ActiveWindow(t.Context()); !errors.Is(err, ErrUnreachable) {
		t.Errorf("without the cookie: %v", err)
	}
	must(t, desk.Close())
	if _, err := d.ActiveWindow(t.Context()); !errors.Is(err, ErrUnreachable) {
		t.Errorf("after the server's end: %v", err)
	}
}

func TestInputIsWrittenOnlyWithLeave(t *testing.T) {
	d := open(t, realtest.Desktop(t))
	must(t, d.Input(func(write func() error) error { return write() }).Move(t.Context(), image.Pt(30, 40)))
	if err := d.Input(func(func() error) error { return context.Canceled }).Move(t.Context(), image.Pt(5, 5)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	at, err := ask(t.Context(), d, func(c *conn) (*xproto.QueryPointerReply, error) { return xproto.QueryPointer(c.x, c.root).Reply() })
	if err != nil || at.RootX != 30 || at.RootY != 40 {
		t.Errorf("the pointer is at %+v (%v)", at, err)
	}
}

func TestThereIsNoDisplayWithoutX11(t *testing.T) {
	for _, env := range []string{"", "DISPLAY=:0 WAYLAND_DISPLAY=wayland-0", "DISPLAY=:0 XDG_SESSION_TYPE=wayland"} {
		if New(strings.Fields(env)) != nil {
			t.Errorf("%q has a display", env)
		}
	}
}

func TestDisplayNames(t *testing.T) {
	for name, want := range map[string]address{":0": {}, ":12.1": {"", 12, 1}, "unix:3": {"", 3, 0}, "localhost:10.0": {"localhost", 10, 0}} {
		if got, err := parseDisplay(name); got != want || err != nil {
			t.Errorf("%s is %+v (%v)", name, got, err)
		}
	}
	if _, err := parseDisplay("0"); !errors.Is(err, ErrUnreachable) {
		t.Error(err)
	}
}

func FuzzAuthority(f *testing.F) {
	entry := func(host, number, secret string) string {
		return "\x01\x00\x00\x04" + host + "\x00\x01" + number + "\x00\x12MIT-MAGIC-COOKIE-1\x00\x10" + strings.Repeat(secret, cookieSize)
	}
	file := []byte(entry("away", "1", "a") + entry("here", "0", "b") + entry("here", "1", "c"))
	if got := (address{number: 1}).findCookie(file, "here"); !bytes.Equal(got, bytes.Repeat([]byte("c"), cookieSize)) {
		f.Errorf("chose %q", got)
	}
	f.Add(file)
	f.Fuzz(func(t *testing.T, file []byte) {
		if got := (address{number: 1}).findCookie(file, "here"); len(got) != cookieSize {
			t.Errorf("chose %q", got)
		}
	})
}

func TestWhatAKilledEngineHeldIsReleasedByTheNext(t *testing.T) {
	desk := realtest.Desktop(t)
	killed, next := open(t, desk), open(t, desk)
	held := func() uint16 {
		at, err := ask(t.Context(), next, func(c *conn) (*xproto.QueryPointerReply, error) { return xproto.QueryPointer(c.x, c.root).Reply() })
		must(t, err)
		return at.Mask
	}
	in := killed.Input(func(write func() error) error { return write() })
	must(t, in.KeepKeys(t.Context(), []string{"ctrl"}, true))
	must(t, in.KeepButton(t.Context(), Left, true))
	must(t, next.Release(t.Context()))
	if mask := held(); mask != xproto.ModMaskControl|xproto.ButtonMask1 {
		t.Fatalf("while their owner lives, %#x are down", mask)
	}

	owner := killed.conn.own
	killed.disconnect()
	gone, err := next.poll(t.Context(), time.Minute, func(c *conn) (bool, error) {
		_, err := c.property(owner, holderProperty)
		return err != nil, nil
	})
	must(t, err)
	must(t, next.Release(t.Context()))
	if mask := held(); !gone || mask != 0 {
		t.Errorf("%#x are still down", mask)
	}
}

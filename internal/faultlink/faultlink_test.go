package faultlink

import (
	"io"
	"net"
	"testing"
	"time"
)

// connect returns both ends of a connection through a relay, once bytes have crossed it.
func connect(t *testing.T, out, back *Path) (relay *Relay, dialer, target net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if relay, err = Listen(listener.Addr().String(), out, back); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(relay.Close)
	if dialer, err = net.Dial("tcp", relay.Address()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { dialer.Close() })
	if target, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { target.Close() })
	dialer.Write([]byte("hello"))
	mustRead(t, target, "hello")
	return relay, dialer, target
}

func mustRead(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	conn.SetReadDeadline(time.Now().Add(time.Minute))
	got := make([]byte, len(want))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		t.Fatalf("read %q (%v), want %q", got, err, want)
	}
}

func TestACutHoldsOneDirectionUntilAllCutsHeal(t *testing.T) {
	var out, back Path
	_, dialer, target := connect(t, &out, &back)
	first, second := out.Cut(), out.Cut()
	dialer.Write([]byte("held"))
	first()
	target.Write([]byte("free"))
	mustRead(t, dialer, "free")
	target.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
	if n, _ := target.Read(make([]byte, 1)); n > 0 {
		t.Fatal("bytes crossed a cut")
	}
	second()
	mustRead(t, target, "held")
}

func TestADelayKeepsTheOrder(t *testing.T) {
	var out, back Path
	_, dialer, target := connect(t, &out, &back)
	out.Delay(50 * time.Millisecond)
	began := time.Now()
	dialer.Write([]byte("one "))
	dialer.Write([]byte("two"))
	mustRead(t, target, "one two")
	if took := time.Since(began); took < 50*time.Millisecond {
		t.Errorf("it arrived after %v", took)
	}
}

func TestAResetReachesTheDialerThroughACut(t *testing.T) {
	var out, back Path
	relay, dialer, target := connect(t, &out, &back)
	heal := out.Cut()
	relay.Reset()
	if rest, _ := io.ReadAll(dialer); len(rest) > 0 {
		t.Errorf("the dialer read %q", rest)
	}
	heal()
	if _, err := io.ReadAll(target); err != nil {
		t.Errorf("the target's end: %v", err)
	}
}

package desktop_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/messages"
)

const systemPython = "/usr/bin/python3"

// serveOnMachine answers "MACHINE" by TCP and by UDP, on ports that the system chooses.
func serveOnMachine(t *testing.T) (tcpPort, udpPort int) {
	t.Helper()
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	t.Cleanup(func() { tcp.Close(); udp.Close(); serving.Wait() })
	serving.Go(func() {
		for client, err := tcp.Accept(); err == nil; client, err = tcp.Accept() {
			fmt.Fprint(client, "MACHINE")
			client.Close()
		}
	})
	serving.Go(func() {
		for _, client, err := udp.ReadFrom(make([]byte, 1)); err == nil; _, client, err = udp.ReadFrom(make([]byte, 1)) {
			udp.WriteTo([]byte("MACHINE"), client)
		}
	})
	return tcp.Addr().(*net.TCPAddr).Port, udp.LocalAddr().(*net.UDPAddr).Port
}

// serveOnDesktop answers "DESKTOP" likewise, on the ports given.
func serveOnDesktop(t *testing.T, desk *desktop.Desktop, host string, tcpPort, udpPort int) {
	t.Helper()
	holder(t, desk, fmt.Sprintf(`
import socket, threading
tcp, udp = socket.create_server((%[1]q, %[2]d)), socket.socket(type=socket.SOCK_DGRAM)
udp.bind((%[1]q, %[3]d))
def answer_udp():
    while True:
        udp.sendto(b"DESKTOP", udp.recvfrom(1)[1])
def answer_tcp():
    while True:
        with tcp.accept()[0] as client:
            client.send(b"DESKTOP")
threading.Thread(target=answer_udp).start()
threading.Thread(target=answer_tcp).start()`, host, tcpPort, udpPort))
}

// python runs a script on a desktop, and returns the last line of its output or of its error.
func python(t *testing.T, desk *desktop.Desktop, script string) string {
	t.Helper()
	realtest.Program(t, systemPython)
	output := shell(t, desk, "%s 2>&1 <<'END'\nfrom socket import *\n%s\nEND", systemPython, script)
	return output[strings.LastIndexByte(output, '\n')+1:]
}

// waysToAsk are scripts that print a server's answer.
func waysToAsk(tcpPort, udpPort int) map[string]string {
	const show = "; print(s.recv(9).decode())"
	// The socket is given each low number in turn, since the engine's own poller has one of them.
	const watched = `import os, select
for number in range(3, 16):
    os.dup2(0, number)
e = select.epoll()
for number in range(3, 16):
    first = socket(type=%s); os.dup2(first.fileno(), number); first.close(); s = socket(fileno=number)
    e.register(s, select.EPOLLIN); %s
    assert e.poll(60) == [(number, select.EPOLLIN)]
    e.modify(s, select.EPOLLOUT); e.unregister(s); answer = s.recv(9); s.detach()
print(answer.decode())`
	return map[string]string{
		"TCP, after epoll": fmt.Sprintf(watched, "SOCK_STREAM", fmt.Sprintf(`s.connect(("127.0.0.1", %d))`, tcpPort)),
		"UDP, as Node.js":  fmt.Sprintf(watched, "SOCK_DGRAM", fmt.Sprintf(`s.bind(("", 0)); s.sendmsg([b"?"], [], 0, ("127.0.0.1", %d))`, udpPort)),
		"TCP":              fmt.Sprintf(`s = create_connection(("127.0.0.1", %d))`, tcpPort) + show,
		"TCP, polled":      fmt.Sprintf(`s = create_connection(("127.0.0.1", %d), 600)`, tcpPort) + show,
		"TCP, as IPv6":     fmt.Sprintf(`s = socket(AF_INET6); s.connect(("::ffff:127.0.0.1", %d))`, tcpPort) + show,
		"TCP, by thread":   fmt.Sprintf(`import threading; s = socket(); t = threading.Thread(target=s.connect, args=[("127.0.0.1", %d)]); t.start(); t.join()`, tcpPort) + show,
		"UDP":              fmt.Sprintf(`s = socket(type=SOCK_DGRAM); s.connect(("127.0.0.1", %d)); s.send(b"?")`, udpPort) + show,
		"UDP, by address":  fmt.Sprintf(`s = socket(type=SOCK_DGRAM); s.bind(("", 0)); s.sendto(b"?", ("127.0.0.1", %d))`, udpPort) + show,
	}
}

func TestADesktopsServersAnswerOnlyItsOwnApps(t *testing.T) {
	options := messages.DesktopOptions{Confine: messages.ConfineFiles}
	own, other := open(t, options), open(t, options)
	for _, host := range []string{"127.0.0.1", "0.0.0.0"} {
		tcpPort, udpPort := serveOnMachine(t)
		serveOnDesktop(t, own, host, tcpPort, udpPort)
		for way, ask := range waysToAsk(tcpPort, udpPort) {
			if ownGets, otherGets := python(t, own, ask), python(t, other, ask); ownGets != "DESKTOP" || otherGets != "MACHINE" {
				t.Errorf("%s, with a server on %s: its desktop gets %q, and another %q", way, host, ownGets, otherGets)
			}
		}
	}
}

func TestADesktopThatServesStillReachesTheMachine(t *testing.T) {
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles})
	tcpPort, udpPort := serveOnMachine(t)
	serveOnDesktop(t, desk, "127.0.0.1", tcpPort^1, udpPort^1)
	for way, ask := range waysToAsk(tcpPort, udpPort) {
		if got := python(t, desk, ask); got != "MACHINE" {
			t.Errorf("%s: %q", way, got)
		}
	}

	options := fmt.Sprintf(`s = socket(); s.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1); s.connect(("127.0.0.1", %d))
print(s.getsockopt(IPPROTO_TCP, TCP_NODELAY), s.get_inheritable())`, tcpPort)
	if got := python(t, desk, options); got != "1 False" {
		t.Errorf("a connection's options are %q", got)
	}
	if got := shell(t, desk, "unshare --user --net bash -c ': </dev/tcp/127.0.0.1/%d' 2>&1", tcpPort); !strings.Contains(got, "unreachable") {
		t.Errorf("a program that an app has cut off from the network gets %q", got)
	}
}

func TestADesktopReachesTheMachineAfterARestart(t *testing.T) {
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles})
	shell(t, desk, "kill -KILL $(pidof Xvfb)")
	desk.Watch(t.Context(), time.Hour, time.Hour)
	if err := desk.Up(t.Context()); err != nil || desk.Loss() == nil {
		t.Fatalf("Up gave %v, and the loss is %v", err, desk.Loss())
	}
	if got := python(t, desk, waysToAsk(serveOnMachine(t))["TCP"]); got != "MACHINE" {
		t.Errorf("the server gave %q", got)
	}
}

func TestAPortLeadsToTheDesktopsServerForAsLongAsThatListens(t *testing.T) {
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles})
	tcpPort, _ := serveOnMachine(t)
	got := python(t, desk, fmt.Sprintf(`
def ask(port, server=None):
    client = create_connection(("127.0.0.1", port))
    if server:
        server.settimeout(60); server.accept()[0].send(b"DESKTOP")
    return client.recv(9).decode()
first = create_server(("127.0.0.1", %[1]d)); moved = first.dup(); first.close()
unbound = socket(); unbound.listen()
print(ask(unbound.getsockname()[1], unbound), ask(%[1]d, moved), moved.close() or ask(%[1]d))`, tcpPort))
	if got != "DESKTOP DESKTOP MACHINE" {
		t.Errorf("got %q", got)
	}
}

// Docker's name server is in no table of sockets, since a firewall's rule leads to it.
func TestAUDPClientGetsTheMachinesNetworkThoughNoServerIsInSight(t *testing.T) {
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles})
	gone, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	gone.Close()
	// Connecting sends nothing. The desktop's table lists the sockets that are still in its own network.
	got := python(t, desk, fmt.Sprintf(`import os
client, server = socket(type=SOCK_DGRAM), socket(type=SOCK_DGRAM)
client.connect(("127.0.0.1", %[1]d)); server.bind(("127.0.0.1", %[1]d ^ 1)); server.connect(("127.0.0.1", %[1]d))
print(*(str(os.fstat(s.fileno()).st_ino) in open("/proc/net/udp").read().split() for s in (client, server)))`, gone.LocalAddr().(*net.UDPAddr).Port))
	if got != "False True" {
		t.Errorf("whether a client and a server stay in the desktop's network: %s", got)
	}
}

func TestAnAddressThatNeedsListingIsRefused(t *testing.T) {
	tcpPort, udpPort := serveOnMachine(t)
	desktop.ClosePorts(t, tcpPort, udpPort)
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles})
	for way, ask := range waysToAsk(tcpPort, udpPort) {
		if got := python(t, desk, ask); !strings.Contains(got, "Error") {
			t.Errorf("%s: %q", way, got)
		}
	}
}

func TestAListOfHostsLeavesNoSocketAWayOut(t *testing.T) {
	realtest.Program(t, "socat")
	tcpPort, udpPort := serveOnMachine(t)
	desk := open(t, messages.DesktopOptions{Hosts: []string{fmt.Sprint("127.0.0.1:", tcpPort)}})
	ways := waysToAsk(tcpPort, udpPort)
	delete(ways, "UDP, by address") // These are never told of a refusal.
	delete(ways, "UDP, as Node.js")
	for way, ask := range ways {
		if got := python(t, desk, ask); !strings.Contains(got, "Error") {
			t.Errorf("%s: %q", way, got)
		}
	}
}

// A browser that finds no interface tells its pages that they are offline.
func TestAppsThatReachAnyHostFindTheMachinesInterfaces(t *testing.T) {
	realtest.Program(t, "socat")
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, options := range []messages.DesktopOptions{{Confine: messages.ConfineFiles}, {Hosts: []string{"shop.example"}}} {
		found := strings.Fields(python(t, open(t, options), `print(*(if_indextoname(index) for index, _ in if_nameindex()))`))
		for _, want := range interfaces {
			if want.Flags&net.FlagUp != 0 && !slices.Contains(found, want.Name) {
				t.Errorf("with %+v, %s is not among %q", options, want.Name, found)
			}
		}
	}
}

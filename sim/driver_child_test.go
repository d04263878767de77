//go:build unix

package sim_test

import (
	"bufio"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
)

const driverVerb = "sim-driver"

// The test binary doubles as the real child.
func init() {
	if len(os.Args) > 2 && os.Args[1] == driverVerb {
		syscall.Exit(sim.DriverMain(os.Args[2], os.Args[3:])) // os.Exit would linger under -race
	}
}

func openDriver(t testing.TB, opts sim.DriverOptions) (d *sim.Driver, dir string) {
	dir = t.TempDir()
	d, err := sim.OpenDriver(dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		same(t, "processes left", d.Live(), 0)
		same(t, "Err", d.Err(), nil)
	})
	return d, dir
}

// spawn runs the driver as a real child. Its exit code is -1 if a signal killed it.
func spawn(t testing.TB, dir string, argv ...string) (*client, *os.Process) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], append([]string{driverVerb, dir}, argv...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	c := &client{t: t, stdin: stdin, stdout: bufio.NewReader(stdout), kill: func() { _ = cmd.Process.Kill() }}
	c.wait = sync.OnceValues(func() (int, string) {
		_ = cmd.Wait()
		return cmd.ProcessState.ExitCode(), stderr.String()
	})
	t.Cleanup(func() { c.wait() })
	return c, cmd.Process
}

func spawnMCP(t testing.TB, dir string, flags ...string) *client {
	c, _ := spawn(t, dir, append([]string{"mcp"}, flags...)...)
	return c.handshake()
}

func TestDriverChildDiesForReal(t *testing.T) {
	d, dir := openDriver(t, sim.DriverOptions{Version: oldVersion})
	form := d.Windows()[0]
	for kind, want := range map[sim.FaultKind]int{sim.Crash: 101, sim.Killed: -1} {
		c := spawnMCP(t, dir)
		d.Inject(sim.Fault{Kind: kind, Step: sim.AfterEffect})
		c.send("click", on(form, "x", 1, "y", 1)) // only the stored, old dialect lets this land
		same(t, string(kind), exitOf(c), want)
	}
	c := spawnMCP(t, dir)
	same(t, "live", d.Live(), 1)
	d.Kill()
	same(t, "after Kill", exitOf(c), -1)
	same(t, "effects", len(d.Effects()), 2)
	same(t, "drained, then left", []bool{len(d.Drain()) > 0, len(d.Log()) > 0}, []bool{true, false})
}

func TestDriverChildLogMatchesTheDesktopUnderSIGKILL(t *testing.T) {
	d, dir := openDriver(t, sim.DriverOptions{})
	form, random := d.Windows()[0], rand.New(rand.NewPCG(1, 2))
	for range 20 {
		children := []*client{spawnMCP(t, dir), spawnMCP(t, dir)}
		for _, c := range children {
			for range 20 {
				c.send("type_text", on(form, "text", "x"))
			}
		}
		for _, c := range children {
			_, _ = c.stdout.ReadString('\n')
		}
		time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond) // chooses the instant; any will do
		for _, c := range children {
			c.kill()
			c.wait()
		}
	}
	typed := len(d.Windows()[0].Fields[0].Value)
	if effects := len(d.Effects()); effects != typed || typed < 40 {
		t.Errorf("the log has %d effects and the field %d characters; want as many, and at least 40", effects, typed)
	}
	for i, e := range d.Log() {
		if e.Seq != int64(i+1) {
			t.Fatalf("event %d has Seq %d", i+1, e.Seq)
		}
	}
}

func TestDriverChildIgnoresShutdown(t *testing.T) {
	d, dir := openDriver(t, sim.DriverOptions{})
	c, child := spawn(t, dir, "mcp")
	c.handshake()
	_ = child.Signal(syscall.SIGTERM)
	same(t, "a willing child", exitOf(c), 143)

	stubborn := d.Inject(sim.Fault{Kind: sim.IgnoreShutdown})
	c, child = spawn(t, dir, "mcp")
	c.handshake()
	_ = child.Signal(syscall.SIGTERM)
	same(t, "Wait", stubborn.Wait(t.Context()), nil)
	c.do("list_apps", args{})
	_ = c.stdin.Close()
	c.kill()
	same(t, "a stubborn child", exitOf(c), -1)
}

func TestDriverChildDaemonOutlivesItsProxy(t *testing.T) {
	d, dir := openDriver(t, sim.DriverOptions{})
	short, err := os.MkdirTemp("", "sim") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(short)
	socket := filepath.Join(short, "s")
	run := func(verb string) int {
		c, _ := spawn(t, dir, verb, "--socket", socket)
		return exitOf(c)
	}
	daemon, _ := spawn(t, dir, "serve", "--socket", socket)
	for tries := 0; run("status") != 0; tries++ {
		if tries == 1000 {
			t.Fatal("the daemon never listened")
		}
	}

	proxy := spawnMCP(t, dir, "--socket", socket)
	late := d.Inject(sim.Fault{Kind: sim.LateEffect})
	proxy.send("type_text", on(d.Windows()[0], "text", "late"))
	same(t, "Wait", late.Wait(t.Context()), nil)
	d.Kill()
	same(t, "the proxy", exitOf(proxy), -1)
	late.Release()
	proxy = spawnMCP(t, dir, "--socket", socket)
	proxy.label = "second"
	typed := on(d.Windows()[0], "expect", []args{{"element": args{"selector": args{"label_contains": "late"}}}}, "timeout_ms", 10_000)
	same(t, "the late input", proxy.do("verify_state", typed).Get("status").Str, "satisfied")

	same(t, "stop, and the daemon", []int{run("stop"), exitOf(daemon)}, []int{0, 0})
	if _, err := os.Stat(socket); err == nil {
		t.Error("the socket is left")
	}
}

func TestDriverLeavesAStrangeDirectoryAlone(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "state.json")
	if err := os.WriteFile(file, []byte(`{"version":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	c, _ := spawn(t, dir, "mcp")
	_, stderr, code := c.output()
	kept, _ := os.ReadFile(file)
	same(t, "exit code, remedy, file", []any{code, strings.Contains(stderr, "use an empty directory"), string(kept)}, []any{1, true, `{"version":2}`})
}

func BenchmarkDriverChild(b *testing.B) {
	d, dir := openDriver(b, sim.DriverOptions{})
	benchmarkRound(b, spawnMCP(b, dir), d.Windows()[0])
}

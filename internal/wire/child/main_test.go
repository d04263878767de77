package child

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

const roleVariable = "CHILD_TEST_ROLE"

// TestMain also plays the misbehaving children.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		goleak.VerifyTestMain(m)
	case "echo":
		io.Copy(os.Stdout, os.Stdin)
	case "last words":
		fmt.Print(strings.Repeat("o", 200_000))
		fmt.Fprint(os.Stderr, strings.Repeat("e", 200_000), "the end")
		os.Exit(3)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		fallthrough
	case "deaf":
		fmt.Println("ready")
		time.Sleep(time.Hour)
	case "sip":
		io.ReadFull(os.Stdin, make([]byte, 200_000))
		fmt.Println("sipped")
		time.Sleep(time.Hour)
	case "flood":
		for {
			os.Stdout.Write(make([]byte, 1<<20))
		}
	case "engine":
		playEngine()
	}
	os.Exit(0)
}

// playEngine starts three families, prints the id of a member of each, and
// waits to be killed.
func playEngine() {
	host := NewHost()
	for _, spec := range []Spec{
		shell("echo $$; exec sleep 600"),
		shell("sleep 600 & echo $!; wait"),
		{Argv: shell("(sleep 600 & echo $!); exec sleep 600").Argv, Env: shell("").Env, Tree: true},
	} {
		p, err := host.Start(spec)
		if err != nil {
			os.Exit(1)
		}
		pid, _ := bufio.NewReader(p.Stdout).ReadString('\n')
		p.Adopt()
		fmt.Print(pid)
	}
	time.Sleep(time.Hour)
}

func role(name string) Spec {
	return Spec{Argv: []string{os.Args[0]}, Env: append(shell("").Env, roleVariable+"="+name, "GORACE=atexit_sleep_ms=0")}
}

func shell(script string, args ...string) Spec {
	return Spec{Argv: append([]string{"sh", "-c", script, "sh"}, args...), Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func inProcess(run func(ctx context.Context, stdin io.Reader, stdout io.Writer) int) Spec {
	return Spec{Program: func(ctx context.Context, _, _ []string, stdin io.ReadCloser, stdout, _ io.WriteCloser) int {
		return run(ctx, stdin, stdout)
	}}
}

func newHost(t *testing.T) *Host {
	host := NewHost()
	t.Cleanup(host.Close)
	return host
}

func start(t *testing.T, host *Host, spec Spec) *Process {
	t.Helper()
	p, err := host.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// readLine reads no further than the line's end.
func readLine(t *testing.T, p *Process) string {
	t.Helper()
	var line []byte
	for c := make([]byte, 1); ; line = append(line, c[0]) {
		if _, err := io.ReadFull(p.Stdout, c); err != nil {
			t.Fatalf("read a line: %v; stderr: %s", err, p.StderrTail())
		}
		if c[0] == '\n' {
			return string(line)
		}
	}
}

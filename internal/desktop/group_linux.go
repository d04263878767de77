package desktop

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// keeperScript leads the desktop's process group and clears up when its stdin
// closes, which the kernel does even if this process is killed. A parent-death
// signal could not remove the folder, or reach what the bus has activated.
// Every member holds the other end of descriptor 3, so cat returns as soon as
// the last of them is gone.
const keeperScript = `trap : TERM
read -r _
kill -TERM 0
kill -CONT 0
timeout -s KILL 5 cat <&3
rm -rf -- "$1"
kill -KILL 0`

const (
	stopTimeout  = 10 * time.Second
	maxLogQuoted = 2000
)

// A group is the processes and the folder of one desktop.
type group struct {
	dir      string
	socket   string // the X server's, which it leaves behind if it crashes
	pgid     int
	keeper   io.Closer // the keeper's stdin
	lifeline *os.File  // inherited by every member
	outputs  []*os.File
	running  sync.WaitGroup
	draining sync.WaitGroup
	broken   chan struct{} // closed when the first server ends
	breakUp  func()
}

func newGroup() (*group, error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()
	dir, err := os.MkdirTemp(socketParent(), "deskhand-desktop-")
	if err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	cmd := exec.Command("/bin/sh", "-c", keeperScript, "deskhand-desktop", dir)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	cmd.ExtraFiles = []*os.File{watched}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	keeper, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, lifeline.Close(), os.Remove(dir))
	}
	g := &group{dir: dir, pgid: cmd.Process.Pid, keeper: keeper, lifeline: lifeline, broken: make(chan struct{})}
	g.breakUp = sync.OnceFunc(func() { close(g.broken) })
	g.reap(cmd, g.breakUp)
	return g, nil
}

// serve starts a server and returns the first line of its output that begins
// with ready.
func (g *group) serve(ctx context.Context, env []string, ready string, argv ...string) (string, error) {
	return g.launch(ctx, env, ready, argv, g.breakUp)
}

// run is serve for a command that is expected to exit.
func (g *group) run(ctx context.Context, env []string, ready string, argv ...string) error {
	_, err := g.launch(ctx, env, ready, argv, func() {})
	return err
}

func (g *group) launch(ctx context.Context, env []string, ready string, argv []string, onExit func()) (string, error) {
	log, err := os.Create(filepath.Join(g.dir, argv[0]+".log"))
	if err != nil {
		return "", err
	}
	defer log.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return "", err
	}
	g.outputs = append(g.outputs, output)

	cmd := exec.Command(argv[0], argv[1:]...)
	// Nothing else is inherited: no secrets, and none of the user's own desktop settings.
	cmd.Env = apply([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + g.dir}, env)
	cmd.Stdout, cmd.Stderr = stdout, log
	cmd.ExtraFiles = []*os.File{g.lifeline}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.pgid}
	err = cmd.Start()
	_ = stdout.Close()
	if err != nil {
		return "", err
	}
	g.reap(cmd, onExit)

	defer context.AfterFunc(ctx, func() { _ = output.Close() })()
	for lines := bufio.NewScanner(output); lines.Scan() && ctx.Err() == nil; {
		if strings.HasPrefix(lines.Text(), ready) {
			// A closed or full pipe would end or stall the server at its next message.
			g.draining.Go(func() { _, _ = io.Copy(io.Discard, output) })
			return lines.Text(), nil
		}
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s is not ready: %w%s", argv[0], ctx.Err(), quoteLog(log.Name()))
	}
	return "", fmt.Errorf("%s ended before it was ready%s", argv[0], quoteLog(log.Name()))
}

func (g *group) reap(cmd *exec.Cmd, onExit func()) {
	g.running.Go(func() {
		_ = cmd.Wait() // members end by signal, so the status says nothing
		onExit()
	})
}

func (g *group) stop() error {
	_ = g.lifeline.Close()
	_ = g.keeper.Close()
	// Needed only if the keeper itself was stopped or killed.
	force := time.AfterFunc(stopTimeout, func() { _ = syscall.Kill(-g.pgid, syscall.SIGKILL) })
	defer force.Stop()
	g.running.Wait()
	for _, output := range g.outputs {
		_ = output.Close()
	}
	g.draining.Wait()
	return errors.Join(os.RemoveAll(g.dir), os.RemoveAll(g.socket))
}

func quoteLog(path string) string {
	text, _ := os.ReadFile(path)
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return ""
	}
	return ": " + string(text[max(0, len(text)-maxLogQuoted):])
}

// socketParent is the temporary folder, unless its path leaves no room in a
// socket address for the buses below it.
func socketParent() string {
	const longest = 48
	if dir := os.TempDir(); len(dir) <= longest {
		return dir
	}
	return "/tmp"
}

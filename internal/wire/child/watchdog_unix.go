//go:build unix

package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// watchdogScript keeps a list of kill targets, and kills them when its input
// ends, which it does however the engine dies.
const watchdogScript = `trap '' HUP INT TERM
ids=' '
while read -r op id; do
	case $op$ids in
	+*) ids="$ids$id " ;;
	-*" $id "*) ids="${ids%% $id *} ${ids#* $id }" ;;
	esac
done
for id in $ids; do kill -s KILL -- "$id"; done`

// watchdog ends what a parent-death signal cannot reach: grandchildren, and
// every child on a system without that signal. It is one small shell a Host,
// started on first need. Without /bin/sh, children still see their stdin close.
type watchdog struct {
	mu     sync.Mutex
	closed bool
	shell  *exec.Cmd
	input  *os.File
}

func (w *watchdog) add(target int)    { w.tell('+', target) }
func (w *watchdog) remove(target int) { w.tell('-', target) }

func (w *watchdog) tell(op rune, target int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || w.shell == nil && w.start() != nil {
		return
	}
	_ = w.input.SetWriteDeadline(time.Now().Add(killWait))
	if _, err := fmt.Fprintf(w.input, "%c %d\n", op, target); err != nil {
		w.dismiss() // a list that missed a removal could kill a stranger
	}
}

func (w *watchdog) start() error {
	r, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	shell := exec.CommandContext(context.Background(), "/bin/sh", "-c", watchdogScript, "deskhand-watchdog")
	shell.Stdin, shell.Env, shell.Dir = r, []string{}, "/"
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := shell.Start(); err != nil {
		_ = input.Close()
		return err
	}
	w.shell, w.input = shell, input
	return nil
}

// dismiss ends the shell without letting it act.
func (w *watchdog) dismiss() {
	if w.shell != nil {
		_ = w.shell.Process.Kill()
		_ = w.shell.Wait()
		_ = w.input.Close()
		w.shell, w.input = nil, nil
	}
}

func (w *watchdog) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.dismiss()
}

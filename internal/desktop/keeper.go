package desktop

import (
	"io"
	"os"
	"os/exec"
	"time"
)

// keeperScript clears up when its stdin closes, which the kernel does even if
// this process is killed. A parent-death signal could not remove the folders,
// or reach what the driver has launched.
const keeperScript = `trap '' HUP INT TERM
read -r _
for _ in 1 2 3 4 5; do
	pids=$(grep -ls -- "$1" /proc/[0-9]*/limits | cut -d/ -f3)
	[ -n "$pids" ] || break
	kill -KILL $pids
done
shift
rm -rf -- "$@" || { chmod -R u+rwx -- "$1"; rm -rf -- "$@"; }`

// keeperLimit is used up only if the keeper itself was stopped, or the home is vast.
const keeperLimit = 15 * time.Second

// A keeper is the shell that outlives this process for long enough to end a
// desktop. It leads the process group of the desktop's parts.
type keeper struct {
	cmd   *exec.Cmd
	stdin io.Closer
}

// startKeeper shares the home's lock, if any, so that it holds until the apps are gone.
func startKeeper(m mark, leftovers []string, homeLock *os.File) (*keeper, error) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", keeperScript, "deskhand-desktop", m.pattern()}, leftovers...)...)
	cmd.Env, cmd.Dir = []string{"PATH=" + os.Getenv("PATH")}, "/"
	cmd.ExtraFiles = []*os.File{homeLock}
	cmd.SysProcAttr = inGroup(0)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &keeper{cmd, stdin}, nil
}

// group stays valid until finish, even if the keeper dies, as nothing else reaps it.
func (k *keeper) group() int { return k.cmd.Process.Pid }

func (k *keeper) finish() {
	_ = k.stdin.Close()
	force := time.AfterFunc(keeperLimit, func() { _ = k.cmd.Process.Kill() })
	defer force.Stop()
	_ = k.cmd.Wait() // clearedUp has the answer.
}

func (k *keeper) clearedUp() bool { return k.cmd.ProcessState != nil && k.cmd.ProcessState.Success() }

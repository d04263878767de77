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
pattern=$1 memory=$2 processes=$3
shift 3
for _ in 1 2 3 4 5; do
	pids=$(grep -ls -- "$pattern" /proc/[0-9]*/limits | cut -d/ -f3)
	[ -n "$pids" ] || break
	kill -KILL $pids
done
for group in "$memory" "$processes"; do
	tries=0
	while [ -d "$group" ] && ! rmdir -- "$group" && [ $((tries += 1)) -le 250 ]; do
		kill -KILL $(grep '^[1-9]' "$group/cgroup.procs")
		sleep 0.02
	done
done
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
func startKeeper(m mark, cgroups, leftovers []string, homeLock *os.File) (*keeper, error) {
	var groups [2]string
	copy(groups[:], cgroups)
	cmd := exec.Command("/bin/sh", append([]string{"-c", keeperScript, "deskhand-desktop", m.pattern(), groups[0], groups[1]}, leftovers...)...)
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

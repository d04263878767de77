//go:build unix

package tempdir

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// guardScript waits for the end of its input, which comes however this process
// dies. It removes the folder more than once, since what writes there may take
// a few seconds to end.
const guardScript = `trap '' HUP INT TERM
read -r _
for pause in 1 4 0; do rm -rf -- "$1"; sleep $pause; done`

// guard starts a shell that removes path after this process's end, unless it is dismissed.
func guard(path string) (dismiss func(), err error) {
	shell := exec.CommandContext(context.Background(), "/bin/sh", "-c", guardScript, "deskhand-tempdir", path)
	shell.Env, shell.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setpgid: true}
	input, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the guard of a temporary folder: %w", err)
	}
	return func() {
		_ = shell.Process.Kill()
		_ = shell.Wait() // It was killed, so the status says nothing.
		_ = input.Close()
	}, nil
}

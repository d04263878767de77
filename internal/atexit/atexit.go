// Package atexit does what must be done even if this process is killed.
package atexit

import (
	"fmt"
	"os/exec"
	"sync"
)

// start runs a shell that waits for the end of its input, which comes when this process ends, however it dies.
func start(shell *exec.Cmd) (cancel func(), err error) {
	input, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a shell to clear up after a crash: %w", err)
	}
	return sync.OnceFunc(func() {
		_ = shell.Process.Kill()
		_ = shell.Wait() // It was killed, so the status says nothing.
		_ = input.Close()
	}), nil
}

//go:build !windows

package web

import (
	"os"
	"os/exec"
)

func startWithPipes(cmd *exec.Cmd, pipes []*os.File) (release func(), err error) {
	cmd.ExtraFiles = pipes
	return func() {}, cmd.Start()
}

//go:build !windows

package web

import (
	"os"
	"os/exec"
)

func givePipes(cmd *exec.Cmd, pipes []*os.File) error {
	cmd.ExtraFiles = pipes
	return nil
}

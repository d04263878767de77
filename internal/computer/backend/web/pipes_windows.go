package web

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// givePipes names the handles on the command line, since Windows numbers no descriptors.
func givePipes(cmd *exec.Cmd, pipes []*os.File) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	for _, pipe := range pipes {
		handle := syscall.Handle(pipe.Fd())
		if err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return err
		}
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, handle)
	}
	cmd.Args = slices.Insert(cmd.Args, 1, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", pipes[0].Fd(), pipes[1].Fd()))
	return nil
}

package web

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// startWithPipes names the handles on the command line, since Windows numbers no descriptors. The browser
// is killed with this process, because one that only lost its pipe would send the requests that it holds.
// Call release once it has ended.
func startWithPipes(cmd *exec.Cmd, pipes []*os.File) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	for _, pipe := range pipes {
		handle := syscall.Handle(pipe.Fd())
		if err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return nil, err
		}
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, handle)
	}
	cmd.Args = slices.Insert(cmd.Args, 1, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", pipes[0].Fd(), pipes[1].Fd()))
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if release, err = child.Tie(cmd.Process); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // It was killed, so the status says nothing.
	}
	return release, err
}

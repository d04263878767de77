package tempdir

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"
)

// removeCommand waits for the end of its input, which comes when this process ends. It tries
// twice, since a file cannot be deleted until its program has ended. Only ping can pause without a console.
const removeCommand = `cmd.exe /d /v:off /c set /p _= & rd /s /q "%FOLDER%" & ping -n 5 127.0.0.1 & rd /s /q "%FOLDER%"`

func removeAtExit(path string) (cancel func(), err error) {
	system, err := windows.GetSystemDirectory()
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, err
	}
	shell := exec.CommandContext(context.Background(), filepath.Join(system, "cmd.exe"))
	shell.Dir, shell.Env = system, []string{"PATH=" + system, "FOLDER=" + path} // In a variable, the path stays text.
	shell.SysProcAttr = &syscall.SysProcAttr{CmdLine: removeCommand, CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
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

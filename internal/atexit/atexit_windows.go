package atexit

import (
	"context"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

// Run does nothing, since there is no shell for its script.
func Run(string, []string, ...syscall.Conn) (cancel func(), err error) { return func() {}, nil }

// removeCommand tries twice, since a file cannot be deleted until its program has ended. Only ping can pause without a console.
const removeCommand = `cmd.exe /d /v:off /c set /p _= & rd /s /q "%FOLDER%" & ping -n 5 127.0.0.1 & rd /s /q "%FOLDER%"`

// RemoveAll deletes a folder once this process has ended, unless cancel is called first.
func RemoveAll(path string) (cancel func(), err error) {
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
	return start(shell)
}

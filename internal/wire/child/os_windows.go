package child

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

const pipeBuffer = 64 << 10

var peekNamedPipe = windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")

func command(argv []string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(context.Background(), argv[0], argv[1:]...)
	if errors.Is(cmd.Err, exec.ErrNotFound) && filepath.Base(argv[0]) != argv[0] { // As on other systems, a path is not searched for.
		return nil, &fs.PathError{Op: "exec", Path: argv[0], Err: fs.ErrNotExist}
	}
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	// Suspended, so that it starts nothing before it is in its job.
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_SUSPENDED,
	}
	if !isBatch(cmd.Path) {
		return cmd, nil
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr.CmdLine, err = batchCommandLine(append([]string{cmd.Path}, argv[1:]...))
	cmd.Path = filepath.Join(system, "cmd.exe")
	return cmd, err
}

// newPipe makes a named pipe, because an anonymous one takes no deadlines. Our
// end is overlapped; the child's is an ordinary handle.
func newPipe(toChild bool) (ours, theirs *os.File, err error) {
	name := `\\.\pipe\deskhand-` + rand.Text()
	path, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return nil, nil, err
	}
	var direction, access uint32 = windows.PIPE_ACCESS_INBOUND, windows.GENERIC_WRITE | windows.FILE_READ_ATTRIBUTES
	if toChild {
		direction, access = windows.PIPE_ACCESS_OUTBOUND, windows.GENERIC_READ|windows.FILE_WRITE_ATTRIBUTES
	}
	server, err := windows.CreateNamedPipe(path,
		direction|windows.FILE_FLAG_OVERLAPPED|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_TYPE_BYTE|windows.PIPE_REJECT_REMOTE_CLIENTS, 1, pipeBuffer, pipeBuffer, 0, nil)
	if err != nil {
		return nil, nil, os.NewSyscallError("CreateNamedPipe", err)
	}
	client, err := windows.CreateFile(path, access, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		_ = windows.CloseHandle(server)
		return nil, nil, os.NewSyscallError("CreateFile", err)
	}
	return os.NewFile(uintptr(server), name), os.NewFile(uintptr(client), name), nil
}

// unread returns the number of bytes waiting in a pipe.
func unread(f *os.File) int {
	var n uint32
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(handle uintptr) {
			_, _, _ = peekNamedPipe.Call(handle, 0, 0, 0, uintptr(unsafe.Pointer(&n)), 0)
		})
	}
	return int(n)
}

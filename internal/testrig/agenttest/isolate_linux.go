package agenttest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const displaySockets = "/tmp/.X11-unix"

// rerun runs this program again in new network and mount namespaces.
func rerun(args []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 1, err
	}
	// The copy is signalled when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	const namespaces = unix.CLONE_NEWNET | unix.CLONE_NEWNS
	uid, gid := os.Geteuid(), os.Getegid()
	for _, attr := range []*syscall.SysProcAttr{
		{Cloneflags: namespaces},
		{
			// The user keeps their id: as a pretended root, Xvfb and D-Bus
			// would distrust every file of the real one.
			Cloneflags:  namespaces | unix.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
			AmbientCaps: []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN},
		},
	} {
		cmd := exec.Command(self, args...) //nolint:noctx // it lives as long as this program
		cmd.Env = append(os.Environ(), stageVariable+"="+stageEntered)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		cmd.SysProcAttr, cmd.WaitDelay = attr, 5*time.Second
		if err = cmd.Start(); err != nil {
			continue
		}
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() < 0 {
			return 1, fmt.Errorf("the isolated process: %w", err)
		}
		return cmd.ProcessState.ExitCode(), nil
	}
	return 1, fmt.Errorf("no network namespace; run as root, allow unprivileged user namespaces, or use -short: %w", err)
}

// setUp readies the new namespaces, then starts the program afresh without the
// capabilities lent for that. It returns only on failure.
func setUp() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	runtime.LockOSThread() // capabilities belong to a thread
	err = errors.Join(
		raiseLoopback(),
		hideDisplays(),
		unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0),
		unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGTERM), 0, 0, 0),
		os.Setenv(stageVariable, stageReady),
	)
	if err != nil {
		return err
	}
	return syscall.Exec(self, os.Args, os.Environ())
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return os.NewSyscallError("raise loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// hideDisplays gives the namespace its own directory of X sockets. Xvfb finds a
// free display by its abstract socket, which is per network, and would
// otherwise replace the socket file of a server outside.
func hideDisplays() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("make mounts private", err)
	}
	if os.Mkdir(displaySockets, 0o700) == nil {
		if err := unix.Chmod(displaySockets, 0o1777); err != nil {
			return err
		}
	}
	return os.NewSyscallError("mount "+displaySockets, unix.Mount("tmpfs", displaySockets, "tmpfs", 0, "mode=1777"))
}

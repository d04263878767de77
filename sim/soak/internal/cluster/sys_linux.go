package cluster

import (
	"errors"
	"net"
	"os"
	"syscall"
)

var stopSignal, continueSignal os.Signal = syscall.SIGSTOP, syscall.SIGCONT

func checkSystem() error { return nil }

// ownGroup keeps Ctrl-C from a child, which the final checks still need.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// StartAgain replaces this process's program by a new run of it, as a service manager would after its exit.
func StartAgain() error { return syscall.Exec("/proc/self/exe", os.Args, os.Environ()) }

func sendFiles(conn *net.UnixConn, files []*os.File) error {
	var descriptors []int
	for _, file := range files {
		descriptors = append(descriptors, int(file.Fd()))
	}
	_, _, err := conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(descriptors...), nil)
	return err
}

func receiveFiles(conn *net.UnixConn, count int) (files []*os.File, err error) {
	const descriptorSize = 4
	control := make([]byte, syscall.CmsgSpace(count*descriptorSize))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	var descriptors []int
	if messages, _ := syscall.ParseSocketControlMessage(control[:size]); len(messages) == 1 {
		descriptors, _ = syscall.ParseUnixRights(&messages[0])
	}
	for _, descriptor := range descriptors {
		err = errors.Join(err, syscall.SetNonblock(descriptor, true)) // so that Close ends a read
		files = append(files, os.NewFile(uintptr(descriptor), "a driver's stream"))
	}
	if err != nil || len(files) != count {
		closeFiles(files...)
		return nil, errors.Join(errors.New("a driver's streams did not arrive"), err)
	}
	return files, nil
}

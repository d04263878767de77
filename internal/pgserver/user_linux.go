package pgserver

import (
	"os"
	"syscall"
)

const nobody = 65534

// ownBy gives dir to the user as whom the server runs, which cannot be root.
func ownBy(dir string) (*syscall.SysProcAttr, error) {
	attributes := &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return attributes, nil
	}
	attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return attributes, os.Chown(dir, nobody, nobody)
}

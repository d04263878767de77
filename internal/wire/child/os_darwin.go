package child

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	hasParentDeathSignal = false
	fionread             = 0x4004667f

	// Process states, from sys/proc.h.
	stateStopped = 4
	stateZombie  = 5
)

func dieWithParent(*syscall.SysProcAttr) {}

func inspect(pid int) (s status, alive bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return status{}, false
	}
	return status{
		started: uint64(info.Proc.P_starttime.Nano()),
		frozen:  info.Proc.P_stat == stateStopped,
	}, info.Proc.P_stat != stateZombie
}

func children(pid int) (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		if int(all[i].Eproc.Ppid) == pid {
			pids = append(pids, int(all[i].Proc.P_pid))
		}
	}
	return pids
}

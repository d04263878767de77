//go:build unix

package work

import (
	"fmt"
	"syscall"
	"time"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// checkDescriptors only checks, as Go has already raised the soft limit to the hard one.
func checkDescriptors(children int) error {
	const perChild, spare = 5, 200 // three pipes, and two handles on the process
	need := uint64(children*perChild + spare)
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur < need {
		return fmt.Errorf("%d children need %d open files, and the limit is %d; raise it (ulimit -n %[2]d) or use -quick", children, need, limit.Cur)
	}
	return nil
}

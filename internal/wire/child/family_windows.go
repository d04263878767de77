package child

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var ntResumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// watchdog has nothing to do here: a job ends when the engine's handle closes.
type watchdog struct{}

func (*watchdog) close() {}

// family is a child and the processes that end with it: a job object.
type family struct {
	job     windows.Handle
	members []windows.Handle // the child first, then the adopted
	pid     uint32
}

func newFamily(head *os.Process, tree bool, _ *watchdog) (*family, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	f := &family{job: job, pid: uint32(head.Pid)}
	if err := f.begin(tree); err != nil {
		f.end(time.Now())
		return nil, os.NewSyscallError("join a job object", err)
	}
	return f, nil
}

// Tie has a process that was started in another way end with this one, however that
// dies. What it launches stays free. Call release once it has ended.
func Tie(process *os.Process) (release func(), err error) {
	f, err := newFamily(process, false, nil)
	if err != nil {
		return nil, err
	}
	return func() { f.end(time.Now()) }, nil
}

func (f *family) begin(tree bool) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if !tree { // what the child launches stays outside the job
		limits.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK
	}
	if _, err := windows.SetInformationJobObject(f.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	if err := f.join(f.pid); err != nil {
		return err
	}
	if status, _, _ := ntResumeProcess.Call(uintptr(f.members[0])); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (f *family) join(pid uint32) error {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME |
		windows.PROCESS_QUERY_LIMITED_INFORMATION | windows.SYNCHRONIZE
	process, err := windows.OpenProcess(access, false, pid)
	if err != nil {
		return err
	}
	// A parent id outlives its owner, so an older process is no descendant.
	if len(f.members) > 0 && created(process) < created(f.members[0]) {
		err = os.ErrNotExist
	} else {
		err = windows.AssignProcessToJobObject(f.job, process)
	}
	if err != nil {
		_ = windows.CloseHandle(process)
		return err
	}
	f.members = append(f.members, process)
	return nil
}

func created(process windows.Handle) int64 {
	var creation, exit, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(process, &creation, &exit, &kernel, &user)
	return creation.Nanoseconds()
}

func (f *family) adopt() {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return
	}
	defer func() { _ = windows.CloseHandle(snapshot) }()
	children := map[uint32][]uint32{}
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		children[entry.ParentProcessID] = append(children[entry.ParentProcessID], entry.ProcessID)
	}
	for queue := []uint32{f.pid}; len(queue) > 0; queue = queue[1:] {
		for _, pid := range children[queue[0]] {
			if f.join(pid) == nil {
				queue = append(queue, pid)
			}
		}
		delete(children, queue[0])
	}
}

func (f *family) frozen() bool { return false }

// terminate kills: a process without a console cannot be asked to end.
func (f *family) terminate() { f.kill() }

func (f *family) kill() { _ = windows.TerminateJobObject(f.job, 1) }

// end kills what remains after the child's exit, and waits for it.
func (f *family) end(deadline time.Time) {
	f.kill()
	for _, process := range f.members {
		_, _ = windows.WaitForSingleObject(process, uint32(max(0, time.Until(deadline).Milliseconds())))
		_ = windows.CloseHandle(process)
	}
	_ = windows.CloseHandle(f.job)
}

package desktop

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"time"
)

// This file holds a desktop to the limits that the kernel cannot, by measuring.

// overflow returns the limit for which the desktop must be restarted, if any.
func (d *Desktop) overflow(ctx context.Context) error {
	if d.limits.memory == nil {
		d.endLargestIfOutOfMemory()
	}
	if d.limits.processes == nil && !d.canCountProcesses() {
		if threads, _ := d.sumOverProcesses("status", "Threads:"); threads > int64(d.options.Processes) {
			return fmt.Errorf("its apps started more than its %d processes", d.options.Processes)
		}
	}
	if d.overflowsDisk(ctx) {
		return fmt.Errorf("its files took more than its %s of disk", formatSize(d.options.Disk))
	}
	return nil
}

// processes returns a confined desktop's /proc, and the folders of its processes there.
// Those of an unconfined one could be found only by going through all of the machine's.
func (d *Desktop) processes() (proc fs.FS, pids []string) {
	proc = d.Proc()
	if d.confined() {
		pids, _ = fs.Glob(proc, "[1-9]*") // The pattern is valid.
	}
	return proc, pids
}

// sumOverProcesses adds up a number of one of each process's files, and says which has the most.
func (d *Desktop) sumOverProcesses(file, label string) (sum int64, largest int) {
	var most int64
	proc, pids := d.processes()
	for _, pid := range pids {
		n, _ := readNumber(proc, path.Join(pid, file), label)
		if sum += n; n > most {
			most = n
			largest, _ = strconv.Atoi(pid)
		}
	}
	return sum, largest
}

// endLargestIfOutOfMemory does what the kernel would in a control group.
func (d *Desktop) endLargestIfOutOfMemory() {
	// The first measure is quick, but counts twice what two processes share.
	if kib, _ := d.sumOverProcesses("status", "RssAnon:"); kib<<10 <= d.options.Memory {
		return
	}
	kib, largest := d.sumOverProcesses("smaps_rollup", "Pss_Anon:")
	if pid, isApp := d.HostPID(largest); isApp && kib<<10 > d.options.Memory {
		d.limits.ownKills.Add(1)
		d.mark.signal(pid, os.Kill)
	}
}

// diskUsed measures the files that the desktop has written to its folders. Only
// root can set a quota, and a file system in memory would trade disk for worse.
func (d *Desktop) diskUsed(ctx context.Context) (used int64) {
	dirs := []string{d.dir}
	if d.homeLock != nil {
		dirs = append(dirs, d.home)
	}
	for _, dir := range dirs {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil //nolint:nilerr // Apps remove files all the time.
			}
			if info, err := entry.Info(); err == nil && !changeTime(info).Before(d.limits.began) {
				used += diskSpace(info)
			}
			return ctx.Err()
		})
	}
	return used + d.deletedButOpen()
}

// deletedButOpen measures the files that have no name any more, and yet keep their space.
func (d *Desktop) deletedButOpen() (used int64) {
	seen := map[fileID]bool{}
	proc, pids := d.processes()
	for _, pid := range pids {
		descriptors, _ := fs.ReadDir(proc, path.Join(pid, "fd"))
		for _, descriptor := range descriptors {
			name := path.Join(pid, "fd", descriptor.Name())
			// The link is read first, since it is cheaper, and tells a file from shared memory.
			if target, _ := fs.ReadLink(proc, name); !strings.HasSuffix(target, " (deleted)") || strings.HasPrefix(target, "/memfd:") {
				continue
			}
			if info, err := fs.Stat(proc, name); err == nil && hardLinks(info) == 0 && !seen[idOf(info)] {
				seen[idOf(info)] = true
				used += diskSpace(info)
			}
		}
	}
	return used
}

type fileID struct{ device, inode uint64 }

// overflowsDisk reports whether the desktop is above its limit, and still
// growing. Apps may so be started again, to delete something.
func (d *Desktop) overflowsDisk(ctx context.Context) bool {
	const (
		restAfterMeasure = 50       // times as long as it took, so that a vast home costs little CPU
		startingRoom     = 32 << 20 // what an app may write just by starting
	)
	l, began := &d.limits, time.Now()
	if began.Before(l.nextMeasure) {
		return false
	}
	used := d.diskUsed(ctx)
	l.nextMeasure = began.Add(min(restAfterMeasure*time.Since(began), time.Minute))
	l.tolerated = min(l.tolerated, used+startingRoom)
	if used <= max(d.options.Disk, l.tolerated) {
		return false
	}
	l.tolerated = used + startingRoom
	return true
}

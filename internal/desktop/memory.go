package desktop

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
)

// ErrNoMemory reports that one more desktop would endanger those that run.
var ErrNoMemory = errors.New("too little memory for another desktop")

// neededMemory is a desktop with its driver, and room for a first app. Its screen comes on top.
const neededMemory = 256 << 20

// CheckMemory fails if the machine, or this process's control group, is short of memory.
func CheckMemory(options messages.DesktopOptions) error {
	const bytesPerPixel = 4
	return checkMemory(os.DirFS("/"), neededMemory+int64(options.Width*options.Height*bytesPerPixel))
}

func checkMemory(root fs.FS, needed int64) error {
	free := int64(math.MaxInt64)
	if kib, ok := readNumber(root, "proc/meminfo", "MemAvailable:"); ok {
		free = kib << 10
	}
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		if _, group, ok := strings.Cut(line, "::"); ok {
			free = min(free, cgroupV2.free(root, group))
		} else if _, group, ok := strings.Cut(line, ":memory:"); ok {
			free = min(free, cgroupV1.free(root, group))
		}
	}
	if free < needed {
		return fmt.Errorf("%w: %d MiB are free, and it takes %d; close a desktop, or add memory", ErrNoMemory, max(free, 0)>>20, needed>>20)
	}
	return nil
}

// cgroupFiles names the memory controller's files in one version of control groups.
type cgroupFiles struct{ mount, limit, usage, reclaimable string }

var (
	cgroupV1 = cgroupFiles{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "}
	cgroupV2 = cgroupFiles{"sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "}
)

// free is the least that a group, or any group above it, has left.
func (c cgroupFiles) free(root fs.FS, group string) int64 {
	free := int64(math.MaxInt64)
	for dir := path.Join(c.mount, strings.TrimSpace(group)); strings.HasPrefix(dir, c.mount); dir = path.Dir(dir) {
		if limit, ok := readNumber(root, path.Join(dir, c.limit), ""); ok {
			usage, _ := readNumber(root, path.Join(dir, c.usage), "")
			reclaimable, _ := readNumber(root, path.Join(dir, "memory.stat"), c.reclaimable)
			free = min(free, limit-max(usage-reclaimable, 0))
		}
	}
	return free
}

// readNumber returns the number that follows label at the start of a line.
func readNumber(root fs.FS, name, label string) (int64, bool) {
	text, _ := fs.ReadFile(root, name)
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			word, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			n, err := strconv.ParseInt(word, 10, 64)
			return n, err == nil
		}
	}
	return 0, false
}

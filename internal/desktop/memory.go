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
	if own, found := ownCgroup(root, "memory"); found {
		free = min(free, own.freeMemory(root))
	}
	if free < needed {
		return fmt.Errorf("%w: %d MiB are free, and it takes %d; close a desktop, or add memory", ErrNoMemory, max(free, 0)>>20, needed>>20)
	}
	return nil
}

// freeMemory is the least that the group, or any group above it, has left.
func (g *cgroup) freeMemory(root fs.FS) int64 {
	limitFile, usageFile, reclaimableLabel := "memory.max", "memory.current", "inactive_file "
	if g.v1 {
		limitFile, usageFile, reclaimableLabel = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "
	}
	free := int64(math.MaxInt64)
	for dir := g.dir; strings.HasPrefix(dir, cgroupMount); dir = path.Dir(dir) {
		if limit, ok := readNumber(root, path.Join(dir, limitFile), ""); ok {
			usage, _ := readNumber(root, path.Join(dir, usageFile), "")
			reclaimable, _ := readNumber(root, path.Join(dir, "memory.stat"), reclaimableLabel)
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

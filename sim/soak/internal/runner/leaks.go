package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/report"
)

// resources name what the process has, one string each. Where there is no
// /proc, they lack its descriptors and children.
func resources(tempDir string) []string {
	held := goroutines()
	for _, pid := range children() {
		name, _ := os.ReadFile("/proc/" + pid + "/comm")
		held = append(held, fmt.Sprintf("process %s (%s)", pid, strings.TrimSpace(string(name))))
	}
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range descriptors {
		// The runtime opens its poller on first use, and keeps it.
		if target, err := os.Readlink(path); err == nil && !strings.HasPrefix(target, "anon_inode:[event") {
			held = append(held, "descriptor of "+target)
		}
	}
	if tempDir != "" {
		files, _ := os.ReadDir(tempDir)
		for _, file := range files {
			held = append(held, "temporary file "+file.Name())
		}
	}
	return held
}

// goroutines names each goroutine that runs this module's code, or its actors'.
func goroutines() (named []string) {
	dump := make([]byte, 4<<20)
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		if !strings.Contains(stack, "deskhand") && !strings.Contains(stack, "protoactor") && !strings.Contains(stack, "database/sql") {
			continue
		}
		name, _, _ := strings.Cut(stack, " [")
		if _, creator, found := strings.Cut(stack, "created by "); found {
			creator, _, _ = strings.Cut(creator, "\n")
			name += ", created by " + creator
		}
		named = append(named, name)
	}
	return named
}

func children() (pids []string) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, path := range lists {
		list, _ := os.ReadFile(path) // The thread may have ended.
		pids = append(pids, strings.Fields(string(list))...)
	}
	return pids
}

func gained(before, now []string) []string {
	return slices.DeleteFunc(now, func(name string) bool { return slices.Contains(before, name) })
}

func measure() report.Sample {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	sample := report.Sample{LiveHeap: int64(live[0].Value.Uint64()), Goroutines: runtime.NumGoroutine(), Children: len(children())}
	statm, _ := os.ReadFile("/proc/self/statm")
	if fields := strings.Fields(string(statm)); len(fields) > 1 {
		pages, _ := strconv.ParseInt(fields[1], 10, 64)
		sample.Resident = pages * int64(os.Getpagesize())
	}
	return sample
}

// Package report holds what a run found, and writes it as JSON, Markdown
// and benchstat's input.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const formatVersion = 1

// Report is the content of results.json.
type Report struct {
	Version int      `json:"version"`
	Machine Machine  `json:"machine"`
	Targets []Target `json:"targets"`
	// NotRun says what was not measured, and why.
	NotRun []string `json:"not_run,omitempty"`
	Runs   []Run    `json:"runs"`

	tables []*Table
}

// Target is met if its value is at most its limit.
type Target struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Limit float64 `json:"limit"`
}

// Run is one round of one job. Its values go by unit; "ns/op" is a median.
type Run struct {
	Name   string             `json:"name"`
	Count  int                `json:"count"`
	Values map[string]float64 `json:"values"`
}

// Machine is where a run took place. CPU and Load are known only on Linux.
type Machine struct {
	Go    string `json:"go"`
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	CPU   string `json:"cpu"`
	Cores int    `json:"cores"`
	// Load is the load average of the minute before the run.
	Load string `json:"load"`
}

// ThisMachine describes the machine as it is now.
func ThisMachine() Machine {
	m := Machine{Go: runtime.Version(), OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.GOMAXPROCS(0), CPU: "unknown", Load: "unknown"}
	cpus, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(cpus)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			m.CPU = strings.TrimSpace(value)
		}
	}
	if load, err := os.ReadFile("/proc/loadavg"); err == nil {
		m.Load, _, _ = strings.Cut(string(load), " ")
	}
	return m
}

// Target adds a target.
func (r *Report) Target(name string, value, limit float64) {
	r.Targets = append(r.Targets, Target{name, value, limit})
}

// Write writes each form of the report into dir.
func (r *Report) Write(dir string) error {
	r.Version = formatVersion
	encoded, err := json.MarshalIndent(r, "", "  ")
	files := map[string]string{"results.md": r.Markdown(), "benchstat.txt": r.benchstat()}
	if err == nil {
		files["results.json"] = string(encoded) + "\n"
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return err
}

func (r *Report) benchstat() string {
	var out strings.Builder
	fmt.Fprintf(&out, "goos: %s\ngoarch: %s\ncpu: %s\n", r.Machine.OS, r.Machine.Arch, r.Machine.CPU)
	for _, run := range r.Runs {
		fmt.Fprintf(&out, "BenchmarkEngine/%s-%d\t%d", run.Name, r.Machine.Cores, run.Count)
		for _, unit := range slices.Sorted(maps.Keys(run.Values)) {
			fmt.Fprintf(&out, "\t%.0f %s", run.Values[unit], unit)
		}
		out.WriteByte('\n')
	}
	return out.String()
}

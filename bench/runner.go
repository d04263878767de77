package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/deskhand-engine/deskhand/bench/internal/canned"
	"github.com/deskhand-engine/deskhand/bench/internal/report"
	"github.com/deskhand-engine/deskhand/bench/internal/work"
)

// runner starts the jobs, and gathers the report.
type runner struct {
	options
	progress io.Writer
	report   report.Report

	self, temp, tools string
	canned            []string // the canned driver's command line
}

func newRunner(ctx context.Context, opts options, progress io.Writer) (r *runner, err error) {
	r = &runner{options: opts, progress: progress}
	if r.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if r.tools, err = filepath.Abs(cmp.Or(os.Getenv("DESKHAND_TOOLS"), "../.tools")); err != nil {
		return nil, err
	}
	if err = os.MkdirAll(opts.out, 0o755); err != nil {
		return nil, err
	}
	if r.temp, err = os.MkdirTemp("", "deskhand-bench-"); err != nil {
		return nil, err
	}
	if err = r.prepareCanned(ctx); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *runner) close() { _ = os.RemoveAll(r.temp) }

func (r *runner) prepareCanned(ctx context.Context) error {
	program, err := r.build(ctx, ".", "canned")
	if err != nil {
		return err
	}
	capture, err := canned.Capture()
	if err != nil {
		return err
	}
	r.canned = []string{program, filepath.Join(r.temp, "capture")}
	return os.WriteFile(r.canned[1], capture, 0o600)
}

func (r *runner) build(ctx context.Context, module, command string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", "build", "-C", module, "-buildvcs=false", "-o", r.temp, "./cmd/"+command)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s (run this in the bench folder): %w\n%s", command, err, output)
	}
	return exec.LookPath(filepath.Join(r.temp, command))
}

// skip records something that was not measured.
func (r *runner) skip(what string, why error) {
	fmt.Fprintf(r.progress, "%s: not measured: %v\n", what, why)
	r.report.NotRun = append(r.report.NotRun, fmt.Sprintf("%s: %v", what, why))
}

// size scales a count down for a quick run.
func (r *runner) size(count int) int {
	if r.quick {
		return max(1, count/20)
	}
	return count
}

// roundsOr returns a suite's usual number of rounds, unless the options give another.
func (r *runner) roundsOr(usual int) int {
	if r.quick {
		usual = 1
	}
	return cmp.Or(r.rounds, usual)
}

func (r *runner) needTool(path string) error {
	if _, err := os.Stat(filepath.Join(r.tools, path)); err != nil {
		return fmt.Errorf("%s is not installed; run make tools", path)
	}
	return nil
}

// shuffled runs every job once a round, in a new order each time, so that a
// change in the machine's load falls on all alike. It returns each job's series.
func (r *runner) shuffled(ctx context.Context, title string, rounds int, jobs ...work.Job) ([]series, error) {
	fmt.Fprintf(r.progress, "%-26s", title)
	defer fmt.Fprintln(r.progress)
	all := make([]series, len(jobs))
	for round := range r.roundsOr(rounds) {
		for _, i := range rand.Perm(len(jobs)) {
			sample, err := r.once(ctx, jobs[i], round)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", jobName(jobs[i]), err)
			}
			all[i] = append(all[i], sample)
			r.report.Runs = append(r.report.Runs, report.Run{Name: jobName(jobs[i]), Count: max(1, len(sample.Times)), Values: values(sample)})
		}
		fmt.Fprintf(r.progress, " %d/%d", round+1, r.roundsOr(rounds))
	}
	return all, nil
}

// jobName is in benchstat's form.
func jobName(job work.Job) string {
	name := fmt.Sprintf("work=%s/client=%s", job.Kind, job.Client)
	if job.Sessions > 0 {
		name += fmt.Sprint("/sessions=", job.Sessions)
	}
	return name
}

func (r *runner) once(ctx context.Context, job work.Job, round int) (sample work.Sample, err error) {
	if job.Scratch, err = os.MkdirTemp(r.temp, ""); err != nil {
		return sample, err
	}
	defer os.RemoveAll(job.Scratch)
	if job.Tools = r.tools; job.Driver == nil {
		job.Driver = r.canned
	}
	if r.profile {
		job.Profile = filepath.Join(r.out, fmt.Sprintf("%s-%s-%d.%d.prof", job.Kind, cmp.Or(job.Scene, string(job.Client)), max(job.Size, job.Sessions), round+1))
	}
	encoded, err := json.Marshal(job)
	if err != nil {
		return sample, err
	}
	ctx, cancel := context.WithTimeout(ctx, jobLimit+job.Duration())
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, r.self, workerVerb, string(encoded))
	cmd.Stderr, cmd.WaitDelay = &stderr, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it stops its children
	output, err := cmd.Output()
	if err != nil {
		return sample, fmt.Errorf("%w: %s", cmp.Or(ctx.Err(), err), bytes.TrimSpace(stderr.Bytes()))
	}
	return sample, json.Unmarshal(output, &sample)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/deskhand-engine/deskhand/bench/internal/report"
	"github.com/deskhand-engine/deskhand/bench/internal/work"
)

// A click is so short that a shared host's changes of speed move one round's
// ratio by a third, so it needs many.
const clickRounds, captureRounds = 51, 11

var callers = []work.Client{work.Floor, work.Deskhand, work.SQLite, work.GoSDK, work.MCPGo, work.TypeScript, work.Python}

// caller is a client at one kind of work.
type caller struct {
	client work.Client
	kind   work.Kind
}

func (r *runner) click(ctx context.Context) error {
	var jobs []work.Job
	for _, client := range callers {
		count := 5000
		if client == work.SQLite || client == work.Python {
			count = 500
		}
		jobs = append(jobs, work.Job{Kind: work.Click, Client: client, Count: r.size(count)})
	}
	base := caller{work.GoSDK, work.Click}
	found, err := r.compare(ctx, "Granted click", clickRounds, base, jobs)
	r.ratioTarget("click: p50 against go-sdk", found[caller{work.Deskhand, work.Click}], found[base], 2)
	return err
}

func (r *runner) capture(ctx context.Context) error {
	var jobs []work.Job
	for _, client := range []work.Client{work.Floor, work.Deskhand} {
		jobs = append(jobs, work.Job{Kind: work.Undecoded, Client: client, Count: r.size(100)}, work.Job{Kind: work.Decoded, Client: client, Count: r.size(100)})
	}
	for _, client := range []work.Client{work.GoSDK, work.MCPGo, work.TypeScript, work.Python} {
		jobs = append(jobs, work.Job{Kind: work.Decoded, Client: client, Count: r.size(25)})
	}
	base := caller{work.GoSDK, work.Decoded}
	found, err := r.compare(ctx, "1.5 MB capture", captureRounds, base, jobs)
	decoded := found[caller{work.Deskhand, work.Decoded}]
	r.ratioTarget("capture, decoded: p50 against go-sdk", decoded, found[base], 0.2)
	r.ratioTarget("capture, decoded: p50 against the TypeScript SDK", decoded, found[caller{work.TypeScript, work.Decoded}], 0.5)
	r.ratioTarget("capture, not decoded: p50 against go-sdk", found[caller{work.Deskhand, work.Undecoded}], found[base], 0.1)
	return err
}

// ratioTarget leaves a target out if either side did not run.
func (r *runner) ratioTarget(name string, ours, theirs series, limit float64) {
	if ours != nil && theirs != nil {
		r.report.Target(name, ours.against(theirs, p50), limit)
	}
}

func (r *runner) compare(ctx context.Context, title string, rounds int, base caller, jobs []work.Job) (map[caller]series, error) {
	jobs = slices.DeleteFunc(jobs, func(job work.Job) bool {
		return !slices.Contains(r.clients, string(job.Client)) || !r.installed(ctx, job.Client)
	})
	all, err := r.shuffled(ctx, title, rounds, jobs...)
	if err != nil {
		return nil, err
	}
	found := map[caller]series{}
	for i, job := range jobs {
		found[caller{job.Client, job.Kind}] = all[i]
	}
	table := r.report.Table(title, "p50", "p99", "CPU", "Allocated", "p50 against go-sdk")
	for i, job := range jobs {
		label, ratio, s := string(job.Client), "", all[i]
		if job.Kind == work.Undecoded {
			label += ", not decoded"
		}
		if found[base] != nil {
			ratio = report.Number(s.against(found[base], p50))
		}
		table.Row(label, report.Time(s.median(p50)), report.Time(s.median(p99)), report.Time(s.median(cpu)), report.Bytes(s.median(allocated)), ratio)
	}
	return found, nil
}

// installed looks for a script peer once, and records its absence.
func (r *runner) installed(ctx context.Context, client work.Client) bool {
	find, script := r.findNode, "peers/typescript.cjs"
	switch client {
	case work.TypeScript:
	case work.Python:
		find, script = r.findPython, "peers/python.py"
	default:
		return true
	}
	if _, looked := r.scripts[client]; !looked {
		r.scripts[client] = nil
		if program, err := find(ctx); err != nil {
			r.skip(string(client), err)
		} else {
			r.scripts[client] = []string{program, script}
		}
	}
	return r.scripts[client] != nil
}

func (r *runner) findNode(context.Context) (string, error) {
	if err := r.needTool("agents/node_modules/@modelcontextprotocol/sdk"); err != nil {
		return "", err
	}
	return exec.LookPath("node")
}

func (r *runner) findPython(ctx context.Context) (string, error) {
	candidates := []string{filepath.Join(r.tools, "python", "bin", "python"), "python3"}
	if r.python != "" {
		candidates = []string{r.python}
	}
	for _, program := range candidates {
		if exec.CommandContext(ctx, program, "-c", "import mcp").Run() == nil {
			return program, nil
		}
	}
	return "", errors.New("no Python here has the mcp package; name one with -python")
}

func (r *runner) needTool(path string) error {
	if _, err := os.Stat(filepath.Join(r.tools, path)); err != nil {
		return fmt.Errorf("%s is not installed; run make tools", path)
	}
	return nil
}

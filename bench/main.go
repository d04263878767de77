// Command bench measures what users of Deskhand wait for, and checks its targets.
// docs/reference/figures.md has the method. Run it from this folder, or with
// `make bench ARGS=...`.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/bench/internal/calls"
	"github.com/deskhand-engine/deskhand/bench/internal/report"
	"github.com/deskhand-engine/deskhand/bench/internal/work"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
)

const (
	workerVerb = "worker"
	// jobLimit only ever ends a job that is stuck.
	jobLimit = 5 * time.Minute
)

// A suite runs its jobs, and adds its tables and targets to the report.
type suite struct {
	name string
	run  func(*runner, context.Context) error
}

var suites = []suite{
	{"calls", (*runner).calls}, {"recovery", (*runner).recovery}, {"opencode", (*runner).openCode},
	{"idle", (*runner).idle}, {"scale", (*runner).scale}, {"faults", (*runner).faults},
	{"fleet", (*runner).fleet}, {largeFleetSuite, (*runner).largeFleet},
}

type options struct {
	only, scenes   []string
	rounds         int
	quick, profile bool
	out            string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	switch {
	case len(args) > 0 && args[0] == calls.AgentVerb:
		return calls.PlayAgent(ctx, args[1:])
	case len(args) > 4 && args[0] == work.NodeVerb:
		return exitStatus(work.PlayNode(ctx, args[1:]), stderr)
	case len(args) == 2 && args[0] == work.HostVerb:
		return exitStatus(work.PlayHost(ctx, args[1]), stderr)
	case len(args) == 2 && args[0] == workerVerb:
		return worker(ctx, args[1], stdout, stderr)
	}
	opts, err := parseOptions(args, stderr)
	if err != nil {
		return 2
	}
	return exitStatus(measure(ctx, opts, stdout, stderr), stderr)
}

func exitStatus(err error, stderr io.Writer) int {
	if err != nil {
		fmt.Fprintln(stderr, "bench:", err)
		return 1
	}
	return 0
}

func parseOptions(args []string, stderr io.Writer) (opts options, err error) {
	var suiteNames, sceneNames []string
	for _, s := range suites {
		suiteNames = append(suiteNames, s.name)
	}
	for _, scene := range calls.Scenes {
		sceneNames = append(sceneNames, scene.Name)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	list := func(name, usage string, known []string, into *[]string) {
		*into = known
		flags.Func(name, usage+": "+strings.Join(known, ","), func(value string) error {
			*into = strings.Split(value, ",")
			if slices.ContainsFunc(*into, func(word string) bool { return !slices.Contains(known, word) }) {
				return fmt.Errorf("choose among %s", strings.Join(known, ","))
			}
			return nil
		})
	}
	list("only", "run only these `suites`", suiteNames, &opts.only)
	opts.only = slices.DeleteFunc(slices.Clone(opts.only), func(name string) bool { return name == largeFleetSuite }) // It takes a quarter of an hour.
	list("scenes", "time the calls on only these `inputs`", sceneNames, &opts.scenes)
	flags.IntVar(&opts.rounds, "rounds", 0, "run each job `N` times (default: 1 to 5, by suite)")
	flags.BoolVar(&opts.quick, "quick", false, "one small round, up to 100 sessions: shows that it works, not how fast")
	flags.BoolVar(&opts.profile, "profile", false, "write the engine's CPU profiles to the output folder")
	flags.StringVar(&opts.out, "out", "out", "the output `folder`")
	if err = flags.Parse(args); err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q; to choose suites, use -only", flags.Arg(0))
		fmt.Fprintln(stderr, err)
	}
	return opts, err
}

// measure reports what it has even if a suite fails. A missed target is a
// finding and no failure, since a busy machine can miss any of them.
func measure(ctx context.Context, opts options, stdout, progress io.Writer) error {
	r, err := newRunner(ctx, opts, progress)
	if err != nil {
		return err
	}
	defer r.close()
	began := time.Now()
	r.report.Machine = report.ThisMachine()
	var failed []string
	for _, s := range suites {
		if !slices.Contains(opts.only, s.name) || ctx.Err() != nil {
			continue
		}
		if err := s.run(r, ctx); err != nil {
			r.skip(s.name, err)
			failed = append(failed, s.name)
		}
	}
	fmt.Fprint(stdout, "\n", r.report.Markdown())
	if err := r.report.Write(opts.out); err != nil {
		return err
	}
	fmt.Fprintf(progress, "\nTook %v. The results are in %s.\n", time.Since(began).Round(time.Second), opts.out)
	if failed != nil {
		return fmt.Errorf("failed: %s", strings.Join(failed, ", "))
	}
	return ctx.Err()
}

// worker runs one job, and prints its sample.
func worker(ctx context.Context, encoded string, stdout, stderr io.Writer) int {
	var job work.Job
	if err := json.Unmarshal([]byte(encoded), &job); err != nil {
		return exitStatus(err, stderr)
	}
	run := func() int {
		sample, err := job.Run(ctx)
		if err == nil {
			err = json.NewEncoder(stdout).Encode(sample)
		}
		return exitStatus(err, stderr)
	}
	if job.Kind == work.OpenCode {
		return agenttest.Isolate(run)
	}
	return run()
}

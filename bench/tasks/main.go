// Command tasks has scripted policies do real work in real apps through Deskhand,
// and the web part through Playwright MCP and agent-browser too. A policy sees only
// what its tool returns, and the app's own files or requests judge it.
// docs/reference/figures.md has the method. Run it with `make tasks ARGS=...`.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"

	m "github.com/deskhand-engine/deskhand/messages"
)

type options struct {
	only          *regexp.Regexp
	short         bool
	peer          bool
	accessibility bool
	firefox       bool
	confine       m.Confinement
	verbose       bool
	trial         string
	tool          tool
	replay        bool
	supervised    bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	opts, err := parseOptions(args, stderr)
	if err != nil {
		return 2
	}
	var episodes []episode
	if opts.trial == "" {
		episodes, err = playAll(ctx, opts, stderr)
	} else if err = runTrial(ctx, opts, stdout, stderr); err == nil {
		return 0
	}
	if err != nil {
		fmt.Fprintln(stderr, "tasks:", err)
		return 1
	}
	writeEpisodes(stdout, episodes, opts.supervised)
	if met := writeTargets(stdout, opts.targets(episodes)); !met {
		return 1
	}
	return 0
}

func parseOptions(args []string, stderr io.Writer) (opts options, err error) {
	flags := flag.NewFlagSet("tasks", flag.ContinueOnError)
	flags.SetOutput(stderr)
	opts.only = regexp.MustCompile("")
	flags.Func("only", "run the tasks whose names match this `regexp`, such as ^web/, ^app/ or ^real/gitea/", func(pattern string) (err error) {
		opts.only, err = regexp.Compile(pattern)
		return err
	})
	flags.BoolVar(&opts.short, "short", false, "run only the short set, as the tests do")
	flags.BoolVar(&opts.peer, "peer", true, "run the web tasks through Playwright MCP too, and the jobs in real apps through agent-browser as well")
	flags.StringVar((*string)(&opts.tool), "tool", "", "run only through this `tool`: deskhand, agent-browser or playwright")
	flags.BoolVar(&opts.replay, "replay", false, "export each job in a real app as a script, and run that with other values")
	flags.BoolVar(&opts.supervised, "supervised", false, "do the jobs in real apps with only cua:prepare granted, and count the questions")
	flags.BoolVar(&opts.accessibility, "accessibility", false, "start Chromium through env(1), so that Deskhand works it by accessibility")
	flags.BoolVar(&opts.firefox, "firefox", false, "have Deskhand do the web tasks in Firefox")
	flags.StringVar((*string)(&opts.confine), "confine", string(m.ConfineNone), "confine Deskhand's desktops to this `level`: none or files")
	flags.StringVar(&opts.trial, "trial", "", "let a language model do the jobs of a real app through a tool, as `TOOL/APP`, such as deskhand/gitea")
	flags.BoolVar(&opts.verbose, "v", false, "print every call and its answer")
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	if opts.replay && opts.supervised || opts.tool != "" && !slices.Contains(allTools, opts.tool) {
		err = errors.New("-tool is deskhand, agent-browser or playwright, and -replay and -supervised are separate runs")
		fmt.Fprintln(stderr, err)
	}
	return opts, err
}

// playAll plays the chosen tasks one after another. The tools take turns, so
// that a change in the machine's load falls on all.
func playAll(ctx context.Context, opts options, progress io.Writer) ([]episode, error) {
	r, err := newRig(ctx, opts, progress)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(r.temp)

	var episodes []episode
	done := func(e episode) {
		fmt.Fprintf(progress, "%s, %s: %s\n", e.task, e.tool, e.summary())
		episodes = append(episodes, e)
	}
	for _, play := range r.plays(ctx, done) {
		if err := cmp.Or(play(), ctx.Err()); err != nil {
			return nil, err
		}
	}
	if len(episodes) == 0 {
		return nil, errors.New("no task matches -only")
	}
	return episodes, nil
}

// plays returns the parts of the run, each of which gives its episodes to done.
func (r *rig) plays(ctx context.Context, done func(episode)) (plays []func() error) {
	add := func(name string, short bool, by tool, play func() (episode, error)) {
		if r.wants(name, short) && r.uses(by) && !r.replay && !r.supervised {
			plays = append(plays, func() error {
				e, err := play()
				if err == nil {
					done(e)
				}
				return err
			})
		}
	}
	for _, task := range webTasks {
		for _, by := range []tool{ours, playwright} {
			add("web/"+task.name, task.short, by, func() (episode, error) { return r.playWeb(ctx, task, by) })
		}
	}
	for _, task := range appTasks {
		add("app/"+task.name, task.short, ours, func() (episode, error) { return r.playApp(ctx, task) })
	}
	for _, app := range realApps {
		for _, by := range allTools {
			if app := r.chosen(app); len(app.jobs) > 0 && r.uses(by) {
				plays = append(plays, func() error { return r.playJobs(ctx, app, by, done) })
			}
		}
	}
	return plays
}

func (o options) wants(name string, short bool) bool {
	return o.only.MatchString(name) && (short || !o.short)
}

func (o options) uses(by tool) bool {
	return (o.tool == "" || o.tool == by) && (by == ours || o.peer && !o.replay && !o.supervised)
}

// rig is what all episodes share.
type rig struct {
	options
	transcript           io.Writer
	temp, tools, cuahost string
}

func newRig(ctx context.Context, opts options, progress io.Writer) (r *rig, err error) {
	r = &rig{options: opts, transcript: io.Discard}
	if opts.verbose {
		r.transcript = progress
	}
	const checkout = "../.."
	r.tools, err = filepath.Abs(cmp.Or(os.Getenv("DESKHAND_TOOLS"), filepath.Join(checkout, ".tools")))
	if err != nil {
		return nil, err
	}
	r.cuahost, err = filepath.Abs(filepath.Join(checkout, "bench", "out", "cuahost")) // Where it lasts, it is linked once.
	if err != nil {
		return nil, err
	}
	r.temp, err = os.MkdirTemp("", "deskhand-tasks-")
	if err != nil {
		return nil, err
	}
	output, err := exec.CommandContext(ctx, "go", "build", "-C", checkout, "-buildvcs=false", "-o", r.cuahost, "./cmd/cuahost").CombinedOutput()
	if err != nil {
		_ = os.RemoveAll(r.temp)
		return nil, fmt.Errorf("build cuahost (run this in bench/tasks): %w\n%s", err, output)
	}
	return r, nil
}

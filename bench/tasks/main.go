// Command tasks has scripted policies do real work in real apps through
// Deskhand, and the web part through Playwright MCP too. A policy sees only
// what its tool returns, and the app's own files or requests judge it.
// docs/tasks.md has the method. Run it with `make tasks ARGS=...`.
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
	writeEpisodes(stdout, episodes)
	if met := writeTargets(stdout, targets(episodes)); !met {
		return 1
	}
	return 0
}

func parseOptions(args []string, stderr io.Writer) (opts options, err error) {
	flags := flag.NewFlagSet("tasks", flag.ContinueOnError)
	flags.SetOutput(stderr)
	opts.only = regexp.MustCompile("")
	flags.Func("only", "run the tasks whose names match this `regexp`, such as ^web/ or ^app/", func(pattern string) (err error) {
		opts.only, err = regexp.Compile(pattern)
		return err
	})
	flags.BoolVar(&opts.short, "short", false, "run only the short set, as the tests do")
	flags.BoolVar(&opts.peer, "peer", true, "run the web tasks through Playwright MCP too")
	flags.BoolVar(&opts.accessibility, "accessibility", false, "start Chromium through env(1), so that Deskhand works it by accessibility")
	flags.BoolVar(&opts.firefox, "firefox", false, "have Deskhand do the web tasks in Firefox")
	flags.StringVar((*string)(&opts.confine), "confine", string(m.ConfineNone), "confine Deskhand's desktops to this `level`: none or files")
	flags.StringVar(&opts.trial, "trial", "", "let a language model do the jobs of a real app through a tool, as `TOOL/APP`, such as deskhand/gitea")
	flags.BoolVar(&opts.verbose, "v", false, "print every call and its answer")
	return opts, flags.Parse(args)
}

// playAll plays the chosen tasks one after another. The two tools take turns, so
// that a change in the machine's load falls on both.
func playAll(ctx context.Context, opts options, progress io.Writer) ([]episode, error) {
	r, err := newRig(ctx, opts, progress)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(r.temp)

	var plays []func() (episode, error)
	for _, task := range webTasks {
		if !opts.wants("web/"+task.name, task.short) {
			continue
		}
		plays = append(plays, func() (episode, error) { return r.playWeb(ctx, task, ours) })
		if opts.peer {
			plays = append(plays, func() (episode, error) { return r.playWeb(ctx, task, peer) })
		}
	}
	for _, task := range appTasks {
		if opts.wants("app/"+task.name, task.short) {
			plays = append(plays, func() (episode, error) { return r.playApp(ctx, task) })
		}
	}
	for _, task := range servedTasks {
		if opts.wants("real/"+task.name, false) {
			plays = append(plays, func() (episode, error) { return r.playServed(ctx, task) })
		}
	}
	if len(plays) == 0 {
		return nil, errors.New("no task matches -only")
	}
	var episodes []episode
	for _, play := range plays {
		e, err := play()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		fmt.Fprintf(progress, "%s, %s: %s\n", e.task, e.tool, e.summary())
		episodes = append(episodes, e)
	}
	return episodes, nil
}

func (o options) wants(name string, short bool) bool {
	return o.only.MatchString(name) && (short || !o.short)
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
	r.temp, err = os.MkdirTemp("", "deskhand-tasks-")
	if err != nil {
		return nil, err
	}
	r.cuahost = filepath.Join(r.temp, "cuahost")
	output, err := exec.CommandContext(ctx, "go", "build", "-C", checkout, "-buildvcs=false", "-o", r.cuahost, "./cmd/cuahost").CombinedOutput()
	if err != nil {
		_ = os.RemoveAll(r.temp)
		return nil, fmt.Errorf("build cuahost (run this in bench/tasks): %w\n%s", err, output)
	}
	return r, nil
}

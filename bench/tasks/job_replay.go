package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/script"
)

// A recording is one session that signed in and did a job.
type recording struct {
	steps  []m.Step
	writes []string
}

// replayJobs does each job, makes a script of its session, and runs that on a new
// desktop with the job's other values. The app keeps what the first run left.
func (r *rig) replayJobs(ctx context.Context, app realApp, s *server, done func(episode)) error {
	for _, j := range app.jobs {
		var first episode
		var rec recording
		s.writes.drain()
		err := r.withShift(ctx, app, s, ours, nil, func(sh *shift) (err error) {
			rec.steps, err = sh.record(app, j)
			first = *sh.episode
			return err
		})
		if rec.writes = s.writes.drain(); err != nil {
			return err
		}
		if !first.solved() {
			done(first)
			continue
		}
		err = r.withShift(ctx, app, s, ours, nil, func(sh *shift) error {
			sh.task = first.task
			sh.replay(app, j, rec)
			done(*sh.episode)
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (sh *shift) record(app realApp, j job) (steps []m.Step, err error) {
	d := sh.operator.(*deskhandOperator)
	events := d.engine.SubscribeSteps(d.ctx)
	if err := sh.signIn(app); err != nil {
		return nil, err
	}
	calls := sh.calls
	sh.do(app, j)
	for calls += sh.calls; calls > 0; calls-- {
		event, open := <-events
		if !open {
			return nil, errors.New("the session's steps ended early")
		}
		if event.Steps != nil && (*event.Steps)[0].Action == m.ListWindows { // The desktop's start.
			calls++
		} else if event.Steps != nil {
			steps = append(steps, *event.Steps...)
		}
	}
	return steps, nil
}

func (sh *shift) replay(app realApp, j job, rec recording) {
	d, other := sh.operator.(*deskhandOperator), j.values.other()
	exported, err := script.FromSteps(rec.steps)
	if err == nil {
		fmt.Fprintf(sh.transcript, "script: %s\n", exported)
		exported, err = exported.With(arguments(exported, rec.steps, slices.Concat(app.signIn, j.policy), other), "")
	}
	if err != nil {
		sh.giveUp("%w", err)
	}
	began := time.Now()
	for res := range exported.Run(d.ctx, d.session.DoJSON) {
		if sh.count(string(res.Action), res.Text(), began); !res.OK {
			sh.giveUp("%s: %w", res.Action, res.Err())
		}
		began = time.Now()
	}
	sh.judge(func() error { return j.kept(sh.server, sh.home, other) })
	sh.stray = strays(sh.server.writes.drain(), other, rec.writes, j.values.first())
}

// arguments gives each parameter of a script what the policy would enter there. The policy
// and the session have the same steps in the same order, but for the looks.
func arguments(s script.Script, steps []m.Step, policy []step, v variant) map[string]string {
	policy = slices.DeleteFunc(policy, func(s step) bool { return s.verb == toLook })
	given := map[string]string{}
	for i, done := range steps[:min(len(steps), len(policy))] {
		for _, name := range s.Parameters() {
			if a := done.Again; a != nil && (strings.HasPrefix(a.Text, m.Parameter(name)) || a.Value != nil && strings.HasPrefix(*a.Value, m.Parameter(name))) {
				given[name] = v.expand(policy[i].value)
				if kept := a.Text + valueOr(a.Value); kept != m.Parameter(name) { // Closing newlines stay in the script.
					given[name] = strings.TrimRight(given[name], "\n")
				}
			}
		}
	}
	return given
}

func valueOr(value *string) string {
	if value == nil {
		return ""
	}
	return *value
}

var identifier = regexp.MustCompile(`[0-9a-f-]{32,}|\d+`)

// strays returns the writes of a replay that go where none of the first run's did, but for ids and values.
func strays(replayed []string, other variant, recorded []string, first variant) []string {
	shape := func(write string, v variant) string {
		parts := strings.Split(write, "/")
		for name, value := range v {
			if i := slices.Index(parts, value); i >= 0 {
				parts[i] = "{" + name + "}"
			}
		}
		return identifier.ReplaceAllString(strings.Join(parts, "/"), "0")
	}
	return slices.DeleteFunc(replayed, func(write string) bool {
		return slices.ContainsFunc(recorded, func(known string) bool { return known == write || shape(known, first) == shape(write, other) })
	})
}

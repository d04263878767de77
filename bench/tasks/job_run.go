package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand"
)

// A shift is one browser, signed in to one run of an app.
type shift struct {
	operator
	*episode
	server *server
	home   string
}

// chosen returns the app with only the jobs that the options ask for.
func (o options) chosen(app realApp) realApp {
	app.jobs = slices.DeleteFunc(slices.Clone(app.jobs), func(j job) bool { return !o.wants(app.taskName(j), false) })
	return app
}

func (app realApp) taskName(j job) string { return "real/" + app.name + "/" + j.name }

// playJobs does an app's jobs through one tool, on a fresh copy of the app. They share a
// browser until one fails, since that may leave anything on the screen.
func (r *rig) playJobs(ctx context.Context, app realApp, by tool, done func(episode)) error {
	s, err := r.startApp(ctx, app)
	if err != nil {
		return err
	}
	defer s.close()
	if r.replay {
		return r.replayJobs(ctx, app, s, done)
	}
	var adjust func(*deskhand.Config)
	if r.supervised {
		adjust = s.writes.supervise
	}
	for left := app.jobs; len(left) > 0 && err == nil; {
		err = r.withShift(ctx, app, s, by, adjust, func(sh *shift) error {
			if err := sh.signIn(app); err != nil {
				return err
			}
			for solved := true; solved && len(left) > 0; left = left[1:] {
				s.writes.forgetQuestions()
				sh.do(app, left[0])
				if solved = sh.solved(); r.supervised {
					sh.questions, sh.unasked = s.writes.settle()
				}
				done(*sh.episode)
			}
			return ctx.Err()
		})
	}
	return err
}

// withShift runs work with a browser of its own. adjust may change Deskhand's configuration.
func (r *rig) withShift(ctx context.Context, app realApp, s *server, by tool, adjust func(*deskhand.Config), work func(*shift) error) error {
	if r.trial == "" { // A model takes as long as it takes.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(len(app.jobs)+1)*episodeLimit)
		defer cancel()
	}
	home, err := r.newHome(app.files)
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	e := &episode{tool: by, transcript: r.transcript}
	var failure error
	play := func(op operator) { failure = work(&shift{operator: op, episode: e, server: s, home: home}) }
	switch by {
	case playwright:
		err = r.withPlaywright(ctx, e, home, func(b *playwrightBrowser) { play(&playwrightOperator{b, s.URL}) })
	case agentBrowser:
		b := &agentBrowserOperator{episode: e, ctx: ctx, tools: s.tools, home: home, site: s.URL, content: app.content}
		defer b.close()
		play(b)
	default:
		err = r.withModel(ctx, e, home, adjust, func(p *model) { play(&deskhandOperator{model: p, site: s.URL}) })
	}
	return errors.Join(err, failure)
}

func (sh *shift) signIn(app realApp) error {
	if follow(sh, app.signIn, variant{}); sh.stopped != nil {
		return fmt.Errorf("sign in to %s through %s: %w", app.name, sh.tool, sh.stopped)
	}
	return nil
}

// do makes the shift's episode that of a job.
func (sh *shift) do(app realApp, j job) {
	*sh.episode = episode{task: app.taskName(j), tool: sh.tool, transcript: sh.transcript}
	follow(sh, j.policy, j.values.first())
	sh.judge(func() error { return j.kept(sh.server, sh.home, j.values.first()) })
}

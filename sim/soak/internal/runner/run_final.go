package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
)

// eachCaller visits the callers that are not stuck, a few at a time.
func (r *run) eachCaller(visit func(*caller)) {
	var visits sync.WaitGroup
	for _, c := range r.callers {
		if !c.stuck.Load() {
			r.slots <- struct{}{}
			visits.Go(func() {
				visit(c)
				<-r.slots
			})
		}
	}
	visits.Wait()
}

func (r *run) recover() {
	r.probes.disarm()
	r.storeOutage.wait()
	r.logOutage.wait()
	for _, c := range r.callers { // All first: a probe that hangs on one desktop can hold up every session.
		c.world.heal()
	}
	r.eachCaller((*caller).recover)
	r.eachCaller(func(c *caller) {
		c.within("closing the session", func() {
			if err := c.client.close(context.Background()); err != nil {
				r.violate(check.NothingLeftBehind, "%v", err)
			}
		})
	})
	if slices.ContainsFunc(r.callers, func(c *caller) bool { return c.stuck.Load() }) {
		return // Its session is still open.
	}
	r.awaitNone("after the sessions were closed", func() []string {
		return append(r.probes.living(sessionActors), r.processes(func(c *caller) bool { return c.desk() != nil })...)
	})
}

// processes names those that the chosen callers' worlds still have.
func (r *run) processes(chosen func(*caller) bool) (left []string) {
	for _, c := range r.callers {
		if !chosen(c) {
			continue
		}
		if n := c.world.running(); n > 0 {
			left = append(left, fmt.Sprintf("%d processes of %s", n, c.session))
		}
	}
	return left
}

// closeInMidCall opens the first sessions again, to close the engines under their calls.
func (r *run) closeInMidCall() {
	var begun, ended sync.WaitGroup
	for _, c := range r.callers[:min(len(r.callers), len(settings))] {
		if c.stuck.Load() {
			continue
		}
		begun.Add(1)
		ready := sync.OnceFunc(begun.Done)
		ended.Go(func() {
			defer ready()
			c.within("a call that the engine closed under", func() { c.lastCall(ready) })
		})
	}
	begun.Wait()
	time.Sleep(r.CallTimeout / 100)
	r.closeEngines()
	ended.Wait()
}

func (r *run) closeEngines() {
	for _, engine := range r.engines {
		if err := engine.Close(); err != nil {
			r.violate(check.NothingLeftBehind, "%v", err)
		}
	}
	r.engines = nil
	r.store.checkIdle()
	if left := r.processes(func(*caller) bool { return true }); left != nil {
		r.violate(check.NothingLeftBehind, "Close returned before these had ended: %s", strings.Join(left, "; "))
	}
}

func (r *run) tearDown() (err error) {
	if r.engines != nil {
		r.closeEngines()
	}
	r.watchers.Wait()
	for _, c := range r.callers {
		c.record() // Something may have landed since the last call.
		c.mu.Lock()
		err = errors.Join(err, c.world.close())
		c.mu.Unlock()
	}
	if r.closeStore != nil {
		r.findSecretsInFiles(r.storeDir())
		err = errors.Join(err, r.closeStore())
	}
	if r.dir != "" {
		err = errors.Join(err, os.RemoveAll(r.dir))
	}
	return err
}

// awaitNone gives what is already on its way out the time to go.
func (r *run) awaitNone(when string, list func() []string) {
	deadline := time.Now().Add(2*r.CallTimeout + r.Slack)
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		left := list()
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			r.violate(check.NothingLeftBehind, "%d things were left %s: %s", len(left), when, strings.Join(left[:min(len(left), 5)], "; "))
			return
		}
		time.Sleep(pause)
	}
}

package actors

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/messages"
)

// job runs one call on its caller's goroutine, so that the tool can be
// straight-line code and no actor waits on I/O. (A goroutine of its own cost
// two wake-ups and a growing stack each time.) It borrows the session's view
// and label, and hands them back when it is done. It is the tool's Host.
type job struct {
	*Session
	call   *call
	self   *actor.PID // the Session actor
	config *sessionConfig
	view   computer.View
	label  string

	lease     *generation // nil while it has no driver
	seat      *seatClaim
	unsettled *flight // a call that the driver may still be carrying out
	wrote     bool    // an input may have reached the driver
	served    bool    // the leased driver has answered
}

var _ computer.Host = (*job)(nil)

const callTask = "a call"

// run returns as early as it can, but lets the next call in only when nothing
// of this one can still land.
func (j *job) run() messages.Result {
	defer j.tasks.done(callTask)
	j.enter(j.lease)
	res := j.perform(j.call.ctx)
	j.call.announce(&res)
	if j.unsettled == nil {
		j.handBack()
		return res
	}
	j.tasks.run(callTask, func() {
		defer j.handBack()
		j.settle(nil)
	})
	return res
}

func (j *job) handBack() {
	j.LeaveSeat()
	j.sys.send(j.self, jobDone{view: j.view, label: j.label, served: j.served})
	j.sys.send(j.bridge, callDone{j.call})
}

func (j *job) perform(ctx context.Context) (res messages.Result) {
	c := j.call
	defer func() {
		if reason := recover(); reason != nil {
			j.sys.logPanic("a call", reason)
			err := failure(errDropped)
			if j.wrote {
				err.Outcome = messages.Unknown
				j.view.RequireCapture()
			}
			res = computer.Failed(c.kind(), err)
		}
	}()
	tool := computer.Tool{Settings: &j.sys.desk.tool, Host: j, View: &j.view, Session: j.id, DriverSettings: j.config.DriverSettings}
	switch {
	case ctx.Err() != nil:
		return computer.Failed(c.kind(), interrupted(ctx))
	case c.plan != nil:
		res = tool.Run(ctx, c.plan)
	case c.raw != nil:
		res = tool.Raw(ctx, c.raw)
	default:
		var err error
		if c.catalog, err = j.Connect(ctx); err != nil {
			return computer.Failed("", err)
		}
		return messages.Result{OK: true}
	}
	if ctx.Err() != nil && errors.Is(context.Cause(ctx), errPaused) {
		j.withhold(&res)
	}
	return res
}

// withhold discards what was seen once a person had taken the screen. What
// happened to an input is still told.
func (j *job) withhold(res *messages.Result) {
	j.Keep(nil)
	if !j.wrote && !recalled(*res) {
		*res = computer.Failed(res.Action, errPaused)
		return
	}
	res.Screen = messages.Screen{}
	for i := range res.Steps {
		res.Steps[i].Screen, res.Steps[i].Windows = messages.Screen{}, nil
	}
}

// recalled reports whether res tells of an earlier call's input.
func recalled(res messages.Result) bool {
	return res.Replayed || slices.ContainsFunc(res.Steps, recalled)
}

func (j *job) question(key, app string) question {
	return question{key: key, app: app, scope: j.scope, bypass: j.config.Bypass, run: j.config.Run, approver: j.config.Approver}
}

func (j *job) Approve(ctx context.Context, key, app string, describe func() messages.ApprovalRequest) (bool, error) {
	return j.sys.approve(ctx, j.question(key, app), describe)
}

func (j *job) Precheck(ctx context.Context, key string) error {
	return j.sys.foresee(ctx, j.question(key, ""))
}

func (j *job) TakeSeat(ctx context.Context) error {
	if j.seat != nil {
		return nil
	}
	j.seat = &seatClaim{newRequest[struct{}](), j.config.seat}
	j.sys.send(j.sys.root, takeSeat{j.seat})
	waiting, cancel := context.WithTimeout(ctx, j.sys.opts.QueueTimeout)
	defer cancel()
	_, err := j.seat.await(waiting, j.ctx)
	if err == nil {
		return nil
	}
	j.LeaveSeat()
	if ctx.Err() == nil && waiting.Err() != nil {
		return notSent(messages.CodeOverloaded, "other sessions kept this display's foreground for %v", j.sys.opts.QueueTimeout)
	}
	return err
}

// LeaveSeat keeps the seat while an input may still land. run leaves it later.
func (j *job) LeaveSeat() {
	if j.seat != nil && j.unsettled == nil {
		j.sys.send(j.sys.root, leaveSeat{j.seat})
		j.seat = nil
	}
}

func (j *job) Keep(img *messages.Image) { j.sys.desk.screenshots.keep(j.scope, img) }
func (j *job) Kept() *messages.Image    { return j.LastScreenshot() }

func (j *job) Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return interrupted(ctx)
	}
	return nil
}

func (j *job) ActiveWindow(ctx context.Context) int64 {
	if driver := j.sys.opts.Driver; j.lease == nil || driver.InProcess != nil || len(driver.Sandbox) > 0 {
		return 0 // The driver's display is not one that this process can ask.
	}
	return desktop.ActiveWindow(ctx, slices.Concat(j.sys.opts.Driver.Env, j.lease.env))
}

package actors

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	"github.com/deskhand-engine/deskhand/messages"
)

var (
	errCongested = errors.New("the way to the driver's daemon failed")
	errOutdated  = errors.New("the driver's daemon was replaced by another release")
)

// attempt is one write to one driver, and what came of it.
type attempt struct {
	fate  fate
	lease *generation
	args  []byte
	reply driverio.Reply
	err   error
}

func (j *job) enter(g *generation) {
	if j.lease, j.served = g, false; g == nil {
		j.view.Enter(0)
	} else {
		j.view.Enter(g.number)
	}
}

// lose gives a driver up. Its cause reaches logs, so it never quotes the driver.
func (j *job) lose(g *generation, cause error) {
	j.sys.send(j.self, driverLost{g, cause})
	j.enter(nil)
}

// Connect's loop is bounded by the restart budget, which each turn draws on.
func (j *job) Connect(ctx context.Context) (*driverio.Catalog, error) {
	for {
		if j.lease == nil {
			msg := needDriver{newRequest[*generation]()}
			j.sys.send(j.self, msg)
			g, err := msg.await(ctx, j.ctx)
			if err != nil {
				return nil, err
			}
			j.enter(g)
		}
		g := j.lease
		if g.driver.Err() == nil {
			return g.driver.Catalog(), nil
		}
		// Its Lifecycle is about to report the loss, with the exit status.
		j.enter(nil)
		select {
		case <-g.reaped:
		case <-ctx.Done():
			return nil, interrupted(ctx)
		}
	}
}

func (j *job) Call(ctx context.Context, req computer.Request) (driverio.Reply, error) {
	for h := (history{}); ; {
		args, err := j.ready(ctx, req)
		if err != nil {
			return driverio.Reply{}, err
		}
		a := j.try(ctx, req, args)
		switch nextMove(a.fate, req.IsRead(), computer.IsLifecycle(req.Tool), h) {
		case moveResend:
			h.resent = true
		case moveCLI:
			return j.fallBack(ctx, req, a)
		case moveRevive:
			h.revived = true
			if j.view.RetireCapture(); j.label == "" || !j.declare(ctx) {
				return a.reply, nil
			}
			if req.Binding == computer.ToCapture {
				return driverio.Reply{}, &messages.Error{Outcome: messages.Refused, Code: messages.CodeFreshStateRequired,
					Message: "the driver's session had ended, and reviving it retired the capture; capture again"}
			}
		case moveReport:
			return j.report(ctx, req, a)
		}
	}
}

// ready returns req's arguments for a driver that can take them now.
func (j *job) ready(ctx context.Context, req computer.Request) ([]byte, error) {
	for redeclared := false; ; redeclared = true {
		if j.settle(ctx.Done()); ctx.Err() != nil {
			return nil, interrupted(ctx)
		}
		catalog, err := j.Connect(ctx)
		if err != nil {
			return nil, err
		}
		// A driver may have been started before the label last changed.
		if g := j.lease; j.label == "" {
			g.offered, g.declared = "", false
		} else if g.offered != j.label && !redeclared {
			j.declare(ctx)
			continue
		}
		if err := j.view.Holds(req.Binding); err != nil {
			return nil, err
		}
		return req.Encode(catalog, j.lease.label())
	}
}

// declare starts or revives the label on the leased driver.
func (j *job) declare(ctx context.Context) bool {
	g, req := j.lease, computer.StartSession(j.label)
	args, err := req.Encode(g.driver.Catalog(), "")
	accepted := false
	if err == nil {
		wrote := j.wrote
		a := j.try(ctx, req, args)
		j.wrote, accepted = wrote, a.fate == fateAnswered && a.err == nil && !a.reply.IsError
	}
	g.offered, g.declared = j.label, accepted || g.declared && g.offered == j.label
	return accepted
}

// try writes a request once, and waits for its reply.
func (j *job) try(ctx context.Context, req computer.Request, args []byte) attempt {
	g, limit := j.lease, j.sys.opts.CallTimeout+req.Patience
	a, deadline := attempt{lease: g, args: args}, time.Now().Add(limit)
	pending, err := g.driver.SendBy(ctx, deadline, req.Tool, args)
	if errors.Is(err, driverio.ErrNotSent) {
		if a.fate, a.err = fateUnwritten, err; ctx.Err() != nil {
			return a
		}
		switch {
		case errors.Is(err, driverio.ErrClosed) || g.driver.Err() != nil:
		case time.Now().Before(deadline):
			a.fate = fateUnfit
			return a
		default:
			a.fate, a.err = fateDeaf, fmt.Errorf("the driver read nothing for %v", limit)
		}
		j.lose(g, a.err)
		return a
	}
	j.wrote = j.wrote || !req.IsRead()
	if err == nil {
		g.overdue.Reset(time.Until(deadline))
		select {
		case <-pending.Done():
		case <-ctx.Done():
		case <-g.overdue.C:
		}
		if isClosed(pending.Done()) {
			if a.reply, err = pending.Reply(); !errors.Is(err, driverio.ErrClosed) {
				return j.answered(req, a, err)
			}
		}
	}

	j.unsettled = &flight{lease: g, deadline: deadline}
	switch {
	case ctx.Err() != nil && err == nil: // The driver may be healthy, and gets its full time.
		a.fate, j.unsettled.pending = fateAbandoned, pending
		return a
	case ctx.Err() != nil:
		a.fate, a.err = fateAbandoned, err
	case !time.Now().Before(deadline):
		a.fate, a.err = fateTimedOut, fmt.Errorf("the driver did not answer %s within %v", req.Tool, limit)
	default:
		a.fate, a.err = fateDropped, err
	}
	j.lose(g, a.err)
	return a
}

func (j *job) answered(req computer.Request, a attempt, err error) attempt {
	j.served, a.err = true, err
	switch {
	case isCongested(a.reply, err):
		if a.fate = fateCongested; !req.IsRead() {
			j.distrust(a.lease)
		}
	case err == nil && computer.SessionEnded(req.Tool, a.args, a.reply):
		a.fate = fateEnded
	case err == nil && !a.lease.driver.OwnsInput() && computer.CatalogOutdated(a.lease.driver.Catalog(), req.Tool, a.reply):
		a.fate = fateOutdated
		j.lose(a.lease, errOutdated)
	case err == nil && !a.reply.IsError && computer.IsLifecycle(req.Tool):
		j.relabel(req.Tool, jsonscan.Value(a.args).Get("session").Text())
	}
	return a
}

func isCongested(reply driverio.Reply, err error) bool {
	if err != nil {
		return driverio.Congested(err.Error())
	}
	return reply.IsError && driverio.Congested(reply.Text())
}

// distrust ends a private daemon that may still be carrying an input out.
func (j *job) distrust(g *generation) {
	if g.config.privateDaemon {
		j.unsettled = &flight{lease: g}
		j.lose(g, errCongested)
	}
}

// relabel follows a start_session or end_session that the driver accepted.
func (j *job) relabel(tool, label string) {
	if tool == "end_session" {
		if label != j.lease.label() {
			return
		}
		label = ""
	} else if label == "" {
		return
	}
	j.label, j.lease.offered, j.lease.declared = label, label, label != ""
	j.view.RetireCapture()
}

// fallBack sends a congested read through the command line.
func (j *job) fallBack(ctx context.Context, req computer.Request, a attempt) (driverio.Reply, error) {
	reply, err := j.byCLI(ctx, req.Tool, a.args, cliAttempts)
	if _, ours := errors.AsType[*messages.Error](err); err == nil || ours {
		return reply, err
	}
	j.lose(a.lease, errCongested) // A new proxy can find, or start, a daemon that the old one lost.
	return reply, &messages.Error{Outcome: messages.Refused, Code: messages.CodeDriverUnavailable, Cause: err,
		Message: fmt.Sprintf("%v, and so did its command line (%v); see `engine doctor`", errCongested, err)}
}

func (j *job) CallByCLI(ctx context.Context, req computer.Request) (driverio.Reply, error) {
	args, err := j.ready(ctx, req)
	if err != nil {
		return driverio.Reply{}, err
	}
	return j.byCLI(ctx, req.Tool, args, 1)
}

func (j *job) byCLI(ctx context.Context, tool string, args []byte, attempts uint64) (driverio.Reply, error) {
	msg := &cliCall{newRequest[driverio.Reply](), ctx, j.lease.driver, tool, args, attempts}
	j.sys.send(j.self, msg)
	reply, err := msg.await(ctx, j.ctx)
	if err != nil && ctx.Err() != nil {
		err = interrupted(ctx)
	}
	return reply, err
}

package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	"github.com/deskhand-engine/deskhand/messages"
)

const cliAttempts = 4

var (
	errCongested       = errors.New("the way to the driver's daemon failed")
	errTextInArguments = errors.New("it was not tried, as every process could read the call's text there")
	errNotRevived      = errors.New("the driver's session has ended, and could not be revived")
	errOutdated        = errors.New("the driver's daemon was replaced by another release")
	errUnlisted        = errors.New("the driver did not list its tools when it started")
)

// attempt is one write to one driver, and what came of it.
type attempt struct {
	generation *Generation
	args       []byte
	isInput    bool

	end   ending
	reply driverclient.Reply
	err   error
}

func (a attempt) mayHaveStoppedHalfway() bool {
	return a.isInput && (a.end != answered || a.err != nil || a.reply.IsError)
}

// Call implements backends.Host.
func (w *Worker) Call(ctx context.Context, req driver.Request) (_ driverclient.Reply, err error) {
	defer func() {
		if err == nil || surface.Answered(err) {
			w.State.View.NoteAnswer()
		}
	}()
	for h := (history{}); ; {
		args, err := w.encode(ctx, req)
		if err != nil {
			return driverclient.Reply{}, err
		}
		if !req.IsRead() {
			w.beginInput(ctx, req.Tool)
		}
		a := w.try(ctx, req, args, !req.IsRead())
		if a.mayHaveStoppedHalfway() {
			w.pressing.cutShort = true
		}
		switch nextMove(a.end, req.IsRead(), raw.IsLifecycle(req.Tool), h) {
		case moveResend:
			h.resent = true
		case moveCLI:
			if h.resent || !raw.HoldsText(args) {
				return w.fallBack(ctx, req, a)
			}
			h.resent = true // The command line is closed to it, so it gets a second try here.
		case moveRevive:
			h.revived = true
			revived := w.revive(ctx)
			if !revived && !req.IsRead() {
				return a.reply, nil
			}
			if req.Binding == surface.ToCapture {
				return driverclient.Reply{}, &messages.Error{Outcome: messages.Refused, Code: messages.CodeFreshStateRequired,
					Message: "the driver's session had ended, and reviving it retired the capture; capture again"}
			}
		case moveReplace:
			h.resent = true
			w.distrust(a.generation, errNotRevived)
			if !req.IsRead() {
				return a.reply, nil
			}
		case moveReport:
			return w.report(ctx, req, a)
		}
	}
}

// try writes a request once, and waits for its reply.
func (w *Worker) try(ctx context.Context, req driver.Request, args []byte, isInput bool) attempt {
	g, limit := w.lease, w.CallTimeout+req.Patience
	a, deadline := attempt{generation: g, args: args, isInput: isInput}, time.Now().Add(limit)
	if isInput && !w.mayWrite(ctx, !g.Driver.OwnsInput()) {
		a.end, a.err = unwritten, ctx.Err()
		return a
	}
	_, span := w.Tracer.Start(ctx, "deskhand.driver.call")
	defer span.End()
	if span.IsRecording() {
		span.SetAttributes(attribute.String("deskhand.tool", string(raw.Kind(req.Tool))), attribute.Int64("deskhand.generation", int64(g.Number)))
	}

	if !isInput {
		w.Step("write")
	}
	g.Idle.Store(false)
	bounded, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	pending, err := g.Driver.Send(bounded, req.Tool, args)
	if errors.Is(err, driverclient.ErrNotSent) {
		return w.notWritten(ctx, a, err, deadline, limit)
	}
	w.wrote = w.wrote || isInput
	// It is noted at once, so that not even a panic lets the next call overtake it.
	w.unanswered = &unanswered{generation: g, pending: pending, deadline: deadline, isInput: isInput}
	if err == nil {
		select {
		case <-pending.Done():
		case <-bounded.Done():
		}
		w.Step("reply")
		if task.IsClosed(pending.Done()) {
			a.reply, err = pending.Reply()
			if !errors.Is(err, driverclient.ErrClosed) {
				return w.replied(req, a, err)
			}
		}
	}
	switch {
	case ctx.Err() != nil && err == nil: // The driver may be healthy, and gets its full time.
		a.end = abandoned
		return a
	case ctx.Err() != nil:
		a.end, a.err = abandoned, err
	case !time.Now().Before(deadline):
		a.end, a.err = timedOut, fmt.Errorf("the driver did not answer %s within %v", req.Tool, limit)
	default:
		a.end, a.err = dropped, err
	}
	w.distrust(g, a.err)
	return a
}

// notWritten ends an attempt of which not one byte was written.
func (w *Worker) notWritten(ctx context.Context, a attempt, err error, deadline time.Time, limit time.Duration) attempt {
	g := a.generation
	w.requestOver(g, a.isInput)
	a.end, a.err = unwritten, err
	switch {
	case ctx.Err() != nil:
	case errors.Is(err, driverclient.ErrClosed) || g.Driver.Err() != nil:
		w.distrust(g, a.err)
	case time.Now().Before(deadline):
		a.end = tooLarge
	default:
		a.end, a.err = unread, fmt.Errorf("the driver read nothing for %v", limit)
		w.distrust(g, a.err)
	}
	return a
}

// replied ends an attempt that got a reply, or an error in place of one.
func (w *Worker) replied(req driver.Request, a attempt, err error) attempt {
	g := a.generation
	w.unanswered, w.State.Served, a.err = nil, g.Number, err
	if g.isCongested(a.reply, err) {
		a.end = congested
		w.lostInDaemon(g, a.isInput)
		return a
	}
	w.requestOver(g, a.isInput)
	label := func() string { return jsonscan.Value(a.args).Get("session").Text() }
	switch {
	case err != nil:
	case driver.SessionEnded(req.Tool, a.args, a.reply) && (label() == "" || label() == g.Label()):
		a.end = sessionEnded
	case !g.Driver.OwnsInput() && driver.CatalogOutdated(g.Driver.Catalog(), req.Tool, a.reply):
		a.end = outdated
		w.distrust(g, errOutdated)
	case !a.reply.IsError && raw.IsLifecycle(req.Tool) && a.isInput:
		w.relabel(req.Tool, label())
	}
	return a
}

// requestOver notes that a request can take effect no more.
func (w *Worker) requestOver(g *Generation, isInput bool) {
	g.Idle.Store(true)
	if isInput {
		w.Ticket.SetMayStillLand(false)
	}
}

// lostInDaemon deals with a request that a congested daemon may yet carry out.
// If it is an input, a private daemon is ended, and a shared one cannot be.
func (w *Worker) lostInDaemon(g *Generation, isInput bool) {
	switch {
	case !isInput:
		g.Idle.Store(true)
	case g.PrivateDaemon:
		w.distrust(g, errCongested)
	default:
		g.Idle.Store(true)
		w.Ticket.SetMayStillLand(true)
	}
}

// isCongested goes by a tool's own error only if there is a daemon to be congested.
// A program that the driver runs, such as ImageMagick's import, can fail in the same words.
func (g *Generation) isCongested(reply driverclient.Reply, err error) bool {
	if err != nil {
		return driverclient.Congested(err.Error())
	}
	return reply.IsError && (g.PrivateDaemon || !g.Driver.OwnsInput()) && driverclient.Congested(reply.Text())
}

// fallBack sends a congested read through the command line.
func (w *Worker) fallBack(ctx context.Context, req driver.Request, a attempt) (driverclient.Reply, error) {
	reply, err := w.byCLI(ctx, req.Tool, a.args, cliAttempts)
	if _, ours := errors.AsType[*messages.Error](err); err == nil || ours {
		return reply, err
	}
	w.distrust(a.generation, errCongested) // A new proxy can find, or start, a daemon that the old one lost.
	return reply, &messages.Error{Outcome: messages.Refused, Code: messages.CodeDriverUnavailable, Cause: err,
		Message: fmt.Sprintf("%v, and so did its command line (%v); see `engine doctor`", errCongested, err)}
}

// CallByCLI implements backends.Host.
func (w *Worker) CallByCLI(ctx context.Context, req driver.Request) (driverclient.Reply, error) {
	args, err := w.encode(ctx, req)
	if err != nil {
		return driverclient.Reply{}, err
	}
	return w.byCLI(ctx, req.Tool, args, 1)
}

func (w *Worker) byCLI(ctx context.Context, tool string, args []byte, attempts uint64) (driverclient.Reply, error) {
	if raw.HoldsText(args) {
		return driverclient.Reply{}, errTextInArguments
	}
	_, span := w.Tracer.Start(ctx, "deskhand.driver.cli")
	defer span.End()
	reply, err := w.Session.CallByCLI(ctx, w.lease.Driver, tool, args, attempts)
	if err != nil && ctx.Err() != nil {
		err = callerr.Ended(ctx)
	}
	return reply, err
}

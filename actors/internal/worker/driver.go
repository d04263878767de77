package worker

import (
	"context"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/messages"
)

// use moves the worker to a driver, or to none.
func (w *Worker) use(g *Generation) {
	w.lease = g
	if g == nil {
		w.State.View.Enter(0)
		return
	}
	w.State.View.Enter(g.Number)
}

// distrust gives a driver up. The call is not over, and asks for no other
// driver, until this one has been reaped.
func (w *Worker) distrust(g *Generation, cause error) {
	if w.unanswered == nil {
		w.unanswered = &unanswered{generation: g}
	}
	w.unanswered.pending = nil
	g.Distrust(cause)
	w.use(nil)
}

// replaceIfUnlisted gives up a driver that did not list its tools, once that has
// cost a call. The cause may have passed, as when a shared daemon was restarting.
func (w *Worker) replaceIfUnlisted(res *messages.Result) {
	if res.Code != messages.CodeForegroundUnsupported || res.Replayed || w.lease == nil || w.lease.Driver.Catalog() != nil {
		return
	}
	w.distrust(w.lease, errUnlisted)
	res.Message = errUnlisted.Error() + ", so it is being replaced; capture, and try again"
}

// Connect implements computer.Host. Its loop is bounded by the restart budget,
// on which each dead driver draws.
func (w *Worker) Connect(ctx context.Context) (*driverclient.Catalog, error) {
	for {
		if !w.awaitUnanswered(ctx.Done()) {
			return nil, callerr.Ended(ctx)
		}
		if w.lease == nil {
			_, span := w.Tracer.Start(ctx, "deskhand.driver.start")
			g, err := w.Session.Driver(ctx)
			span.End()
			if err != nil {
				return nil, err
			}
			w.use(g)
		}
		if err := w.checkDesktop(ctx); err != nil {
			return nil, err
		}
		if w.lease.Driver.Err() == nil {
			return w.lease.Driver.Catalog(), nil
		}
		// Its Lifecycle is about to fail by itself, and has the exit status to tell.
		w.unanswered = &unanswered{generation: w.lease}
		w.use(nil)
	}
}

// DriverVersion implements backends.Host.
func (w *Worker) DriverVersion() string {
	if w.lease == nil {
		return ""
	}
	return w.lease.Driver.Version()
}

// encode returns req's arguments for a driver that can take them now.
func (w *Worker) encode(ctx context.Context, req driver.Request) ([]byte, error) {
	for declared := false; ; declared = true {
		if ctx.Err() != nil {
			return nil, callerr.Ended(ctx)
		}
		catalog, err := w.Connect(ctx)
		if err != nil {
			return nil, err
		}
		// A driver may have been started before the label last changed.
		if w.State.Label == "" {
			w.lease.setLabel("", "")
		} else if !w.lease.wasDeclared(w.State.Label) && !declared {
			w.lease.Declare(w.State.Label, w.caller(ctx))
			continue
		}
		if err := w.State.View.Holds(req.Binding); err != nil {
			return nil, err
		}
		return req.Encode(catalog, w.lease.Label())
	}
}

// caller returns a function that sends a start_session to the leased driver.
func (w *Worker) caller(ctx context.Context) func(driver.Request) (driverclient.Reply, bool) {
	return func(req driver.Request) (driverclient.Reply, bool) {
		args, err := req.Encode(w.lease.Driver.Catalog(), "")
		if err != nil {
			return driverclient.Reply{}, false
		}
		a := w.try(ctx, req, args, false)
		return a.reply, a.end == answered && a.err == nil && !a.reply.IsError
	}
}

// revive starts again the two sessions that idleness ends: the label's, and the
// implicit one of the calls that take no label. A driver that revives neither
// would refuse every call from now on, so it is given up.
func (w *Worker) revive(ctx context.Context) bool {
	g := w.lease
	w.State.View.RetireCapture()
	revived := g.Label() != "" && g.Declare(w.State.Label, w.caller(ctx))
	if w.lease == g && ctx.Err() == nil {
		_, implicit := w.caller(ctx)(driver.StartSession(""))
		revived = revived || implicit
	}
	if w.lease != g || ctx.Err() != nil {
		return false
	}
	if !revived {
		w.distrust(g, errNotRevived)
	}
	return revived
}

// relabel follows a start_session or end_session that the driver accepted.
func (w *Worker) relabel(tool, label string) {
	if tool == "end_session" {
		if label != w.lease.Label() {
			return
		}
		label = ""
	} else if label == "" {
		return
	}
	w.State.Label = label
	w.lease.setLabel(label, label)
	w.State.View.RetireCapture()
}

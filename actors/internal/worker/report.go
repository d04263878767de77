package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/messages"
)

// JSON-RPC errors that are raised before a tool is run.
const (
	rpcInvalidRequest = -32600
	rpcInvalidParams  = -32602
)

// report turns the last attempt into what the tool is told.
func (w *Worker) report(ctx context.Context, req driver.Request, a attempt) (driverclient.Reply, error) {
	err := &messages.Error{Outcome: messages.Unknown, Code: messages.CodeTransportOutcomeUnknown, Cause: a.err}
	switch a.end {
	case answered, sessionEnded, outdated:
		rpc, failed := errors.AsType[*driverclient.RPCError](a.err)
		if !failed {
			return a.reply, a.err
		}
		err.Code, err.Message = messages.CodeDriverError, fmt.Sprintf("the driver answered with an error: %.2000s", rpc.Message)
		if req.IsRead() || rpc.Code <= rpcInvalidRequest && rpc.Code >= rpcInvalidParams {
			err.Outcome = messages.Refused
		}
	case unwritten, unread:
		if ctx.Err() != nil {
			return a.reply, callerr.Ended(ctx)
		}
		err.Outcome, err.Code, err.Message = messages.NotSent, messages.CodeDriverUnavailable, fmt.Sprintf("nothing was sent (%v); the driver is being replaced", a.err)
	case tooLarge:
		return a.reply, callerr.NotSent(messages.CodeInvalidAction, "the arguments are too large or too deeply nested (%v)", a.err)
	case dropped:
		err.Message = fmt.Sprintf("the connection ended before the driver answered (%v); the driver is being replaced", a.err)
	case timedOut:
		err.Code, err.Message = messages.CodeTimeoutOutcomeUnknown, fmt.Sprintf("%v; it is being replaced", a.err)
	case congested:
		err.Message = errCongested.Error() + " while it had this input"
	case abandoned:
		err = callerr.AfterWrite(callerr.Ended(ctx))
	}
	// A close stops the driver, and that news can overtake the call's cancellation.
	if lost := a.end == unwritten || a.end == dropped || a.end == congested; lost && w.Session.Closing() {
		err.Code, err.Message = messages.CodeClosed, "the call was cut short: "+callerr.ErrClosed.Message
	}
	if err.Outcome == messages.Unknown && a.isInput && w.Ticket.Progress().MayStillLand {
		warnMayStillLand(err)
	}
	return driverclient.Reply{}, err
}

// CutShort is the error of a call that ends without its worker's reply.
func CutShort(reason error, p call.Progress) error {
	if !p.Written {
		err := callerr.From(reason)
		if p.Refused {
			err.Outcome = messages.Refused
		}
		return err
	}
	err := callerr.AfterWrite(reason)
	if p.MayStillLand {
		warnMayStillLand(err)
	}
	return err
}

func warnMayStillLand(err *messages.Error) {
	err.Message += ". The process that executes input is not the engine's to stop, so the input may still land"
	err.Cause = errors.Join(err.Cause, computer.ErrMayStillLand)
}

package actors

import (
	"context"
	"errors"
	"fmt"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/messages"
)

// JSON-RPC errors that are raised before a tool is run.
const (
	rpcInvalidRequest = -32600
	rpcInvalidParams  = -32602
)

// report turns the last attempt into what the tool is told.
func (j *job) report(ctx context.Context, req computer.Request, a attempt) (driverio.Reply, error) {
	err := &messages.Error{Outcome: messages.Unknown, Code: messages.CodeTransportOutcomeUnknown, Cause: a.err}
	canStop := a.lease.driver.OwnsInput()
	switch a.fate {
	case fateAnswered, fateEnded, fateOutdated:
		rpc, failed := errors.AsType[*driverio.RPCError](a.err)
		if !failed {
			return a.reply, a.err
		}
		err.Code, err.Message, canStop = messages.CodeDriverError, fmt.Sprintf("the driver answered with an error: %.2000s", rpc.Message), true
		if req.IsRead() || rpc.Code <= rpcInvalidRequest && rpc.Code >= rpcInvalidParams {
			err.Outcome = messages.Refused
		}
	case fateUnwritten, fateDeaf:
		if ctx.Err() != nil {
			return a.reply, interrupted(ctx)
		}
		err.Outcome, err.Code, err.Message = messages.NotSent, messages.CodeDriverUnavailable, fmt.Sprintf("nothing was sent (%v); the driver is being replaced", a.err)
	case fateUnfit:
		return a.reply, notSent(messages.CodeInvalidAction, "the arguments are too large or too deeply nested (%v)", a.err)
	case fateDropped:
		err.Message = fmt.Sprintf("the connection ended before the driver answered (%v); the driver is being replaced", a.err)
	case fateTimedOut:
		err.Code, err.Message = messages.CodeTimeoutOutcomeUnknown, fmt.Sprintf("%v; it is being replaced", a.err)
	case fateCongested:
		err.Message, canStop = errCongested.Error()+" while it had this input", canStop && a.lease.config.privateDaemon
	case fateAbandoned:
		err = interrupted(ctx)
		err.Outcome, err.Message = messages.Unknown, "the call was already written when it was cut short: "+err.Message
		if errors.Is(err, context.DeadlineExceeded) {
			err.Code = messages.CodeTimeoutOutcomeUnknown
		}
	}
	// A close stops the driver, and that news can overtake the call's cancellation.
	if lost := a.fate == fateUnwritten || a.fate == fateDropped || a.fate == fateCongested; lost && j.ctx.Err() != nil {
		err.Code, err.Message = errClosed.Code, "the call was cut short: "+errClosed.Message
	}
	if err.Outcome == messages.Unknown && !req.IsRead() && !canStop {
		err.Message += ". The process that executes input is not the engine's to stop, so the input may still land"
		err.Cause = errors.Join(err.Cause, computer.ErrMayStillLand)
	}
	return driverio.Reply{}, err
}

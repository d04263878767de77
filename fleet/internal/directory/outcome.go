package directory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// outcomeWait is how long an intent is watched for its outcome.
	outcomeWait = 500 * time.Millisecond
	outcomePoll = 50 * time.Millisecond
)

// withoutReply is the result of a command that was sent and not answered. Once
// its connection has ended, the gate fences that, and the node's records decide.
// A caller who cannot wait for this is told that anything is possible.
func (d *Directory) withoutReply(ctx context.Context, node string, conn *link.Conn, cmd *port.Command) messages.Result {
	kind := cmd.Kind()
	if mayChange(cmd) && conn.HasEnded() {
		if inputs, err := d.fencedInputs(ctx, node, conn.Epoch, cmd.CallID); err == nil {
			return judge(kind, node, inputs)
		}
	}
	err := noReply(node, mayChange(cmd))
	if cmd.Op == port.BeginUpload || cmd.Op == port.WriteChunk { // Only the PutFile that would follow changes anything.
		err = unreachable(node)
	}
	if ctx.Err() != nil {
		reason := ended(ctx)
		err.Code, err.Message, err.Cause = reason.Code, reason.Message+"; "+err.Message, errors.Join(err.Cause, reason.Cause)
		if errors.Is(reason, context.DeadlineExceeded) && err.Outcome == messages.Unknown {
			err.Code = messages.CodeTimeoutOutcomeUnknown
		}
	}
	return computer.Failed(kind, err)
}

// mayChange reports whether cmd can be an input, and so commit an intent.
func mayChange(cmd *port.Command) bool {
	if cmd.Op == port.Act {
		row, err := action.Find(cmd.Plan.Kind)
		return err != nil || row.Effect != action.Looks
	}
	return cmd.Op == port.CallRaw || cmd.Op == port.PutFile
}

func noReply(node string, mayStillLand bool) *messages.Error {
	err := &messages.Error{Outcome: messages.Unknown, Code: messages.CodeTransportOutcomeUnknown, Message: fmt.Sprintf("the call was sent to node %s, which did not answer", node)}
	if mayStillLand {
		err.Message, err.Cause = err.Message+", so the input may still land", computer.ErrMayStillLand
	}
	return err
}

// fencedInputs returns all that a call will ever have begun.
func (d *Directory) fencedInputs(ctx context.Context, node string, epoch link.Epoch, call string) ([]records.Input, error) {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	inputs, err := d.records.FenceCall(ctx, node, epoch, call)
	for waited := time.Duration(0); err == nil && waited < outcomeWait && slices.ContainsFunc(inputs, isPending); waited += outcomePoll {
		select {
		case <-time.After(outcomePoll):
			inputs, err = d.records.FenceCall(ctx, node, epoch, call)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return inputs, err
}

func isPending(in records.Input) bool { return in.Entry.Pending }

// judge turns the inputs of a call that can begin no more into its result.
func judge(kind messages.Kind, node string, inputs []records.Input) messages.Result {
	var landed, refused []messages.JournalEntry
	for _, in := range inputs {
		switch e := in.Entry; {
		case e.Pending || e.MayStillLand:
			return computer.Failed(kind, noReply(node, true))
		case e.Outcome == messages.Refused:
			refused = append(refused, e)
		case e.Outcome != messages.NotSent:
			landed = append(landed, e)
		}
	}
	// A batch has an entry of its own only if it has an idempotency key.
	own := slices.IndexFunc(landed, func(e messages.JournalEntry) bool { return e.Action == string(kind) })
	switch {
	case own >= 0 && (len(landed) == 1 || kind == messages.Batch):
		return recorded(kind, node, &landed[own])
	case len(landed) > 0:
		err := noReply(node, false)
		err.Message += fmt.Sprintf("; %d of its inputs reached the driver, and no more will", len(landed))
		return computer.Failed(kind, err)
	case len(refused) > 0:
		return recorded(kind, node, &refused[len(refused)-1])
	}
	err := unreachable(node)
	err.Message = "nothing was done, and nothing will be: " + err.Message
	return computer.Failed(kind, err)
}

func recorded(kind messages.Kind, node string, entry *messages.JournalEntry) messages.Result {
	res := computer.Recorded(entry)
	res.Action, res.NextStep = kind, messages.NextFreshState
	res.Message = fmt.Sprintf("the reply of node %s was lost; this is the outcome that it recorded. Capture before more input", node)
	return res
}

// answerRepeat answers for a node that cannot, if cmd repeats one of its session's
// inputs. A client that retries must not take "not sent now" for "never sent".
// Only nodes can compare fingerprints, so the key and the action have to do.
func (s *session) answerRepeat(ctx context.Context, cmd *port.Command, res *messages.Result) {
	key, d := idempotencyKey(cmd), s.directory
	if key == "" {
		return
	}
	d.mu.Lock()
	owner := s.options.Owner
	d.mu.Unlock()
	switch holder, err := d.keyHolder(ctx, owner, key); {
	case err != nil:
		res.Notes = append(res.Notes, "the gate could not learn whether this idempotency key has been used; repeat the call under the same key")
	case holder == nil || holder.CallID == cmd.CallID: // Its own claim outlasts a call whose node is cut off from etcd.
	case holder.Session == s.id && holder.Action == string(cmd.Kind()):
		reason := res.Message
		*res = computer.Replayed(holder)
		res.Action, res.Notes = cmd.Kind(), []string{reason}
	}
}

func idempotencyKey(cmd *port.Command) string {
	switch {
	case cmd.Plan != nil:
		return cmd.Plan.IdempotencyKey
	case cmd.Raw != nil:
		return cmd.Raw.IdempotencyKey
	case cmd.Op == port.PutFile:
		return cmd.File.IdempotencyKey
	}
	return ""
}

package node

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// call is one command of the gate's. It is the command's port.Gate, and the store
// finds it in the context. So approvals and intents are both bound to its connection.
type call struct {
	node   string
	conn   *link.Conn
	policy approval.Policy
	cancel context.CancelCauseFunc

	// trouble is wire.Command.Trouble.
	trouble string

	mu      sync.Mutex
	entries []store.Finished
	free    *wire.FreeKey // the last idempotency key that the gate's store did not have
}

type callKey struct{}

func callOf(ctx context.Context) *call {
	c, _ := ctx.Value(callKey{}).(*call)
	return c
}

func (c *call) record(entry store.Finished) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(c.entries, entry)
}

func (c *call) recorded() []store.Finished {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.entries)
}

// knownFree returns what the gate last said of a key, if that was that it is free. It is fresh only once.
func (c *call) knownFree(key wire.Key) (round records.Round, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.free == nil || c.free.Owner != key.Owner || c.free.Key != key.Key {
		return 0, false
	}
	fresh, c.free.Fresh = c.free.Fresh, false
	return c.free.Round, fresh
}

// findKey answers as store.Store.Lookup does. It asks the gate's store, unless
// the key is known to have been free there in a round, and then etcd. Keys move
// from etcd to the store, so it starts again if this one may have slipped between.
func (c *call) findKey(ctx context.Context, key wire.Key, free records.Round, inEtcd func(free records.Round) (*messages.JournalEntry, error)) (*messages.JournalEntry, error) {
	for ; ; free = 0 {
		if free == 0 {
			if holder, err := c.askGate(ctx, key); holder != nil || err != nil {
				return holder, err
			}
			free, _ = c.knownFree(key)
		}
		if holder, err := inEtcd(free); !errors.Is(err, records.ErrMoved) {
			return holder, err
		}
	}
}

func (c *call) askGate(ctx context.Context, key wire.Key) (*messages.JournalEntry, error) {
	answer, err := wire.Call(ctx, c.conn, wire.KindKey, key)
	switch claim := answer.Claim; {
	case err != nil:
		return nil, errors.New("the fleet's gate did not answer about the idempotency key")
	case claim.InDoubt:
		return nil, store.ErrKeyInDoubt
	case claim.Conflict:
		return nil, store.ErrKeyConflict
	case !answer.Reply.Result.OK:
		return nil, errors.New(answer.Reply.Result.Message)
	case claim.Holder != nil:
		return claim.Holder, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.free = &wire.FreeKey{Owner: key.Owner, Key: key.Key, Round: answer.Claim.Round}
	return nil, nil
}

// Policy implements port.Gate.
func (c *call) Policy() *approval.Policy { return &c.policy }

// Rule implements port.Gate.
func (c *call) Rule(ctx context.Context, q port.Question) (port.Ruling, error) {
	question := wire.Question{Question: q}
	if q.Request != nil {
		question.Screenshot, question.Unmasked = q.Request.Screenshot, q.Request.Unmasked
	}
	answer, err := wire.Call(ctx, c.conn, wire.KindQuestion, question)
	if err != nil {
		return port.Ruling{}, wire.NotSent(messages.CodeApprovalUnavailable, "%s needs approval, and the fleet's gate did not answer", q.Key)
	}
	return answer.Ruling, answer.Reply.Result.Err()
}

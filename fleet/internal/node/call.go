package node

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/fleet/internal/link"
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

	mu      sync.Mutex
	entries []messages.JournalEntry
	freeKey string // the last idempotency key that the gate's store did not have
}

type callKey struct{}

func callOf(ctx context.Context) *call {
	c, _ := ctx.Value(callKey{}).(*call)
	return c
}

func (c *call) record(entry messages.JournalEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(c.entries, entry)
}

func (c *call) recorded() []messages.JournalEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.entries)
}

// lookUpAtGate is Lookup in the gate's own store. A key that was used there
// before it had a fleet must not act a second time on a node.
func (c *call) lookUpAtGate(ctx context.Context, owner, key string, fingerprint []byte) (*messages.JournalEntry, error) {
	c.mu.Lock()
	free := key == "" || key == c.freeKey
	c.mu.Unlock()
	if free {
		return nil, nil
	}
	answer, err := wire.Call(ctx, c.conn, wire.KindKey, wire.Key{Owner: owner, Key: key, Fingerprint: fingerprint})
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
	c.freeKey = key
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

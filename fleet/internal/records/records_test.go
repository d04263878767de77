package records_test

import (
	"errors"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand/fleet/internal/certs"
	"github.com/deskhand-engine/deskhand/fleet/internal/etcd"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fleet is a real etcd with a gate and the node "n".
type fleet struct {
	*testing.T
	records.Intents
	gate *records.Gate
	node *records.Membership
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFleet(t *testing.T) *fleet {
	dir := t.TempDir()
	id := must(certs.Load(dir, must(certs.Gate, certs.Write(dir, nil))))
	server := must(etcd.Start(t.Context(), dir, "127.0.0.1:0", id))
	t.Cleanup(server.Close)
	if _, err := etcd.Start(t.Context(), dir, "127.0.0.1:0", id); !errors.Is(err, records.ErrOtherGate) {
		t.Fatal("two servers share one folder")
	}
	client := must(etcd.Connect([]string{server.Address()}, id.TLS(certs.Etcd)))
	t.Cleanup(func() { client.Close() })
	return &fleet{
		t, records.Intents{Client: client, Secret: []byte("secret")},
		must(records.TakeOver(t.Context(), client, "here", false)), must(records.Join(t.Context(), client, records.Node{ID: "n", Lease: time.Minute})),
	}
}

func (f *fleet) intent(call, key string) *records.Intent {
	return f.New("n", store.Intent{Entry: messages.JournalEntry{CallID: call, Time: time.Now(), IdempotencyKey: key}, Fingerprint: []byte("click")})
}

func (f *fleet) want(want error, err error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Errorf("got %v, want %v", err, want)
	}
}

func second[T any](_ T, err error) error { return err }

func TestAnIntentNeedsTheLeaseAndAnEpochAboveTheFence(t *testing.T) {
	f, ctx := newFleet(t), t.Context()
	epoch := f.gate.FirstEpoch() + 1
	f.want(nil, second(f.Commit(ctx, f.intent("a", ""), epoch)))
	if inputs := must(f.gate.FenceCall(ctx, "n", epoch, "a")); len(inputs) != 1 || !inputs[0].Entry.Pending {
		t.Errorf("the call has %+v", inputs)
	}
	f.want(nil, f.gate.Fence(ctx, "n", epoch-1)) // A fence never falls.
	f.want(records.ErrFenced, second(f.Commit(ctx, f.intent("a", "k"), epoch)))
	f.want(nil, second(f.Commit(ctx, f.intent("b", "k"), epoch+1)))

	expire := func() {
		alive := must(f.Client.Get(ctx, "/deskhand/members/alive/n"))
		must(f.Client.Revoke(ctx, clientv3.LeaseID(alive.Kvs[0].Lease)))
	}
	f.want(nil, f.gate.GiveUp(ctx, "n")) // It holds its lease, and so stays.
	expire()
	f.want(records.ErrFenced, second(f.Commit(ctx, f.intent("c", ""), epoch+1)))
	f.want(nil, f.node.Renew(ctx))
	f.want(nil, second(f.Commit(ctx, f.intent("c", ""), epoch+1)))
	expire()
	f.want(nil, f.gate.GiveUp(ctx, "n"))
	f.want(records.ErrLost, f.node.Renew(ctx))
	if holder := must(f.Lookup(ctx, "", "k", []byte("click"))); holder.Pending || !holder.MayStillLand || holder.Outcome != messages.Unknown {
		t.Errorf("a lost node's key is held by %+v", holder)
	}
}

func TestKeysAreFreedAndHistoryIsDropped(t *testing.T) {
	f, ctx := newFleet(t), t.Context()
	doubted, delivered := f.intent("a", "k"), f.intent("b", "k")
	must(f.Commit(ctx, delivered, 1))
	doubted.Settle(store.Settlement{Outcome: messages.NotSent})
	delivered.Settle(store.Settlement{Outcome: messages.Delivered, OK: true})
	for outcomes := []records.Outcome{{Intent: delivered}, {Intent: doubted, InDoubt: true}}; len(outcomes) > 0; {
		outcomes = outcomes[must(f.Finish(ctx, outcomes)):]
	}
	if prior := must(f.Commit(ctx, f.intent("c", "k"), 1)); prior == nil || prior.CallID != "b" || !prior.OK {
		t.Errorf("the key is held by %+v", prior)
	}
	f.want(store.ErrKeyConflict, second(f.Lookup(ctx, "", "k", []byte("type"))))
	if other := must(f.Lookup(ctx, "someone", "k", []byte("type"))); other != nil {
		t.Errorf("another owner's key is held by %+v", other)
	}

	f.want(nil, f.gate.ExpireKeys(ctx, time.Now().Add(-time.Hour)))
	kept := must(f.gate.KeyHolder(ctx, "", "k"))
	f.want(nil, f.gate.ExpireKeys(ctx, time.Now().Add(time.Hour)))
	if expired := must(f.gate.KeyHolder(ctx, "", "k")); kept == nil || expired != nil {
		t.Errorf("before its expiry the key had %+v, and after it %+v", kept, expired)
	}
	f.want(records.ErrFenced, second(f.Commit(ctx, doubted, 1))) // The commit that was in doubt comes late.

	f.want(nil, f.gate.Compact(ctx))
	f.want(nil, f.gate.Compact(ctx))
	f.want(rpctypes.ErrCompacted, second(f.Client.Get(ctx, "/deskhand/term", clientv3.WithRev(2))))
}

func TestAFleetHasOneGate(t *testing.T) {
	f, ctx := newFleet(t), t.Context()
	f.want(records.ErrOtherGate, second(records.TakeOver(ctx, f.Client, "there", false)))
	f.want(nil, f.gate.Resign(ctx))
	next := must(records.TakeOver(ctx, f.Client, "there", false))
	if next.FirstEpoch() <= f.gate.FirstEpoch() {
		t.Errorf("the epochs begin at %d, then at %d", f.gate.FirstEpoch(), next.FirstEpoch())
	}
	f.want(records.ErrDeposed, second(f.gate.FenceCall(ctx, "n", 1, "a")))
	f.want(records.ErrDeposed, f.gate.SaveSession(ctx, records.Session{Scope: "s"}))

	must(f.Client.Put(ctx, "/deskhand/term", `{"version":2,"record":{}}`))
	f.want(records.ErrNewer, second(records.TakeOver(ctx, f.Client, "there", true)))
	f.want(records.ErrNewer, second(records.Join(ctx, f.Client, records.Node{ID: "m", Lease: time.Minute})))
}

package records_test

import (
	"errors"
	"strings"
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
		t, records.Intents{Client: client.Client, Secret: []byte("secret")},
		must(records.TakeOver(t.Context(), client.Client, "here", false)), must(records.Join(t.Context(), client.Client, records.Node{ID: "n", Lease: time.Minute})),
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
	f.want(nil, second(f.Commit(ctx, f.intent("a", ""), epoch, 1)))
	if inputs := must(f.gate.FenceCall(ctx, "n", epoch, "a")); len(inputs) != 1 || !inputs[0].Entry.Pending {
		t.Errorf("the call has %+v", inputs)
	}
	f.want(nil, f.gate.Fence(ctx, "n", epoch-1)) // A fence never falls.
	f.want(records.ErrFenced, second(f.Commit(ctx, f.intent("a", "k"), epoch, 1)))
	f.want(nil, second(f.Commit(ctx, f.intent("b", "k"), epoch+1, 1)))

	expire := func() {
		alive := must(f.Client.Get(ctx, "/deskhand/members/alive/n"))
		must(f.Client.Revoke(ctx, clientv3.LeaseID(alive.Kvs[0].Lease)))
	}
	f.want(nil, f.gate.GiveUp(ctx, "n")) // It holds its lease, and so stays.
	expire()
	f.want(records.ErrFenced, second(f.Commit(ctx, f.intent("c", ""), epoch+1, 1)))
	f.want(nil, f.node.Renew(ctx))
	f.want(nil, second(f.Commit(ctx, f.intent("c", ""), epoch+1, 1)))
	expire()
	f.want(nil, f.gate.GiveUp(ctx, "n"))
	f.want(records.ErrLost, f.node.Renew(ctx))
}

func TestAKeyIsInEtcdUntilNoLookupCanHaveMissedItInTheStore(t *testing.T) {
	f, ctx := newFleet(t), t.Context()
	const before, stored, after = 4, 5, 6
	doubted, delivered := f.intent("a", "k"), f.intent("b", "k")
	must(f.Commit(ctx, delivered, 1, before))
	doubted.Settle(store.Settlement{Outcome: messages.NotSent})
	delivered.Settle(store.Settlement{Outcome: messages.Delivered, OK: true})
	for outcomes := []records.Outcome{{Intent: delivered}, {Intent: doubted, InDoubt: true}}; len(outcomes) > 0; {
		outcomes = outcomes[must(f.Finish(ctx, outcomes)):]
	}
	f.want(nil, f.gate.DropInputs(ctx, []*messages.JournalEntry{&doubted.Entry}, before-1)) // The claim is not its own.
	if prior := must(f.Commit(ctx, f.intent("c", "k"), 1, before)); prior == nil || prior.CallID != "b" || !prior.OK {
		t.Errorf("the key is held by %+v", prior)
	}
	f.want(store.ErrKeyConflict, second(f.Lookup(ctx, "", "k", f.Digest([]byte("type")), before)))
	if other := must(f.Lookup(ctx, "someone", "k", f.Digest([]byte("type")), before)); other != nil {
		t.Errorf("another owner's key is held by %+v", other)
	}

	f.want(nil, f.gate.DropInputs(ctx, []*messages.JournalEntry{&delivered.Entry}, stored))
	f.want(nil, f.gate.DropInputs(ctx, []*messages.JournalEntry{&doubted.Entry}, before-1)) // The horizon never falls.
	if left := must(f.gate.Inputs(ctx, func(string) bool { return false })); len(left) > 0 || must(f.gate.Claimant(ctx, "", "k")) != nil {
		t.Errorf("etcd still has the key, or %+v", left)
	}
	for _, free := range []records.Round{before, stored} {
		f.want(records.ErrMoved, second(f.Commit(ctx, f.intent("d", "k"), 1, free)))
		f.want(records.ErrMoved, second(f.Lookup(ctx, "", "k", delivered.Digest, free)))
	}
	f.want(nil, second(f.Commit(ctx, f.intent("e", "other"), 1, after)))
}

func TestAnInputThatFreesItsKeyWhileThatIsLookedUpDoesNotHoldIt(t *testing.T) {
	f, ctx := newFleet(t), t.Context()
	unsent := f.intent("a", "k")
	must(f.Commit(ctx, unsent, 1, 1))
	claim := must(f.Client.Get(ctx, "/deskhand/claims/", clientv3.WithPrefix())).Kvs[0]
	unsent.Settle(store.Settlement{Outcome: messages.NotSent})
	must(f.Finish(ctx, []records.Outcome{{Intent: unsent}}))
	must(f.Client.Put(ctx, string(claim.Key), string(claim.Value))) // as a lookup's first read saw it
	f.want(records.ErrMoved, second(f.Lookup(ctx, "", "k", unsent.Digest, 1)))
	if holder := must(f.gate.Claimant(ctx, "", "k")); holder != nil {
		t.Errorf("the key is held by %+v", holder)
	}
}

func TestALateCommitCannotUndoItsOutcomeAndHistoryIsDropped(t *testing.T) {
	f, ctx := newFleet(t), t.Context()
	doubted := f.intent("a", "k")
	doubted.Settle(store.Settlement{Outcome: messages.NotSent})
	must(f.Finish(ctx, []records.Outcome{{Intent: doubted, InDoubt: true}}))
	f.want(records.ErrFenced, second(f.Commit(ctx, doubted, 1, 1)))

	f.want(nil, f.gate.Compact(ctx))
	f.want(nil, f.gate.Compact(ctx))
	f.want(rpctypes.ErrCompacted, second(f.Client.Get(ctx, "/deskhand/term", clientv3.WithRev(2))))
}

func TestOldKeysComeInPartsOfAPageAtMost(t *testing.T) {
	for count, want := range map[int64]int{1: 16, 30_000: 16, 40_000: 256, 7_000_000: 4096} {
		if parts := records.OldKeyParts(count); len(parts) != want || strings.Trim(parts[0], "0") != "" || strings.Trim(parts[want-1], "f") != "" {
			t.Errorf("%d keys come in %d parts, from %s", count, len(parts), parts[0])
		}
	}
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

	must(f.Client.Put(ctx, "/deskhand/term", `{"version":3,"record":{}}`))
	f.want(records.ErrNewer, second(records.TakeOver(ctx, f.Client, "there", true)))
	f.want(records.ErrNewer, second(records.Join(ctx, f.Client, records.Node{ID: "m", Lease: time.Minute})))
}

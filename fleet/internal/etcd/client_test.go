package etcd_test

import (
	"context"
	"slices"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"
	"google.golang.org/grpc/connectivity"

	"github.com/deskhand-engine/deskhand/fleet/internal/certs"
	"github.com/deskhand-engine/deskhand/fleet/internal/etcd"
	"github.com/deskhand-engine/deskhand/internal/etcdserver"
)

// The members leave connections to each other behind.
func TestMain(m *testing.M) {
	var members []goleak.Option
	for _, name := range []string{"conn).serve", "connReader).backgroundRead", "persistConn).readLoop", "persistConn).writeLoop"} {
		members = append(members, goleak.IgnoreAnyFunction("net/http.(*"+name))
	}
	goleak.VerifyTestMain(m, members...)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheOthersServeWhileAMemberIsCutOffFromItsPeers(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	until := func(what string, holds func() bool) { // etcd sends no event to wait on.
		t.Helper()
		for ; !holds(); time.Sleep(10 * time.Millisecond) {
			if ctx.Err() != nil {
				t.Fatalf("waited in vain for %s", what)
			}
		}
	}
	id := must(certs.Load(dir, must(certs.Node, certs.Write(dir, nil))))
	cluster := must(etcdserver.Start(ctx, etcdserver.Options{Certs: dir, Dir: dir, Listen: slices.Repeat([]string{"127.0.0.1:0"}, 3)}))
	defer cluster.Close()
	members := cluster.Addresses()
	client := must(etcd.Connect(members, id.TLS(certs.Etcd)))
	defer client.Close()
	if client.ActiveConnection().GetState() == connectivity.Idle {
		t.Error("the connection is idle, so its first request races with a change of members")
	}
	lease := must(client.Grant(ctx, 600)).ID

	heal := cluster.Isolate(0)
	until("the member to be left out", func() bool { return !cluster.HasLeader(0) && slices.Equal(client.Endpoints(), members[1:]) })
	until("the others to have a leader", func() bool { _, err := client.Put(ctx, "key", ""); return err == nil })
	for range 9 {
		must(client.KeepAliveOnce(ctx, lease))
	}
	client.SetEndpoints(members...) // as it is until the next check
	for range 30 {
		must(client.Txn(ctx).Then(clientv3.OpPut("key", "")).Commit())
	}
	heal()
	until("the member to have its leader again", func() bool { return cluster.HasLeader(0) })
}

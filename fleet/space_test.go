package fleet_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/internal/etcdserver"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

// outOfRoom checks a fleet from before fill until after free.
func (r *rig) outOfRoom(reason string, fill, free func()) {
	a := r.addNode("a", nodeSpec{})
	s := r.looking("s")
	s.want(keyed, messages.Delivered, "")
	fill()
	s.want(click, messages.NotSent, messages.CodeStoreError)
	r.eventually("the node to say why", func() bool { return strings.Contains(r.info("a").Reason, reason) })
	r.awaitLog(reason)
	if res := s.want(click, messages.NotSent, messages.CodeStoreError); !strings.Contains(res.Message, reason) || r.info("a").State == messages.NodeReady {
		r.Errorf("got %s, and the node is %+v", res.Text(), r.info("a"))
	}
	r.open("next", deskhand.SessionOptions{}).want(capture, messages.NotSent, messages.CodeStoreError)
	s.want(capture, messages.Delivered, "")
	s.want(keyed, messages.Delivered, "")
	r.wantEffects(a, 1)

	free()
	r.awaitState("a", messages.NodeReady)
	r.eventually("input to resume", func() bool { return (<-s.start(r.Context(), click)).OK })
	s.want(keyed, messages.Delivered, "")
	r.wantEffects(a, 2)
}

func TestAnEtcdAtItsQuotaIsToldAndMended(t *testing.T) {
	withEtcd(t, allowAll, func(*etcdserver.Cluster, string) {}, func(r *rig) {
		r.outOfRoom("reached its quota", func() {
			var err error
			for n := 0; err == nil; n++ {
				_, err = r.etcd().Put(r.Context(), fmt.Sprint("/junk/", n), strings.Repeat("x", 512<<10))
			}
			if !errors.Is(err, rpctypes.ErrNoSpace) {
				r.Fatal(err)
			}
		}, func() {
			_, err := r.etcd().Delete(r.Context(), "/junk/", clientv3.WithPrefix())
			r.must(err)
		})
	})
}

func TestAGateOutlivesItsFullDisk(t *testing.T) {
	const diskVariable = "FLEET_TEST_DISK"
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("it mounts a small disk in a namespace of its own, on Linux")
	}
	t.Parallel()
	mount := []string{"unshare", "--user", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=300m disk "$` + diskVariable + `" && exec "$@"`, "sh"}
	if !isAlone(t, mount, diskVariable+"="+t.TempDir()) {
		return
	}
	disk, config := os.Getenv(diskVariable), allowAll
	store, err := sqlitestore.Open(t.Context(), disk, sqlitestore.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	config.Store = store
	r, junk := newRig(t, config, fleet.GateOptions{Certs: newCerts(t), EtcdDir: disk}), filepath.Join(disk, "junk")
	r.outOfRoom("nearly full", func() {
		r.inputs() // The store has the first click by now.
		if err := os.WriteFile(junk, make([]byte, 300<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			r.Fatalf("filling the disk gave %v", err)
		}
	}, func() { r.must(os.Remove(junk)) })
}

func TestInputStopsWhileTheGatesStoreIsFull(t *testing.T) {
	store, err := sqlitestore.Open(t.Context(), t.TempDir(), sqlitestore.Options{MaxBytes: 96 << 10})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	config := allowAll
	config.Store = store
	withGate(t, config, func(r *rig) {
		a := r.addNode("a", nodeSpec{})
		s, landed := r.looking("s"), 0
		nth := func(n int) string {
			return fmt.Sprintf(`{"action":"click","element":0,"idempotency_key":"k/%0200d"}`, n)
		}
		for ; landed < 1000 && (<-s.start(r.Context(), nth(landed))).OK; landed++ {
			r.inputs()
		}
		s.want(click, messages.NotSent, messages.CodeStoreError)
		r.awaitLog("the store is full")
		for n := range landed { // The last is still in etcd.
			s.want(nth(n), messages.Delivered, "")
		}
		r.wantEffects(a, landed)
	})
}

package etcd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"google.golang.org/grpc"

	"github.com/deskhand-engine/deskhand/fleet/internal/records"
)

const (
	// segment is the size of a file of etcd's log. It has one in use, and allocates the next ahead.
	segment = 64 << 20
	// headroom is allocated ahead for the database, for what was let in before the disk filled.
	headroom = 16 << 20
	// margin is the free space that a write needs.
	margin = segment + headroom
)

// disk keeps etcd from writing to a full disk, which it answers with a panic on a
// goroutine of its own. Writes are refused while little is free, and the space for
// those under way is allocated before another program can take it.
type disk struct {
	dir      string
	reserved atomic.Int64 // when, in Unix seconds
}

func (d *disk) dataDir() string { return filepath.Join(d.dir, "data") }

func (d *disk) databaseSize() int64 {
	info, err := os.Stat(datadir.ToBackendFileName(d.dataDir()))
	if err != nil {
		return 0
	}
	return info.Size()
}

// lacks takes a disk that does not say how much is free for one that has room.
func (d *disk) lacks(bytes uint64) bool {
	free, err := freeBytes(d.dir)
	return err == nil && free < bytes
}

func (d *disk) checkStart() error {
	need := uint64(margin)
	if d.databaseSize() == 0 {
		need += segment
	}
	if d.lacks(need) {
		return fmt.Errorf("its disk has less than %d MiB free; make room, or use another folder", need>>20)
	}
	return nil
}

func (d *disk) reserve() {
	file, err := os.OpenFile(datadir.ToBackendFileName(d.dataDir()), os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer file.Close()
	_ = fileutil.Preallocate(file, d.databaseSize()+headroom, false) // Not every file system can, and the margin is left.
}

// guard is etcd's interceptor.
func (d *disk) guard(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if grows(request) {
		if d.lacks(margin) {
			return nil, rpctypes.ErrGRPCNoSpace
		}
		if now := time.Now().Unix(); d.reserved.Swap(now) != now {
			d.reserve()
		}
	}
	if _, copies := request.(*etcdserverpb.DefragmentRequest); copies && d.lacks(margin+uint64(d.databaseSize())) { //nolint:gosec // A size is not negative.
		return nil, rpctypes.ErrGRPCNoSpace
	}
	response, err := handle(ctx, request)
	if state, ok := response.(*etcdserverpb.StatusResponse); ok && err == nil && d.lacks(margin) {
		state.Errors = append(state.Errors, records.DiskFull)
	}
	return response, err
}

// grows reports whether a request can add to what etcd holds.
func grows(request any) bool {
	switch r := request.(type) {
	case *etcdserverpb.PutRequest, *etcdserverpb.LeaseGrantRequest:
		return true
	case *etcdserverpb.TxnRequest:
		puts := func(op *etcdserverpb.RequestOp) bool {
			return op.GetRequestPut() != nil || op.GetRequestTxn() != nil && grows(op.GetRequestTxn())
		}
		return slices.ContainsFunc(r.Success, puts) || slices.ContainsFunc(r.Failure, puts)
	}
	return false
}

package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// DiskFull is among the errors in the embedded etcd's status while its disk has too little room.
const DiskFull = "the disk of the gate's etcd is nearly full; free space on it"

const (
	quotaReached = "the fleet's etcd has reached its quota; remove what else it holds, or raise its --quota-backend-bytes"
	// memberTimeout is how long a member may take to say how large it is.
	memberTimeout = time.Second
)

// Compact drops etcd's history, which nothing here reads.
func (g *Gate) Compact(ctx context.Context) error { return compact(ctx, g.client) }

func compact(ctx context.Context, client *clientv3.Client, options ...clientv3.CompactOption) error {
	response, err := client.Get(ctx, termKey, clientv3.WithCountOnly())
	if err != nil {
		return err
	}
	if _, err = client.Compact(ctx, response.Header.Revision, options...); errors.Is(err, rpctypes.ErrCompacted) {
		return nil
	}
	return err
}

// Shortage says why etcd takes no writes, or is empty if it has room.
func (g *Gate) Shortage(ctx context.Context) (string, error) { return shortage(ctx, g.client) }

func shortage(ctx context.Context, client *clientv3.Client) (string, error) {
	state, err := etcdserverpb.NewMaintenanceClient(client.ActiveConnection()).Status(ctx, &etcdserverpb.StatusRequest{})
	switch {
	case err != nil:
		return "", err
	case slices.Contains(state.Errors, DiskFull):
		return DiskFull, nil
	case strings.Contains(strings.Join(state.Errors, " "), etcdserverpb.AlarmType_NOSPACE.String()):
		return quotaReached, nil
	}
	return "", nil
}

// MakeRoom returns nil once etcd takes writes again.
func (g *Gate) MakeRoom(ctx context.Context) error { return MakeRoom(ctx, g.client) }

// MakeRoom is Gate.MakeRoom before there is a Gate, whose lease a full etcd refuses.
// At its quota etcd raises an alarm, which outlasts both its cause and a restart.
func MakeRoom(ctx context.Context, client *clientv3.Client) error {
	if reason, err := shortage(ctx, client); err != nil {
		return err
	} else if reason == DiskFull {
		return errors.New(reason)
	}
	if err := compact(ctx, client, clientv3.WithCompactPhysical()); err != nil {
		return fmt.Errorf("compact etcd: %w", err)
	}
	for _, member := range client.Endpoints() {
		if err := shrink(ctx, client, member); err != nil {
			return fmt.Errorf("defragment etcd at %s: %w", member, err)
		}
	}
	if err := clearAlarms(ctx, client); err != nil {
		return fmt.Errorf("clear etcd's alarm: %w", err)
	}
	_, err := client.Put(ctx, probeKey, "") // If it is still full, this raises the alarm again.
	if errors.Is(err, rpctypes.ErrNoSpace) {
		return errors.New(quotaReached)
	}
	return err
}

// clearAlarms leaves those of corruption, which room does not mend.
func clearAlarms(ctx context.Context, client *clientv3.Client) error {
	raised, err := client.AlarmList(ctx)
	if err != nil {
		return err
	}
	for _, alarm := range raised.Alarms {
		if alarm.Alarm != etcdserverpb.AlarmType_NOSPACE {
			continue
		}
		if _, err := client.AlarmDisarm(ctx, (*clientv3.AlarmMember)(alarm)); err != nil {
			return err
		}
	}
	return nil
}

// shrink defragments a member if that would gain much, since the member serves nothing meanwhile.
func shrink(ctx context.Context, client *clientv3.Client, member string) error {
	asking, cancel := context.WithTimeout(ctx, memberTimeout)
	defer cancel()
	if state, err := client.Status(asking, member); err != nil || state.DbSize-state.DbSizeInUse < state.DbSize/16 {
		return nil //nolint:nilerr // One that is away raises the alarm again if it must.
	}
	_, err := client.Defragment(ctx, member)
	return err
}

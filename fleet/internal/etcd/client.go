package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// checkTime is how often each of several members is asked for its health, and checkTimeout how long it may take.
	checkTime    = 250 * time.Millisecond
	checkTimeout = time.Second
	// leaderAttempts bounds the members that a request is offered to, leaderPause apart.
	leaderAttempts = 32
	leaderPause    = 2 * time.Millisecond
)

// Client is a client that keeps to the members that can serve.
type Client struct {
	*clientv3.Client
	checking sync.WaitGroup
}

// Connect returns a client of the etcd at these addresses. It dials in the background.
func Connect(addresses []string, config *tls.Config) (*Client, error) {
	client, err := clientv3.New(clientv3.Config{
		Endpoints: addresses, TLS: config, Logger: zap.NewNop(),
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 3 * time.Second,
		DialOptions: []grpc.DialOption{
			// gRPC's own pauses grow to two minutes, and a lease lasts seconds.
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff: backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: 500 * time.Millisecond}, MinConnectTimeout: 3 * time.Second,
			}),
			grpc.WithIdleTimeout(0), // See keepToHealthy.
			grpc.WithChainUnaryInterceptor(needLeader), grpc.WithChainStreamInterceptor(streamNeedsLeader),
		},
	})
	if err != nil {
		return nil, err
	}
	c := &Client{Client: client}
	if len(addresses) > 1 {
		if err := c.keepToHealthy(slices.Clone(addresses)); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// Close ends the client's connections.
func (c *Client) Close() error {
	defer c.checking.Wait()
	return c.Client.Close()
}

// needLeader has a member that is cut off from its peers refuse a request, which it
// would otherwise hold. It refuses before it does anything, so the next one may be tried.
func needLeader(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	for attempt := 1; ; attempt++ {
		err := invoke(clientv3.WithRequireLeader(ctx), method, request, reply, conn, options...)
		if !errors.Is(rpctypes.Error(err), rpctypes.ErrNoLeader) || attempt == leaderAttempts {
			return err
		}
		select {
		case <-time.After(leaderPause):
		case <-ctx.Done():
			return err
		}
	}
}

func streamNeedsLeader(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	return open(clientv3.WithRequireLeader(ctx), desc, conn, method, options...)
}

// keepToHealthy leaves out the members that are frozen or have no leader, unless all are.
//
// SetEndpoints races with Dial, and with a connection's leaving the idle state. So both come first.
func (c *Client) keepToHealthy(addresses []string) error {
	var mu sync.Mutex
	mu.Lock()
	defer mu.Unlock()
	c.ActiveConnection().Connect()
	unwell := map[string]bool{}
	note := func(address string, healthy bool) {
		mu.Lock()
		defer mu.Unlock()
		if unwell[address] != healthy {
			return
		}
		unwell[address] = !healthy
		usable := slices.DeleteFunc(slices.Clone(addresses), func(address string) bool { return unwell[address] })
		if len(usable) == 0 {
			usable = addresses
		}
		c.SetEndpoints(usable...)
	}
	for _, address := range addresses {
		conn, err := c.Dial(address)
		if err != nil {
			return err
		}
		c.checking.Go(func() { c.watchMember(conn, func(healthy bool) { note(address, healthy) }) })
	}
	return nil
}

func (c *Client) watchMember(conn *grpc.ClientConn, note func(healthy bool)) {
	defer conn.Close()
	member := etcdserverpb.NewMaintenanceClient(conn)
	for {
		ctx, cancel := context.WithTimeout(c.Ctx(), checkTimeout)
		state, err := member.Status(ctx, &etcdserverpb.StatusRequest{})
		cancel()
		if c.Ctx().Err() != nil {
			return
		}
		note(err == nil && state.Leader != 0)
		select {
		case <-time.After(checkTime):
		case <-c.Ctx().Done():
		}
	}
}

// Explain replaces a timeout, which is all that the client says of an etcd that
// it cannot reach, by the reason that its dials fail.
func Explain(ctx context.Context, client *clientv3.Client, err error) error {
	if status.Code(err) == codes.Unimplemented {
		return errors.New("what answers there is not etcd; use the address that the gate prints when it starts")
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, probed := etcdserverpb.NewMaintenanceClient(client.ActiveConnection()).Status(ctx, &etcdserverpb.StatusRequest{}, grpc.WaitForReady(false))
	if probed == nil || ctx.Err() != nil {
		return fmt.Errorf("etcd does not answer: %w", err)
	}
	return fmt.Errorf("etcd cannot be reached: %s", status.Convert(probed).Message())
}

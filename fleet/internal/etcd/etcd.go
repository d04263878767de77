// Package etcd runs the gate's embedded etcd, and connects to that or another.
package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/deskhand-engine/deskhand/fleet/internal/certs"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
)

// Server is an embedded etcd of one member.
type Server struct {
	etcd *embed.Etcd
	lock *fileutil.LockedFile
}

// Start returns once the server is ready. It takes only clients that have one of the fleet's certificates.
func Start(ctx context.Context, dir, listen string, id *certs.Identity) (*Server, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// etcd itself would wait for its database's lock without end.
	lock, err := fileutil.TryLockFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_WRONLY, 0o600)
	if errors.Is(err, fileutil.ErrLocked) {
		return nil, fmt.Errorf("%w, which is using %s", records.ErrOtherGate, dir)
	} else if err != nil {
		return nil, err
	}
	s := &Server{lock: lock}
	if err := s.start(ctx, config(dir, listen, id)); err != nil {
		s.Close()
		return nil, fmt.Errorf("start etcd in %s: %w", dir, err)
	}
	return s, nil
}

func config(dir, listen string, id *certs.Identity) *embed.Config {
	c := embed.NewConfig()
	c.Dir = filepath.Join(dir, "data")
	c.ListenClientUrls = []url.URL{{Scheme: "https", Host: listen}}
	c.AdvertiseClientUrls = c.ListenClientUrls
	c.ListenPeerUrls = nil // It has no peers, so that door stays shut.
	c.EnableGRPCGateway = false
	c.ClientTLSInfo = transport.TLSInfo{
		CertFile: filepath.Join(id.Dir, certs.CertFile), KeyFile: filepath.Join(id.Dir, certs.KeyFile),
		TrustedCAFile: filepath.Join(id.Dir, certs.CAFile), ClientCertAuth: true,
	}
	c.TickMs, c.ElectionMs = 50, 250 // Its election is with itself, and delays each start.
	c.QuotaBackendBytes = 8 << 30
	// etcd reports damaged data as fatal, which would end the host.
	c.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.New(zapcore.NewNopCore(), zap.WithFatalHook(zapcore.WriteThenPanic)))
	return c
}

func (s *Server) start(ctx context.Context, config *embed.Config) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("its data is damaged (%v); remove the folder to start an empty fleet", reason)
		}
	}()
	if s.etcd, err = embed.StartEtcd(config); err != nil {
		return err
	}
	select {
	case <-s.etcd.Server.ReadyNotify():
		return nil
	case err := <-s.etcd.Err():
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Address is where the server listens.
func (s *Server) Address() string { return s.etcd.Clients[0].Addr().String() }

// Close stops the server, and keeps its data.
func (s *Server) Close() {
	if s.etcd != nil {
		s.etcd.Close()
	}
	_ = s.lock.Close() // Nothing was written to it.
}

// Connect returns a client of the etcd at these addresses. It dials in the background.
func Connect(addresses []string, config *tls.Config) (*clientv3.Client, error) {
	return clientv3.New(clientv3.Config{
		Endpoints: addresses, TLS: config, Logger: zap.NewNop(),
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 3 * time.Second,
		// gRPC's own pauses grow to two minutes, and a lease lasts seconds.
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: 500 * time.Millisecond}, MinConnectTimeout: 3 * time.Second,
		})},
	})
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

// Package etcd runs the gate's embedded etcd, and connects to that or another.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"

	"github.com/deskhand-engine/deskhand/fleet/internal/certs"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
)

// Server is an embedded etcd of one member.
type Server struct {
	etcd *embed.Etcd
	lock *fileutil.LockedFile
	disk *disk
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
	s := &Server{lock: lock, disk: &disk{dir: dir}}
	if err := s.start(ctx, config(s.disk, listen, id)); err != nil {
		s.Close()
		return nil, fmt.Errorf("start etcd in %s: %w", dir, err)
	}
	return s, nil
}

func config(d *disk, listen string, id *certs.Identity) *embed.Config {
	c := embed.NewConfig()
	c.Dir = d.dataDir()
	c.ListenClientUrls = []url.URL{{Scheme: "https", Host: listen}}
	c.AdvertiseClientUrls = c.ListenClientUrls
	c.ListenPeerUrls = nil // It has no peers, so that door stays shut.
	c.EnableGRPCGateway = false
	c.ClientTLSInfo = transport.TLSInfo{
		CertFile: filepath.Join(id.Dir, certs.CertFile), KeyFile: filepath.Join(id.Dir, certs.KeyFile),
		TrustedCAFile: filepath.Join(id.Dir, certs.CAFile), ClientCertAuth: true,
	}
	c.TickMs, c.ElectionMs = 50, 250                         // Its election is with itself, and delays each start.
	c.QuotaBackendBytes = max(8<<30, d.databaseSize()+1<<30) // An earlier release may have filled it.
	c.GRPCAdditionalServerOptions = []grpc.ServerOption{grpc.ChainUnaryInterceptor(d.guard)}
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
	if err := s.disk.checkStart(); err != nil {
		return err
	}
	if s.etcd, err = embed.StartEtcd(config); err != nil {
		return err
	}
	select {
	case <-s.etcd.Server.ReadyNotify():
		s.disk.reserve()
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

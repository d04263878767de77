package cluster

import (
	"context"
	"net/url"
	"path/filepath"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/server/v3/embed"
)

// RunEtcd is the process of the host Etcd: one member with etcd's own defaults,
// under the certificates that a fleet makes for an external one.
func RunEtcd(ctx context.Context, spec Spec) error {
	file := func(name string) string { return filepath.Join(spec.Certs, "etcd", name) }
	config := embed.NewConfig()
	config.Dir, config.LogLevel = filepath.Join(spec.Dir, "data"), "fatal"
	config.ListenClientUrls = []url.URL{{Scheme: "https", Host: spec.Listen}}
	config.AdvertiseClientUrls, config.ListenPeerUrls, config.EnableGRPCGateway = config.ListenClientUrls, nil, false
	config.ClientTLSInfo = transport.TLSInfo{CertFile: file("cert.pem"), KeyFile: file("key.pem"), TrustedCAFile: file("ca.pem"), ClientCertAuth: true}
	server, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	select {
	case err := <-server.Err():
		return err
	case <-ctx.Done(): // Its data is safe at any moment, and it is not what is being tested.
		return nil
	}
}

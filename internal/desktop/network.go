package desktop

import (
	"context"
	"net"
	"net/netip"

	"github.com/deskhand-engine/deskhand/internal/desktop/egress"
	"github.com/deskhand-engine/deskhand/internal/desktop/netshare"
	"github.com/deskhand-engine/deskhand/messages"
)

// A network is how a desktop's programs are connected.
type network int

const (
	hostNetwork network = iota // this machine's
	// The others are the desktop's own. That hides its servers from other desktops, and this
	// machine's abstract sockets from it: X servers and buses listen on those, and no mount hides them.
	openNetwork    // its own, from which it can connect wherever this machine can
	proxiedNetwork // its own, with the proxy as the one way out
	closedNetwork  // its own, with no way out
)

// proxyPort is on the desktop's own loopback, where nothing else listens.
const proxyPort = "3128"

// chooseNetwork falls back on the proxy where this machine's network cannot be shared.
func chooseNetwork(o messages.DesktopOptions, canShare bool) network {
	switch {
	case o.Confine == messages.ConfineNone:
		return hostNetwork
	case o.Confine == messages.ConfineFiles && canShare:
		return openNetwork
	case o.Confine == messages.ConfineFiles || len(o.Hosts) > 0:
		return proxiedNetwork
	}
	return closedNetwork
}

// isOpen says what an open network reaches. Tests replace it, since they must not try a cloud's address.
var isOpen = func(to netip.AddrPort) bool { return !egress.NeedsListing(to) }

// prepareNetwork starts what the network needs in this process.
func (d *Desktop) prepareNetwork() (err error) {
	if !d.confined() {
		return nil
	}
	d.spawner, err = startSpawner(func() (err error) {
		ignoreSetgroups()
		if d.network == openNetwork {
			d.share, err = netshare.Start(isOpen)
		} else if d.network == proxiedNetwork && netshare.Possible() {
			d.share, err = netshare.Start(nil)
		}
		return err
	})
	if err == nil && d.network == proxiedNetwork {
		err = d.startProxy()
	}
	return err
}

func (d *Desktop) startProxy() error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "unix", d.path("proxy"))
	if err != nil {
		return err
	}
	var list egress.List
	if d.options.Hosts != nil {
		list = hostList(d.options.Hosts)
	}
	d.proxy = egress.Serve(listener, list)
	const address = "http://127.0.0.1:" + proxyPort
	d.env = append(d.env,
		"http_proxy="+address, "https_proxy="+address, "HTTP_PROXY="+address, "HTTPS_PROXY="+address,
		"all_proxy=", "ALL_PROXY=", "auto_proxy=", "NO_PROXY=",
		"no_proxy=<-loopback>") // Without it Chromium would look for 127.0.0.1 on the desktop's own loopback.
	return nil
}

// startRelay offers the proxy's socket as a port, since apps know no other kind
// of proxy. A process with threads cannot enter the sandbox to listen there itself.
func (d *Desktop) startRelay(ctx context.Context) (*Process, error) {
	return d.serve(ctx, "socat", " listening on ",
		"socat", "-d", "-d", "-lf", "/dev/stdout", "TCP4-LISTEN:"+proxyPort+",bind=127.0.0.1,reuseaddr,backlog=128,nodelay,fork", "UNIX-CONNECT:"+d.path("proxy"))
}

// TakeBlocked returns the first 20 hosts, each with its port, that the
// desktop's programs were kept from since it was last called.
func (d *Desktop) TakeBlocked() []string {
	if d.proxy == nil {
		return nil
	}
	return d.proxy.TakeBlocked()
}

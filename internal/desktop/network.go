package desktop

import (
	"context"
	"net"

	"github.com/deskhand-engine/deskhand/internal/desktop/egress"
	"github.com/deskhand-engine/deskhand/messages"
)

// A network is how a desktop's programs are connected.
type network int

const (
	hostNetwork network = iota // this machine's, whole
	// scopedNetwork is this machine's without its abstract sockets. Those are no
	// files, so no mount hides them, and X servers and buses listen on them.
	scopedNetwork
	proxiedNetwork // its own, with the proxy as the one way out
	closedNetwork  // its own, with no way out
)

// proxyPort is on the desktop's own loopback, where nothing else listens.
const proxyPort = "3128"

// chooseNetwork gives a confined desktop a network of its own if it has a list
// of hosts, or if the kernel has no other way to hide abstract sockets.
func chooseNetwork(o messages.DesktopOptions, canScope bool) network {
	switch {
	case o.Confine == messages.ConfineNone:
		return hostNetwork
	case o.Confine == messages.ConfineFiles && canScope:
		return scopedNetwork
	case o.Confine == messages.ConfineFiles || len(o.Hosts) > 0:
		return proxiedNetwork
	}
	return closedNetwork
}

func (n network) isOwn() bool { return n == proxiedNetwork || n == closedNetwork }

// prepareNetwork starts what the network needs in this process.
func (d *Desktop) prepareNetwork() (err error) {
	if d.confined() {
		d.spawner, err = startSpawner(d.network == scopedNetwork)
	}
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

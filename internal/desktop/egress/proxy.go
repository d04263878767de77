package egress

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/elazarl/goproxy"
	"golang.org/x/net/netutil"
)

const (
	// maxConnections is twice what a browser opens. Further ones wait.
	maxConnections = 512
	maxHeaderBytes = 256 << 10
	// patience bounds the wait for a request's header, for a host to accept, and for an idle connection's next use.
	patience = 30 * time.Second
	// maxBlocked is how many hosts are kept for one TakeBlocked.
	maxBlocked = 20
)

// errBlocked is the text of the page that a browser shows in a blocked one's place.
var errBlocked = errors.New("blocked: this desktop may reach only the hosts on its list")

// A Proxy is an HTTP proxy that connects only to the hosts of a List. It looks
// up no other name, since a lookup would itself carry data out.
type Proxy struct {
	list    List
	anyHost bool

	server    *http.Server
	transport *http.Transport
	open      context.Context
	end       context.CancelFunc
	serving   sync.WaitGroup

	mu      sync.Mutex
	blocked []string
}

// Serve runs a Proxy on listener until Close. With a nil list it connects to any host but those of NeedsListing.
func Serve(listener net.Listener, list List) *Proxy {
	p := &Proxy{list: list, anyHost: list == nil}
	p.open, p.end = context.WithCancel(context.Background())
	p.transport = &http.Transport{
		DialContext: p.dial, DisableCompression: true, MaxResponseHeaderBytes: maxHeaderBytes,
		MaxIdleConns: maxConnections / 8, IdleConnTimeout: patience,
	}
	quiet := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // Its lines would hold addresses of pages.
	handler := goproxy.NewProxyHttpServer()
	// Without ConnectDial, tunnels too go through dial, and not through a proxy named in our environment.
	handler.Tr, handler.ConnectDial, handler.Logger, handler.KeepAcceptEncoding = p.transport, nil, quiet, true
	handler.OnResponse().DoFunc(explainFailure)
	p.server = &http.Server{Handler: handler, ErrorLog: quiet, ReadHeaderTimeout: patience, IdleTimeout: patience, MaxHeaderBytes: maxHeaderBytes}
	p.serving.Go(func() { _ = p.server.Serve(netutil.LimitListener(listener, maxConnections)) }) // It ends only with Close.
	return p
}

// explainFailure keeps the proxy's own failure from passing for the site's.
func explainFailure(response *http.Response, call *goproxy.ProxyCtx) *http.Response {
	if response != nil || call.Error == nil {
		return response
	}
	if errors.Is(call.Error, errBlocked) {
		return goproxy.NewResponse(call.Req, goproxy.ContentTypeText, http.StatusForbidden, call.Error.Error())
	}
	return goproxy.NewResponse(call.Req, goproxy.ContentTypeText, http.StatusBadGateway, "the site cannot be reached: "+call.Error.Error())
}

// dial is where every request passes, plain or tunnelled.
func (p *Proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	target, err := parseEntry(address)
	if err != nil || strings.HasPrefix(target.host, "*") {
		return nil, errBlocked
	}
	if !p.anyHost && !p.list.allows(target) {
		return nil, p.block(target, errBlocked)
	}
	// The address is judged as it is dialled, so a name cannot change its answer in between.
	dialer := net.Dialer{Timeout: patience, Control: func(_, resolved string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(resolved); err != nil || (!p.anyHost || NeedsListing(to)) && !p.list.allowsResolved(to) {
			return fmt.Errorf("%w, and this name leads to a local address, which must be listed too", errBlocked)
		}
		return nil
	}}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.open, cancel)()
	conn, err := dialer.DialContext(ctx, network, target.String())
	if errors.Is(err, errBlocked) {
		return nil, p.block(target, err)
	}
	if err != nil {
		return nil, err
	}
	return &outbound{conn, context.AfterFunc(p.open, func() { _ = conn.Close() })}, nil
}

// An outbound connection ends with the Proxy. The server itself forgets tunnels.
type outbound struct {
	net.Conn
	detach func() bool
}

func (c *outbound) Close() error {
	c.detach()
	return c.Conn.Close()
}

func (p *Proxy) block(target entry, why error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if host := target.String(); len(p.blocked) < maxBlocked && !slices.Contains(p.blocked, host) {
		p.blocked = append(p.blocked, host)
	}
	return why
}

// TakeBlocked returns the first 20 hosts that were blocked since it was last called, each with its port.
func (p *Proxy) TakeBlocked() (hosts []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	hosts, p.blocked = p.blocked, nil
	return hosts
}

// Close ends the proxy and its connections.
func (p *Proxy) Close() error {
	p.end()
	err := p.server.Close()
	p.serving.Wait()
	p.transport.CloseIdleConnections()
	return err
}

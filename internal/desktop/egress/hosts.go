// Package egress is the one way out of a desktop that has a network of its own:
// a list of hosts, and the proxy that holds to it.
package egress

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// MaxHosts is the length of the longest list.
const MaxHosts = 1000

const maxName = 253

// A List is all that a desktop may reach.
type List []entry

// An entry is a host, or a set of hosts.
type entry struct {
	host string // a name in lower-case ASCII, an address, or "*." and a name
	port uint16 // 0 for any
}

// Parse reads entries such as "example.com", "*.example.com:443" and "[::1]:8080".
func Parse(hosts []string) (List, error) {
	if len(hosts) > MaxHosts {
		return nil, fmt.Errorf("a desktop can list %d hosts, not %d; use *. for subdomains", MaxHosts, len(hosts))
	}
	list := List{}
	for _, host := range hosts {
		e, err := parseEntry(strings.TrimSpace(host))
		if err != nil {
			return nil, fmt.Errorf("%.80q %w; write a host like example.com, *.example.com or 127.0.0.1:8080", host, err)
		}
		list = append(list, e)
	}
	return list, nil
}

var (
	validName  = regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z0-9_-]+$`)
	nameMapper = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
)

func parseEntry(text string) (e entry, err error) {
	if strings.Contains(text, "/") {
		return e, errors.New("has a scheme or a path")
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return e, errors.New("has no port from 1 to 65535")
		}
		text, e.port = host, uint16(number)
	}
	if address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")); err == nil && address.Zone() == "" {
		e.host = address.Unmap().String()
		return e, nil
	}
	name, isWild := strings.CutPrefix(strings.TrimSuffix(text, "."), "*.")
	e.host, err = nameMapper.ToASCII(name)
	// No top-level domain is a number, and resolvers read such a name as an address.
	_, notNumber := strconv.ParseUint(e.host[strings.LastIndexByte(e.host, '.')+1:], 0, 64)
	if err != nil || len(e.host) > maxName || !validName.MatchString(e.host) || notNumber == nil {
		return entry{}, errors.New("is neither a host's name nor an address")
	}
	if isWild {
		e.host = "*." + e.host
	}
	return e, nil
}

func (e entry) String() string {
	if e.port == 0 {
		return e.host
	}
	return net.JoinHostPort(e.host, strconv.Itoa(int(e.port)))
}

func (e entry) coversHost(host string) bool {
	domain, isWild := strings.CutPrefix(e.host, "*")
	return e.host == host || isWild && strings.HasSuffix(host, domain)
}

// overlap returns what both entries allow.
func (e entry) overlap(other entry) (both entry, ok bool) {
	both.port = cmp.Or(e.port, other.port)
	switch {
	case other.port != 0 && other.port != both.port:
	case e.coversHost(other.host):
		both.host = other.host
	case other.coversHost(e.host):
		both.host = e.host
	}
	return both, both.host != ""
}

// Strings returns the entries as Parse reads them. It is never nil.
func (l List) Strings() []string {
	hosts := make([]string, len(l))
	for i, e := range l {
		hosts[i] = e.String()
	}
	return hosts
}

// Intersect returns what both lists allow.
func (l List) Intersect(other List) (both List) {
	seen := map[entry]bool{}
	for _, e := range l {
		for _, o := range other {
			if shared, ok := e.overlap(o); ok && !seen[shared] {
				both, seen[shared] = append(both, shared), true
			}
		}
	}
	return both
}

func (l List) allows(target entry) bool {
	return slices.ContainsFunc(l, func(e entry) bool { return e.coversHost(target.host) && (e.port == 0 || e.port == target.port) })
}

// allowsResolved says whether a listed name may lead to this address. Whoever
// owns a name chooses its addresses, and could point it at this machine's own
// servers or at a cloud's metadata service.
func (l List) allowsResolved(to netip.AddrPort) bool {
	address := to.Addr().Unmap().WithZone("")
	isLocal := address.IsLoopback() || address.IsUnspecified() || isClouds(address)
	return !isLocal || l.allows(entry{address.String(), to.Port()})
}

// cloudServices are the metadata services that have no link-local address: those of AWS and Google by IPv6, and Alibaba's.
var cloudServices = []string{"fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "100.100.100.200"}

func isClouds(address netip.Addr) bool {
	return address.IsLinkLocalUnicast() || slices.Contains(cloudServices, address.String())
}

// NeedsListing reports whether an address is kept even from a desktop that has no
// list. A cloud gives the machine's credentials to whoever asks there, but may also look up names.
func NeedsListing(to netip.AddrPort) bool {
	const dns = 53
	return isClouds(to.Addr().Unmap().WithZone("")) && to.Port() != dns
}

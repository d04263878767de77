package fleet

import (
	"fmt"
	"net"
	"strconv"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet/internal/certs"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
)

// ErrOtherGate means that the fleet has a gate already. Bad options match deskhand.ErrInvalidConfig.
var ErrOtherGate = records.ErrOtherGate

// WriteCerts makes a fleet's certificates, which last ten years, in the folders
// gate, node and etcd of dir. It replaces none. etcdHosts are the names or
// addresses of an external etcd's members, which check each other by them.
func WriteCerts(dir string, etcdHosts ...string) error { return certs.Write(dir, etcdHosts) }

func invalid(err error) error { return fmt.Errorf("%w: %w", deskhand.ErrInvalidConfig, err) }

// split accepts an empty host, and a port of 0.
func split(address string) (host string, port uint64, err error) {
	host, text, err := net.SplitHostPort(address)
	if err == nil {
		port, err = strconv.ParseUint(text, 10, 16)
	}
	if err != nil {
		return "", 0, fmt.Errorf("the address %q is not like 10.0.0.5:8766", address)
	}
	return host, port, nil
}

func listensEverywhere(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host == "" || net.ParseIP(host).IsUnspecified()
}

// checkAddresses rejects what cannot be dialled.
func checkAddresses(addresses ...string) error {
	for _, address := range addresses {
		_, port, err := split(address)
		if err != nil {
			return err
		}
		if port == 0 || listensEverywhere(address) {
			return fmt.Errorf("the address %q cannot be dialled; it needs a host and a port", address)
		}
	}
	return nil
}

func checkListen(listen, advertise string) error {
	if _, _, err := split(listen); err != nil {
		return err
	}
	if advertise != "" {
		return checkAddresses(advertise)
	}
	if listensEverywhere(listen) {
		return fmt.Errorf("other machines cannot dial %q; listen on one of this machine's addresses, or name one to advertise", listen)
	}
	return nil
}

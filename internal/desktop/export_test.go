package desktop

import (
	"context"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
)

// NewWithoutSharing is New as on a machine whose network cannot be shared.
func NewWithoutSharing(options messages.DesktopOptions) (*Desktop, error) {
	options = WithDefaults(options)
	return newOn(chooseNetwork(options, false), options, nil, nil)
}

// CgroupDirs returns the desktop's control groups.
func (d *Desktop) CgroupDirs() []string { return d.limits.groupDirs() }

// LeaveCgroups has later programs run as where no control group can be had.
func (d *Desktop) LeaveCgroups() { d.limits.memory, d.limits.processes = nil, nil }

// Probe looks at the desktop once, as Watch does at each interval.
func (d *Desktop) Probe(ctx context.Context) { d.probe(ctx, time.Hour) }

// ShowAsSystems has confined desktops read dir as they do /opt, until the test ends.
func ShowAsSystems(t *testing.T, dir string) {
	paths, depths := systemPaths, secretDepths
	t.Cleanup(func() { systemPaths, secretDepths = paths, depths })
	systemPaths, secretDepths = append(slices.Clone(paths), dir), map[string]int{dir: depths["/opt"]}
}

// ClosePorts has later desktops treat these ports as a cloud's metadata service, until the test ends.
func ClosePorts(t *testing.T, ports ...int) {
	was := isOpen
	t.Cleanup(func() { isOpen = was })
	isOpen = func(to netip.AddrPort) bool { return !slices.Contains(ports, int(to.Port())) }
}

// UseResolverConfig has later desktops take path for /etc/resolv.conf, until the test ends.
func UseResolverConfig(t *testing.T, path string) {
	was := resolverConfig
	t.Cleanup(func() { resolverConfig = was })
	resolverConfig = path
}

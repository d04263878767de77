package desktop

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/deskhand-engine/deskhand/internal/desktop/egress"
	"github.com/deskhand-engine/deskhand/messages"
)

const minSide, maxSide = 200, 8192

const (
	defaultProcesses = 4096
	defaultDisk      = 8 << 30

	// Below these, a desktop's own parts and its driver would not run.
	leastMemory, leastProcesses, leastDisk = 256 << 20, 64, 16 << 20
)

// defaultMemory leaves at least half of a small machine to the rest.
var defaultMemory = sync.OnceValue(func() int64 {
	kib, _ := readNumber(os.DirFS("/"), "proc/meminfo", "MemTotal:")
	const most = 4 << 30
	return max(lower(most, kib>>11<<20), leastMemory)
})

// levels are in the order of their strictness.
var levels = []messages.Confinement{"", messages.ConfineNone, messages.ConfineFiles, messages.ConfineNetwork}

// Stricter returns the stricter of two levels.
func Stricter(a, b messages.Confinement) messages.Confinement {
	return levels[max(slices.Index(levels, a), slices.Index(levels, b), 0)]
}

// WithDefaults fills in the zero fields of o.
func WithDefaults(o messages.DesktopOptions) messages.DesktopOptions {
	o = withNetwork(o)
	o.Width, o.Height = cmp.Or(o.Width, 1280), cmp.Or(o.Height, 800)
	o.Memory, o.Processes, o.Disk = cmp.Or(o.Memory, defaultMemory()), cmp.Or(o.Processes, defaultProcesses), cmp.Or(o.Disk, defaultDisk)
	o.Confine = cmp.Or(o.Confine, messages.ConfineNone)
	if o.Confine != messages.ConfineNone {
		o.Home = cmp.Or(o.Home, messages.FreshHome)
	}
	return o
}

// withNetwork makes Hosts and the level agree: a list needs a network of the
// desktop's own, and such a network reaches only what is listed.
func withNetwork(o messages.DesktopOptions) messages.DesktopOptions {
	if o.Hosts != nil {
		o.Confine = messages.ConfineNetwork
	} else if o.Confine == messages.ConfineNetwork {
		o.Hosts = []string{}
	}
	return o
}

// Inherit completes a session's valid options with an engine's. Of the level,
// the hosts and the limits, it keeps whichever allows less.
func Inherit(o, engine messages.DesktopOptions) messages.DesktopOptions {
	o, engine = withNetwork(o), withNetwork(engine)
	o.Width, o.Height = cmp.Or(o.Width, engine.Width), cmp.Or(o.Height, engine.Height)
	if o.Home == "" && o.HomeName == "" {
		o.Home, o.HomeName = engine.Home, engine.HomeName
	}
	o.GLX = o.GLX || engine.GLX
	o.Confine = Stricter(o.Confine, engine.Confine)
	o.Memory, o.Processes, o.Disk = lower(o.Memory, engine.Memory), lower(o.Processes, engine.Processes), lower(o.Disk, engine.Disk)
	switch {
	case o.Hosts == nil:
		o.Hosts = slices.Clone(engine.Hosts)
	case engine.Hosts != nil:
		o.Hosts = hostList(o.Hosts).Intersect(hostList(engine.Hosts)).Strings()
	default:
		o.Hosts = slices.Clone(o.Hosts)
	}
	return o
}

// lower returns the lower of two limits, of which zero is none.
func lower[T int | int64](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// hostList allows nothing if hosts is not valid.
func hostList(hosts []string) egress.List {
	list, _ := egress.Parse(hosts)
	return append(egress.List{}, list...)
}

// CheckWithin reports what a session asks for in vain, because Inherit would take it away.
func CheckWithin(o, engine messages.DesktopOptions) error {
	if allowed := withNetwork(engine).Hosts; allowed != nil {
		list := hostList(allowed)
		for _, host := range o.Hosts {
			if len(hostList([]string{host}).Intersect(list)) == 0 {
				return fmt.Errorf("%q is not among the hosts that this engine's desktops may reach (%.400s); a session can only narrow them",
					host, cmp.Or(strings.Join(allowed, ", "), "none"))
			}
		}
	}
	if got := Inherit(o, engine); got.Memory < o.Memory || got.Processes < o.Processes || got.Disk < o.Disk {
		return errors.New("a session can only lower the engine's limits on a desktop's memory, processes and disk; raise them for the engine")
	}
	return nil
}

var homeName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Validate reports options that no machine could satisfy.
func Validate(o messages.DesktopOptions) error {
	if !slices.Contains(levels, o.Confine) {
		return fmt.Errorf("%.32q is not a level of confinement; use none, files or network", o.Confine)
	}
	switch o = WithDefaults(o); {
	case min(o.Width, o.Height) < minSide || max(o.Width, o.Height) > maxSide:
		return fmt.Errorf("a desktop cannot be %dx%d; each side must be from %d to %d", o.Width, o.Height, minSide, maxSide)
	case o.HomeName != "" && !homeName.MatchString(o.HomeName):
		return fmt.Errorf("%.80q cannot name a home; use up to 64 letters, digits, dots, hyphens and underscores, and begin with a letter or a digit", o.HomeName)
	case o.Memory < leastMemory:
		return fmt.Errorf("a desktop needs at least %s of memory", formatSize(leastMemory))
	case o.Processes < leastProcesses:
		return fmt.Errorf("a desktop needs at least %d processes, since threads count too", leastProcesses)
	case o.Disk < leastDisk:
		return fmt.Errorf("a desktop needs at least %s of disk", formatSize(leastDisk))
	}
	_, err := egress.Parse(o.Hosts)
	return err
}

func formatSize(bytes int64) string {
	if bytes%(1<<30) == 0 {
		return fmt.Sprintf("%d GiB", bytes>>30)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}

package sim

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/deskhand-engine/deskhand/sim/internal/cua"
	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
	"github.com/deskhand-engine/deskhand/sim/internal/store"
)

// DriverOptions configure a [Driver]. The zero value is a healthy driver 0.34.0.
type DriverOptions struct {
	// Version is the release to play. Before 0.28 it has the schemas and
	// replies of 0.21.0, and from 0.37 on it lists elements only when asked to.
	// Default: "0.34.0".
	Version string
	// OS is the system to play: "linux", "darwin" (with a Retina screen) or
	// "windows". Give the engine the same as driverio.Config.OS. Default: "linux".
	OS string
	// NoScreenshots makes captures of windows come without a picture, as they
	// do on macOS without the Screen Recording permission.
	NoScreenshots bool
	// PageSize splits tools/list into pages of this many tools. Default: one page.
	PageSize int
	// NoForeground leaves delivery_mode out of every schema.
	NoForeground bool
	// BackgroundUnavailable refuses keys, scrolls, drags and pixel clicks in
	// the background, as the real driver does on Xvfb.
	BackgroundUnavailable bool
	// Windows are open at the start, front first. Default (nil): [SignUpForm] and [Editor].
	Windows []Window
	// DiscardLog keeps no events. OnEvent still sees each one.
	DiscardLog bool

	// OnEvent is told of each event that this OS process causes, in order.
	// The desktop is locked meanwhile: it must not block or call the Driver.
	OnEvent func(Event)
	// Hook is asked at each step that this OS process takes and no injected
	// fault claims. It returns the fault to suffer there, or the zero Fault;
	// a kind that does not suit the step is ignored. Processes call it
	// concurrently. It may block, and may call the Driver.
	Hook func(Point) Fault
}

// A Driver is a simulated cua-driver and the desktop that it works. The
// desktop, the log and the injected faults outlive the driver's processes.
// Its methods are safe for concurrent use.
type Driver struct {
	store   store.Store[state, Event]
	dir     string // empty in memory
	onEvent func(Event)
	hook    func(Point) Fault

	mu    sync.Mutex
	local map[int]*process // the processes that run inside this one, by number
	err   error
}

// state is all that the processes share.
type state struct {
	Traits     cua.Traits
	PageSize   int
	DiscardLog bool
	Desktop    desktop.Desktop
	Seq        int64           // of the last event
	Started    int             // processes so far
	Running    map[int]*record // by process number
	Plan       []planned
	Injected   int // faults so far
	Heals      int
}

// A record describes a running process.
type record struct {
	PID     int          // 0 unless it is a real child
	Daemon  bool         `json:",omitempty"`
	Runtime *cua.Runtime `json:",omitempty"` // nil unless it runs tools
	Asked   string       `json:",omitempty"` // the subject of its last request
	AskedAt int64        `json:",omitempty"`
}

// NewDriver returns a driver that keeps everything in memory.
func NewDriver(opts DriverOptions) *Driver {
	return newDriver(store.NewMemory[state, Event](newState(opts)), "", opts)
}

// OpenDriver returns a driver that keeps everything in dir, where other
// processes may open it too; any of them may be killed at any time. The first
// to open dir fixes the options, except OnEvent and Hook. The log holds typed
// text and each process's environment, so dir should be temporary.
func OpenDriver(dir string, opts DriverOptions) (*Driver, error) {
	shared, err := store.OpenDir[state, Event](dir, newState(opts))
	if err != nil {
		return nil, fmt.Errorf("sim: open the driver's directory: %w", err)
	}
	return newDriver(shared, dir, opts), nil
}

func newDriver(shared store.Store[state, Event], dir string, opts DriverOptions) *Driver {
	return &Driver{store: shared, dir: dir, onEvent: opts.OnEvent, hook: opts.Hook, local: map[int]*process{}}
}

func newState(opts DriverOptions) *state {
	s := &state{
		Traits: cua.Traits{
			Version:               cmp.Or(opts.Version, cua.NewVersion),
			OS:                    opts.OS,
			NoScreenshots:         opts.NoScreenshots,
			NoForeground:          opts.NoForeground,
			BackgroundUnavailable: opts.BackgroundUnavailable,
		},
		PageSize:   opts.PageSize,
		DiscardLog: opts.DiscardLog,
		Desktop:    desktop.New(),
		Running:    map[int]*record{},
	}
	windows := opts.Windows
	if windows == nil {
		windows = []Window{SignUpForm(), Editor()}
	}
	for i := len(windows) - 1; i >= 0; i-- {
		s.Desktop.Open(windows[i].build())
	}
	return s
}

// Err returns the first trouble that the simulator itself had: a directory
// that could not be read or written, or a fault that made no sense.
func (d *Driver) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}

// EndSessions ends every session of every running process, as idleness does.
func (d *Driver) EndSessions() {
	d.change(func(s *state) {
		for _, r := range s.Running {
			if r.Runtime != nil {
				for label := range r.Runtime.Sessions {
					r.Runtime.End(label)
				}
			}
		}
	})
}

// keep remembers err for Err, and reports whether all was well.
func (d *Driver) keep(err error) bool {
	if err == nil {
		return true
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.err == nil {
		d.err = fmt.Errorf("sim: %w", err)
	}
	return false
}

func (d *Driver) view(read func(*state)) { d.keep(d.store.View(read)) }

func (d *Driver) change(change func(*state)) {
	d.update(func(s *state) []Event {
		change(s)
		return nil
	})
}

// update changes the state and logs the events that change returns, as one step.
func (d *Driver) update(change func(*state) []Event) bool {
	return d.keep(d.store.Update(func(s *state) []Event {
		events := change(s)
		for i := range events {
			s.Seq++
			events[i].Seq = s.Seq
			if d.onEvent != nil {
				d.onEvent(events[i])
			}
		}
		if s.DiscardLog {
			return nil
		}
		return events
	}))
}

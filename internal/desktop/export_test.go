package desktop

import "github.com/deskhand-engine/deskhand/messages"

// NewWithoutSharing is New as on a machine whose network cannot be shared.
func NewWithoutSharing(options messages.DesktopOptions) (*Desktop, error) {
	options = WithDefaults(options)
	return newOn(chooseNetwork(options, false), options, nil, nil)
}

// CgroupDirs returns the desktop's control groups.
func (d *Desktop) CgroupDirs() []string { return d.limits.groupDirs() }

// LeaveCgroups has later programs run as where no control group can be had.
func (d *Desktop) LeaveCgroups() { d.limits.memory, d.limits.processes = nil, nil }

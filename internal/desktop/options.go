package desktop

import (
	"cmp"
	"fmt"

	"github.com/deskhand-engine/deskhand/messages"
)

const minSide, maxSide = 200, 8192

// WithDefaults fills in the zero fields of o.
func WithDefaults(o messages.DesktopOptions) messages.DesktopOptions {
	o.Width, o.Height = cmp.Or(o.Width, 1280), cmp.Or(o.Height, 800)
	o.Confine = cmp.Or(o.Confine, messages.ConfineNone)
	if o.Confine != messages.ConfineNone {
		o.Home = cmp.Or(o.Home, messages.FreshHome)
	}
	return o
}

// Validate reports options that no machine could satisfy.
func Validate(o messages.DesktopOptions) error {
	o = WithDefaults(o)
	if min(o.Width, o.Height) < minSide || max(o.Width, o.Height) > maxSide {
		return fmt.Errorf("a desktop cannot be %dx%d; each side must be from %d to %d", o.Width, o.Height, minSide, maxSide)
	}
	switch o.Confine {
	case messages.ConfineNone, messages.ConfineFiles, messages.ConfineNetwork:
		return nil
	}
	return fmt.Errorf("%.32q is not a level of confinement; use none, files or network", o.Confine)
}

// Package backends is the ordered list of back ends, and the only package that imports them.
package backends

import (
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/cua"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/web"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/xorg"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// Host is what the back ends need of a session's worker.
type Host interface {
	cua.Host
	xorg.Host
	web.Host
}

// New returns the back ends of one call. The driver comes last, and takes whatever the others pass on.
func New(env surface.Env, host Host) surface.Backends {
	display := xorg.New(env, host)
	driver := cua.New(env, host, display)
	display.Driver = driver
	tree, pages := a11y.New(env, display, driver), web.New(env, host, display, driver)
	display.Prompts, pages.Prompts = tree, tree
	return surface.Backends{
		Driver: driver, Display: display, Pages: pages, Tree: tree,
		Readers: []surface.Reader{pages, tree, driver},
		Routes:  []surface.Route{pages, tree, display, driver},
	}
}

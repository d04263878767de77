// Package desktop runs a private virtual desktop: an X server with no screen,
// a session bus, the accessibility bus and a window manager.
package desktop

import (
	"errors"
	"slices"
	"strings"
	"sync"
)

// ErrUnavailable reports that this machine cannot run a private desktop.
var ErrUnavailable = errors.New("no private desktop")

// A Desktop is a running virtual desktop. Several can run at once.
type Desktop struct {
	display string
	env     []string
	done    <-chan struct{}
	stop    func() error
}

func newDesktop(display string, env []string, done <-chan struct{}, stop func() error) *Desktop {
	return &Desktop{display: display, env: env, done: done, stop: sync.OnceValue(stop)}
}

// Display returns the X display's name, such as ":417".
func (d *Desktop) Display() string { return d.display }

// Env returns the NAME=value pairs that put a program on this desktop. An
// empty value means that the variable must be removed.
func (d *Desktop) Env() []string { return slices.Clone(d.env) }

// Environ returns base with Env applied.
func (d *Desktop) Environ(base []string) []string { return apply(base, d.env) }

// Done is closed once any part of the desktop has ended, by Close or by a crash.
func (d *Desktop) Done() <-chan struct{} { return d.done }

// Close stops the desktop and removes its files. Programs on it lose their
// display, which ends them. It may be called more than once.
func (d *Desktop) Close() error { return d.stop() }

func apply(base, overrides []string) []string {
	env := slices.Clone(base)
	for _, pair := range overrides {
		name, value, _ := strings.Cut(pair, "=")
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		if value != "" {
			env = append(env, pair)
		}
	}
	return env
}

//go:build unix

package demo

import "github.com/deskhand-engine/deskhand/internal/wire/child"

func suspend(pid int) error { return child.Freeze(pid) }

//go:build unix

package demo

import "github.com/deskhand-engine/deskhand/internal/child"

func suspend(pid int) error { return child.Freeze(pid) }

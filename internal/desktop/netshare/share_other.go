//go:build !linux

package netshare

import (
	"errors"
	"net/netip"
)

// A Share exists only on Linux.
type Share struct{}

// Possible reports false.
func Possible() bool { return false }

// Start fails.
func Start(func(netip.AddrPort) bool) (*Share, error) { return nil, errors.ErrUnsupported }

// SetSandbox fails.
func (*Share) SetSandbox(int) error { return errors.ErrUnsupported }

// Close does nothing.
func (*Share) Close() error { return nil }

//go:build !linux

package desktop

import (
	"context"
	"fmt"
	"runtime"
)

// Check reports that a private desktop needs Linux.
func Check() error {
	return fmt.Errorf("%w: it needs Linux, and this is %s; use the machine's own desktop", ErrUnavailable, runtime.GOOS)
}

// Start fails as Check does.
func Start(context.Context) (*Desktop, error) { return nil, Check() }

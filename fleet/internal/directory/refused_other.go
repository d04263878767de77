//go:build !windows

package directory

import "syscall"

const errRefused = syscall.ECONNREFUSED

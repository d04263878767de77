//go:build !linux && !darwin && !windows

package sqlitestore

// isRemote cannot tell here, and a wrong yes costs only speed.
func isRemote(string) bool { return true }

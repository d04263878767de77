//go:build !linux

package child

// exitWatch cannot see an exit here without reaping, so the child is waited
// for on a thread.
type exitWatch struct{}

func watchExit(int) exitWatch  { return exitWatch{} }
func (exitWatch) wait() bool   { return false }
func (exitWatch) exited() bool { return false }
func (exitWatch) close()       {}

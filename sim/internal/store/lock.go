package store

import "os"

// Lock waits for an exclusive lock on the file at path, which it creates if
// need be. The system lets the lock go when the process dies.
func Lock(path string) (unlock func(), err error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lock(f, true); err != nil {
		_ = f.Close()
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return func() { release(f) }, nil
}

// Locked reports whether a living process holds the lock at path. Unlike a
// process id, the answer cannot come to mean some other process.
func Locked(path string) bool {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer release(f)
	return lock(f, false) != nil
}

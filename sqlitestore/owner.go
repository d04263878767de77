package sqlitestore

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// An owner is the proof that a Store is open: a locked file, which the system
// unlocks however the process ends. A process id could be reused, or belong to
// another container.
type owner struct {
	name string
	file *os.File
}

type lockKind bool

const (
	shared    lockKind = false
	exclusive lockKind = true
)

// becomeOwner runs in a write transaction, which keeps liveOwners in other
// processes from removing the file before it is locked.
func (s *Store) becomeOwner() error {
	if s.owner != nil {
		return nil
	}
	if _, err := s.liveOwners(); err != nil {
		return err
	}
	name := rand.Text()
	file, err := os.OpenFile(s.ownerPath(name), os.O_RDWR|os.O_CREATE|os.O_EXCL, privateFile)
	if err != nil {
		return err
	}
	o := &owner{name, file}
	if err := tryLock(file, exclusive); err != nil {
		return errors.Join(err, o.release())
	}
	s.owner = o
	return nil
}

func (o *owner) release() error {
	err := o.file.Close()
	_ = os.Remove(o.file.Name()) // another process may get there first
	return err
}

func (s *Store) ownerPath(name string) string {
	return filepath.Join(s.sibling("owners"), filepath.Base(name))
}

// alive reports whether the named owner may still record an outcome.
func (s *Store) alive(name string) bool {
	if name == "" {
		return false
	}
	file, err := os.Open(s.ownerPath(name))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	return tryLock(file, shared) != nil
}

// liveOwners removes the files of the dead. It runs in a write transaction.
func (s *Store) liveOwners() ([]string, error) {
	entries, err := os.ReadDir(s.sibling("owners"))
	live := []string{}
	for _, entry := range entries {
		if s.alive(entry.Name()) {
			live = append(live, entry.Name())
		} else {
			_ = os.Remove(s.ownerPath(entry.Name()))
		}
	}
	return live, err
}

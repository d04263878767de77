package sqlitestore

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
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

// Owner implements sqlstore.Database. Its write transaction keeps other processes
// from taking the file for a dead owner's before it is locked.
func (d *database) Owner() (string, error) {
	if d.owner != nil {
		return d.owner.name, nil
	}
	if err := d.removeDeadOwners(); err != nil {
		return "", err
	}
	name := rand.Text()
	file, err := os.OpenFile(d.ownerPath(name), os.O_RDWR|os.O_CREATE|os.O_EXCL, privateFile)
	if err != nil {
		return "", err
	}
	o := &owner{name, file}
	if err := tryLock(file, exclusive); err != nil {
		return "", errors.Join(err, o.release())
	}
	d.owner = o
	return name, nil
}

func (o *owner) release() error {
	err := o.file.Close()
	_ = os.Remove(o.file.Name()) // another process may get there first
	return err
}

func (d *database) ownerPath(name string) string {
	return filepath.Join(d.sibling("owners"), filepath.Base(name))
}

// Alive implements sqlstore.Database.
func (d *database) Alive(_ context.Context, _ sqlstore.Querier, name string) (bool, error) {
	return d.alive(name), nil
}

func (d *database) alive(name string) bool {
	file, err := os.Open(d.ownerPath(name))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	return tryLock(file, shared) != nil
}

func (d *database) removeDeadOwners() error {
	entries, err := os.ReadDir(d.sibling("owners"))
	for _, entry := range entries {
		if !d.alive(entry.Name()) {
			_ = os.Remove(d.ownerPath(entry.Name()))
		}
	}
	return err
}

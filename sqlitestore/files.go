package sqlitestore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	privateFile = 0o600
	privateDir  = 0o700
	secretBytes = 32
)

// prepareFiles creates whatever is missing, one process at a time.
//
// It never opens an existing database: closing any descriptor of that file
// would drop the locks that SQLite holds on it for this whole process.
func (s *Store) prepareFiles(ctx context.Context) error {
	if err := os.MkdirAll(s.sibling("owners"), privateDir); err != nil {
		return err
	}
	lock, err := os.OpenFile(s.sibling("lock"), os.O_RDWR|os.O_CREATE, privateFile)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := retry(ctx, func() error { return tryLock(lock, exclusive) }); err != nil {
		return err
	}

	if _, err := os.Lstat(s.path); errors.Is(err, fs.ErrNotExist) {
		if log, err := os.Stat(s.path + "-wal"); err == nil && log.Size() > 0 {
			return fmt.Errorf("%w: it is missing, but its write-ahead log is there", ErrCorrupt)
		}
	}
	err = ensure(s.path, func(draft *os.File) error { return initialize(ctx, draft.Name()) })
	if err != nil {
		return err
	}

	// The secret lives apart, so that a copy of the database alone allows no
	// guessing at typed text. If it is lost, a repeated key is a conflict and
	// still sends nothing.
	secretPath := s.sibling("key")
	err = ensure(secretPath, func(draft *os.File) error {
		secret := make([]byte, secretBytes)
		_, _ = rand.Read(secret)
		_, err := draft.Write(secret)
		return err
	})
	if err != nil {
		return err
	}
	s.secret, err = os.ReadFile(secretPath) //nolint:gosec // the store's own file
	if err == nil && len(s.secret) != secretBytes {
		return fmt.Errorf("%w: %s is damaged", ErrCorrupt, secretPath)
	}
	return err
}

// ensure makes path a private file, created by fill if it is missing. A file
// appears whole or not at all, so an empty one is damage.
func ensure(path string, fill func(draft *os.File) error) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return create(path, fill)
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() == 0:
		return fmt.Errorf("%w: %s is empty or not a file", ErrCorrupt, filepath.Base(path))
	case info.Mode().Perm()&^privateFile != 0:
		return os.Chmod(path, info.Mode().Perm()&privateFile)
	}
	return nil
}

func create(path string, fill func(draft *os.File) error) error {
	name := path + ".new"
	discard := func() {
		for _, suffix := range []string{"", "-journal", "-wal", "-shm"} {
			_ = os.Remove(name + suffix)
		}
	}
	discard() // what a crash left
	defer discard()
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, privateFile) //nolint:gosec // the store's own file
	if err != nil {
		return err
	}
	if err := errors.Join(fill(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(name, path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close() // not every system can sync a directory
	}
	return nil
}

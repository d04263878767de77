package sqlitestore

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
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
func (d *database) prepareFiles(ctx context.Context, isRemote func(dir string) bool) error {
	if err := os.MkdirAll(d.sibling("owners"), privateDir); err != nil {
		return err
	}
	lock, err := os.OpenFile(d.sibling("lock"), os.O_RDWR|os.O_CREATE, privateFile)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := retry(ctx, func() error { return tryLock(lock, exclusive) }); err != nil {
		return err
	}

	if err := d.checkFiles(); err != nil {
		return err
	}
	d.remote = isRemote(filepath.Dir(d.path))
	existed := exists(d.path)
	err = ensure(d.path, func(draft *os.File) error { return initialize(ctx, draft.Name(), d.remote) })
	if err != nil {
		return err
	}

	// The secret lives apart, so that a copy of the database alone allows no
	// guessing at typed text.
	secretPath := d.sibling("key")
	err = ensure(secretPath, func(draft *os.File) error {
		if existed {
			if err := retry(ctx, func() error { return markDigests(ctx, d.path) }); err != nil {
				return err
			}
		}
		secret := make([]byte, secretBytes)
		_, _ = rand.Read(secret)
		_, err := draft.Write(secret)
		return err
	})
	if err != nil {
		return err
	}
	d.secret, err = os.ReadFile(secretPath) //nolint:gosec // the store's own file
	if err == nil && len(d.secret) != secretBytes {
		return fmt.Errorf("%w: %s is damaged", ErrCorrupt, secretPath)
	}
	return err
}

// checkFiles finds the damage that SQLite would pass over. The database is made
// before its secret, so a secret without one means that it was deleted.
func (d *database) checkFiles() error {
	log, err := os.Stat(d.path + "-wal")
	hasLog := err == nil && log.Size() > 0
	switch {
	case !exists(d.path) && (hasLog || exists(d.sibling("key"))):
		return fmt.Errorf("%w: it is missing, though the store's other files are there", ErrCorrupt)
	case hasLog, exists(d.path + "-journal"): // Either may hold the whole of a page that a crash cut short.
		return nil
	default:
		return d.checkWholePages()
	}
}

// checkWholePages finds a file that was cut within its last page. SQLite reads
// the missing bytes as zeros, which would make a repeat look like another action.
func (d *database) checkWholePages() error {
	if info, err := os.Stat(d.path); err == nil && info.Size()%pageBytes != 0 {
		return fmt.Errorf("%w: it was cut short, or is not a database", ErrCorrupt)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// markDigests adds a byte to each digest that was made under a secret that is
// now lost, so that a mismatch with one is not taken for another action. The
// digests stay good, should the secret be restored.
func markDigests(ctx context.Context, path string) error {
	db, err := connect(path)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := verify(ctx, db); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "UPDATE journal SET digest = unhex(hex(digest) || '00') WHERE length(digest) = ?", sha256.Size)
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

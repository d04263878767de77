package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/postgresstore"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

// The names of SQLite's database and secret, and of PostgreSQL's secret, in the state directory.
const storeFile, secretFile, postgresSecretFile = "state.db", "state.key", "postgres.key"

// durableStore is either kind of store.
type durableStore interface {
	store.Store
	Usage(ctx context.Context) (used, limit int64, err error)
	Close() error
}

// openStore opens the store for an engine. One that is damaged or full stops
// input, and is no reason to stop an engine from looking.
func (a *app) openStore(ctx context.Context, dir string) (_ store.Store, closeStore func() error, err error) {
	opened, err := a.openDurable(ctx, dir)
	switch {
	case errors.Is(err, sqlitestore.ErrCorrupt), errors.Is(err, store.ErrFull):
		a.log.Error("only reads will work until the store is mended and the engine restarted", "error", err)
		return store.Failed(err), func() error { return nil }, nil
	case err != nil:
		return nil, nil, err
	}
	return opened, opened.Close, nil
}

func (a *app) openDurable(ctx context.Context, dir string) (durableStore, error) {
	maxBytes := int64(a.settings.StoreSizeMiB) << 20
	if a.settings.Store == "" {
		return sqlitestore.Open(ctx, dir, sqlitestore.Options{MaxBytes: maxBytes, Logger: a.log})
	}
	options := postgresstore.Options{KeyFile: filepath.Join(dir, postgresSecretFile), MaxBytes: maxBytes, Logger: a.log}
	if hasFile(dir, storeFile) && !hasFile(dir, postgresSecretFile) {
		earlier, err := sqlitestore.Open(ctx, dir, sqlitestore.Options{})
		if err != nil {
			return nil, err
		}
		defer earlier.Close()
		options.From = earlier
	}
	return postgresstore.Open(ctx, a.settings.Store, options)
}

func hasFile(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return !errors.Is(err, os.ErrNotExist)
}

// withStore calls use only if there is a store: looking must not create one in the state directory.
func (a *app) withStore(ctx context.Context, use func(durableStore) error) error {
	dir, err := a.stateDir()
	if err != nil {
		return err
	}
	if a.settings.Store == "" && !hasFile(dir, storeFile) && !hasFile(dir, secretFile) {
		return nil
	}
	opened, err := a.openDurable(ctx, dir)
	if err != nil {
		return err
	}
	return errors.Join(use(opened), opened.Close())
}

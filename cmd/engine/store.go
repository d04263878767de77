package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

// The names of the database and its secret in the state directory.
const storeFile, secretFile = "state.db", "state.key"

// openStore opens the store for an engine. One that is damaged or full stops
// input, and is no reason to stop an engine from looking.
func (a *app) openStore(ctx context.Context, dir string) (_ store.Store, closeStore func() error, err error) {
	opened, err := sqlitestore.Open(ctx, dir, sqlitestore.Options{Logger: a.log})
	switch {
	case errors.Is(err, sqlitestore.ErrCorrupt), errors.Is(err, sqlitestore.ErrFull):
		a.log.Error("only reads will work until the store is mended and the engine restarted", "error", err)
		return store.Failed(err), func() error { return nil }, nil
	case err != nil:
		return nil, nil, err
	}
	return opened, opened.Close, nil
}

// withStore calls use only if there is a store: looking must not create one.
func (a *app) withStore(ctx context.Context, use func(*sqlitestore.Store) error) error {
	dir, err := a.stateDir()
	if err != nil {
		return err
	}
	missing := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return errors.Is(err, os.ErrNotExist)
	}
	if missing(storeFile) && missing(secretFile) {
		return nil
	}
	opened, err := sqlitestore.Open(ctx, dir, sqlitestore.Options{})
	if err != nil {
		return err
	}
	return errors.Join(use(opened), opened.Close())
}

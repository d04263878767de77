package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/deskhand-engine/deskhand/sqlitestore"
)

// storeFile is the database's name in the state directory.
const storeFile = "state.db"

// withStore calls use only if there is a store: looking must not create one.
func (a *app) withStore(ctx context.Context, use func(*sqlitestore.Store) error) error {
	dir, err := a.stateDir()
	if err != nil {
		return err
	}
	if _, err := os.Lstat(filepath.Join(dir, storeFile)); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	store, err := sqlitestore.Open(ctx, dir, sqlitestore.Options{})
	if err != nil {
		return err
	}
	return errors.Join(use(store), store.Close())
}

package postgresstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deskhand-engine/deskhand/internal/store/sqlstore"
)

const secretBytes = 32

// loadKey returns the secret in path, if it is the store's. A store that has none takes that one, or a new one.
func loadKey(ctx context.Context, q sqlstore.Querier, path string) ([]byte, error) {
	var want []byte
	if err := q.QueryRowContext(ctx, "SELECT key_check FROM store").Scan(&want); err != nil {
		return nil, err
	}
	secret, err := os.ReadFile(path) //nolint:gosec // the store's own file
	missing := errors.Is(err, fs.ErrNotExist)
	if missing && want == nil {
		secret = make([]byte, secretBytes)
		_, _ = rand.Read(secret)
		err = writeKey(path, secret)
	}
	check := sha256.Sum256(secret)
	switch {
	case want != nil && (missing || err == nil && !bytes.Equal(want, check[:])):
		return nil, fmt.Errorf("%w than %s; copy that file from the machine that first used the store. "+
			"If it is lost, run UPDATE deskhand.store SET key_check = NULL", ErrOtherKey, path)
	case err != nil:
		return nil, err
	case len(secret) != secretBytes:
		return nil, fmt.Errorf("%s is damaged; restore it, or remove it to have a new one made", path)
	case want != nil:
		return secret, nil
	}
	// What was hashed under a lost secret gets a byte more, so that it is not taken for another action.
	if err := run(ctx, q, `UPDATE journal SET digest = digest || '\x00'::BYTEA WHERE length(digest) = ?`, sha256.Size); err != nil {
		return nil, err
	}
	return secret, saveCheck(ctx, q, secret)
}

// adoptKey gives a new store the secret of the one that it was copied from.
func adoptKey(ctx context.Context, q sqlstore.Querier, path string, secret []byte) error {
	if present, _ := os.ReadFile(path); !bytes.Equal(present, secret) { //nolint:gosec // the store's own file
		if err := writeKey(path, secret); err != nil {
			return err
		}
	}
	return saveCheck(ctx, q, secret)
}

func saveCheck(ctx context.Context, q sqlstore.Querier, secret []byte) error {
	check := sha256.Sum256(secret)
	return run(ctx, q, "UPDATE store SET key_check = ?", check[:])
}

// writeKey replaces no file.
func writeKey(path string, secret []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // the store's own file
	if err != nil {
		return err
	}
	_, err = file.Write(secret)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// Package pgtest gives a test a real PostgreSQL server of its own.
package pgtest

import (
	"testing"

	"github.com/deskhand-engine/deskhand/internal/pgserver"
)

// URL starts a server that lasts as long as the test. It skips the test under -short.
func URL(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("uses real parts, which -short leaves out")
	}
	server, err := pgserver.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server.URL
}

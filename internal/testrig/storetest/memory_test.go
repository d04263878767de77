package storetest

import (
	"testing"

	"github.com/deskhand-engine/deskhand/internal/store"
)

func TestMemoryConforms(t *testing.T) {
	Run(t, func(*testing.T) store.Store { return store.NewMemory() })
}

package desktop_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

func TestStartsUnderALongTemporaryPath(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("x", 100))
	if err := os.Mkdir(long, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", long)
	if display := realtest.Desktop(t).Display(); !strings.HasPrefix(display, ":") {
		t.Errorf("display %q", display)
	}
}

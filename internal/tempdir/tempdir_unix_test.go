//go:build unix

package tempdir

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const parentVariable = "TEMPDIR_TEST_PARENT"

func TestAFolderEndsWithAKilledProcess(t *testing.T) {
	if parent := os.Getenv(parentVariable); parent != "" {
		dir, err := New(parent, "it's a -folder")
		if err == nil && os.WriteFile(filepath.Join(dir.Path, "cookies"), nil, 0o600) == nil {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		t.Fatal(err)
	}
	parent := t.TempDir()
	maker := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	maker.Env = append(os.Environ(), parentVariable+"="+parent)
	if output, _ := maker.CombinedOutput(); maker.ProcessState.ExitCode() != -1 {
		t.Fatalf("it was not killed: %s", output)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		left, err := os.ReadDir(parent)
		if err == nil && len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%v is left: %v", left, err)
		}
	}
}

func TestRemoveCanBeRepeated(t *testing.T) {
	dir, err := New(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(dir.Remove(), dir.Remove()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(dir.Path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is left: %v", err)
	}
}

package tempdir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const parentVariable = "TEMPDIR_TEST_PARENT"

func TestAFolderEndsWithAKilledProcess(t *testing.T) {
	if parent := os.Getenv(parentVariable); parent != "" {
		dir, err := New(parent, "it's a -folder & 100%PATH%!")
		if err == nil && os.WriteFile(filepath.Join(dir.Path, "cookies"), nil, 0o600) == nil {
			os.Stdout.WriteString("!")
			io.Copy(io.Discard, os.Stdin)
		}
		t.Fatal(err)
	}
	parent := t.TempDir()
	maker := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	maker.Env = append(os.Environ(), parentVariable+"="+parent)
	maker.StdinPipe()
	made, _ := maker.StdoutPipe()
	if err := maker.Start(); err != nil {
		t.Fatal(err)
	}
	made.Read(make([]byte, 1))
	kept, _ := filepath.Glob(filepath.Join(parent, "*", "cookies"))
	maker.Process.Kill()
	if maker.Wait(); len(kept) != 1 {
		t.Fatalf("while the process ran, the folder held %q", kept)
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

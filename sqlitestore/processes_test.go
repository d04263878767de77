package sqlitestore

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/storetest"
	"github.com/deskhand-engine/deskhand/messages"
)

const workerVariable = "SQLITESTORE_TEST_WORKER"

// work is a process that claims keys 0, 1, 2 and so on, and prints each one
// that it wins. It never finishes the first, and stops with its stdin.
func work(dir string) int {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	s, err := Open(ctx, dir, Options{})
	for key, won := 0, 0; err == nil; key++ {
		var id int64
		if id, _, err = s.Begin(ctx, storetest.Click(strconv.Itoa(key))); id != 0 {
			fmt.Println(key)
			if won++; won > 1 {
				err = s.Finish(ctx, id, delivered)
			}
		}
	}
	fmt.Fprintln(os.Stderr, err)
	return 1
}

type worker struct {
	*exec.Cmd
	won *bufio.Scanner
}

func startWorker(t *testing.T, dir string) worker {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), workerVariable+"="+dir), os.Stderr
	_, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	return worker{cmd, bufio.NewScanner(stdout)}
}

func TestDeadOwnersIntentReadsAsUnknown(t *testing.T) {
	dir := t.TempDir()
	s, w := open(t, dir, Options{}), startWorker(t, dir)
	w.won.Scan()
	if got := holder(t, s, "0"); got == nil || !got.Pending {
		t.Errorf("while its owner lives: %+v", got)
	}
	must(t, w.Process.Kill())
	_ = w.Wait()
	_, got, err := s.Begin(t.Context(), storetest.Click("0"))
	if err != nil || got == nil || got.Pending || got.Outcome != messages.Unknown {
		t.Errorf("after its owner's death: %+v, %v", got, err)
	}
	must(t, click(t, s, storetest.Click("")))
	if owners, _ := os.ReadDir(s.file.sibling("owners")); len(owners) != 1 {
		t.Errorf("the dead owner's file stays: %v", owners)
	}
}

// The first round also races to create the store.
func TestKilledProcessesNeverShareAKey(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	var winners sync.Map
	for range 3 {
		var group sync.WaitGroup
		for range 4 {
			w, life := startWorker(t, dir), 1+random.IntN(8)
			group.Go(func() {
				for w.won.Scan() {
					if _, twice := winners.LoadOrStore(w.won.Text(), true); twice {
						t.Errorf("key %s was won twice", w.won.Text())
					}
					if life--; life == 0 {
						_ = w.Process.Kill()
					}
				}
				if err := w.Wait(); life > 0 {
					t.Errorf("a worker gave up: %v", err)
				}
			})
		}
		group.Wait()
	}
	s := open(t, dir, Options{})
	for key := range winners.Range {
		if got := holder(t, s, fmt.Sprint(key)); got == nil || got.Pending {
			t.Errorf("key %s is held by %+v", key, got)
		}
	}
}

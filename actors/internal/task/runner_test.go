package task

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

func TestARunnerRunsEveryTaskAndLeavesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group := NewGroup("test", slog.New(slog.DiscardHandler))
		runner, release, ran := NewRunner(group, nil), make(chan struct{}), make(chan string, 2)

		runner.Go("panics", func() { panic("in a task") })
		synctest.Wait()
		runner.Go("stuck", func() { <-release; ran <- "stuck" })
		runner.Go("quick", func() { ran <- "quick" })
		if first := <-ran; first != "quick" {
			t.Errorf("%s ran first", first)
		}
		group.Done("test")
		const want = "still running after 1s: a runner, stuck"
		if err := group.Wait(time.Second); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}

		close(release)
		if err := group.Wait(time.Second); err != nil || len(ran) != 1 {
			t.Errorf("%v, with %d tasks run", err, len(ran))
		}
	})
}

func TestAnIdleRunnerDoesNotDelayAClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group, closed := NewGroup("test", slog.New(slog.DiscardHandler)), make(chan struct{})
		NewRunner(group, closed).Go("quick", func() {})
		group.Done("test")
		synctest.Wait()

		close(closed)
		synctest.Wait()
		if !IsClosed(group.Idle()) {
			t.Error("the runner still waits for a task")
		}
	})
}

package logqueue

import (
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
)

func TestBlockedHandlerHoldsNobodyUpAndLossIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q Queue
		undrained, pipe := io.Pipe()
		log := q.Wrap(slog.New(slog.NewTextHandler(pipe, nil))).With("session", "a")
		log.Info("first")
		synctest.Wait()
		for range backlog + 7 {
			log.Info("more")
		}
		q.Flush()

		go func() {
			q.Flush()
			pipe.Close()
		}()
		out, _ := io.ReadAll(undrained)
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		if len(lines) != backlog+2 || !strings.HasSuffix(lines[0], "first session=a") || !strings.HasSuffix(lines[backlog+1], "dropped=7") {
			t.Errorf("%d lines, from %q to %q", len(lines), lines[0], lines[len(lines)-1])
		}
	})
}

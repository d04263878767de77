package runner

import (
	"bytes"
	"context"
	"log/slog"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
)

func (r *run) logger() *slog.Logger {
	text := slog.NewTextHandler(logChecker{r}, &slog.HandlerOptions{Level: slog.LevelDebug})
	return slog.New(slowHandler{text, &r.logOutage})
}

// slowHandler blocks in every method during an outage, as a handler does that
// has one lock and a full pipe.
type slowHandler struct {
	next   slog.Handler
	outage *outage
}

func (h slowHandler) Enabled(ctx context.Context, level slog.Level) bool {
	h.outage.wait()
	return h.next.Enabled(ctx, level)
}

func (h slowHandler) Handle(ctx context.Context, record slog.Record) error {
	h.outage.wait()
	return h.next.Handle(ctx, record)
}

func (h slowHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.outage.wait()
	return slowHandler{h.next.WithAttrs(attrs), h.outage}
}

func (h slowHandler) WithGroup(name string) slog.Handler {
	h.outage.wait()
	return slowHandler{h.next.WithGroup(name), h.outage}
}

// logChecker is where the engine's log goes.
type logChecker struct{ *run }

func (l logChecker) Write(line []byte) (int, error) {
	l.findSecrets("the log", string(line))
	// The engine survives a panic of its own too, but it is a bug all the same.
	if bytes.Contains(line, []byte("recovered from a panic")) && !bytes.Contains(line, []byte("injectedPanic")) {
		l.violate(check.EveryCallEnds, "the engine panicked by itself: %s", line)
	}
	return len(line), nil
}

package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// maxQueued bounds the bytes that wait for a slow store. Pictures may fill
	// three quarters of it, so that they are dropped before any entry is.
	maxQueued = 64 << 20
	// An input's intent waits for a write of history, so one is kept small.
	maxWrite = 1 << 20
	// gathering is how long records gather before a write, and so what a crash can lose.
	gathering  = 200 * time.Millisecond
	retryDelay = 5 * time.Second
	pruneEvery = 10 * time.Minute
	closeLimit = 10 * time.Second
)

// Limits say how much is kept. A zero field takes its default.
type Limits struct {
	MaxAge   time.Duration
	MaxBytes int64
}

// WithDefaults fills in 30 days and 1 GiB.
func (l Limits) WithDefaults() Limits {
	return Limits{cmp.Or(l.MaxAge, 30*24*time.Hour), cmp.Or(l.MaxBytes, 1<<30)}
}

// Writer saves history in the background, so that no store can slow a session.
// A nil Writer saves nothing.
type Writer struct {
	store  store.History
	limits Limits
	log    *slog.Logger
	wake   chan struct{}
	stop   context.CancelFunc
	done   chan struct{}
	// writing is held across a write, so that a deletion cannot be overtaken by one.
	writing chan struct{}

	mu     sync.Mutex
	queue  []*store.HistoryRecord
	byName map[[2]string]*store.HistoryRecord // those of queue, by kind and key
	queued int
}

// NewWriter returns a Writer that keeps to's history within limits until Close.
func NewWriter(to store.History, limits Limits, log *slog.Logger) *Writer {
	ctx, stop := context.WithCancel(context.Background())
	w := &Writer{
		store: to, limits: limits.WithDefaults(), log: log, stop: stop, byName: map[[2]string]*store.HistoryRecord{},
		wake: make(chan struct{}, 1), done: make(chan struct{}), writing: make(chan struct{}, 1),
	}
	go w.run(ctx)
	return w
}

// Limits returns those that are in force.
func (w *Writer) Limits() Limits { return w.limits }

// SaveEntry saves an entry, or its new state.
func (w *Writer) SaveEntry(e Entry) {
	if w != nil {
		body, _ := json.Marshal(e) // It is plain data.
		w.add(store.HistoryRecord{Kind: entryKind, Key: e.ID, Session: e.Session, Time: e.Time, Body: body}, maxQueued)
	}
}

// SaveSummary saves a summary, or its new state. key names the timeline that it sums up.
func (w *Writer) SaveSummary(key string, s Summary) {
	if w != nil {
		body, _ := json.Marshal(s) // It is plain data.
		w.add(store.HistoryRecord{Kind: summaryKind, Key: key, Session: s.ID, Time: s.Active, Body: body}, maxQueued)
	}
}

// SavePicture saves an image under its version.
func (w *Writer) SavePicture(session, version string, img *messages.Image) {
	if w == nil {
		return
	}
	if body, err := pictureBody(img); err == nil {
		w.add(store.HistoryRecord{Kind: pictureKind, Key: version, Session: session, Time: time.Now(), Body: body}, maxQueued/4*3)
	}
}

func (w *Writer) add(record store.HistoryRecord, room int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name := [2]string{record.Kind, record.Key}
	if waiting := w.byName[name]; waiting != nil {
		w.queued += len(record.Body) - len(waiting.Body)
		*waiting = record
	} else if w.queued+len(record.Body) <= room {
		w.queue, w.byName[name], w.queued = append(w.queue, &record), &record, w.queued+len(record.Body)
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Writer) run(ctx context.Context) {
	defer close(w.done)
	var prunedAt time.Time
	var unpruned int64
	for failing := false; ; {
		written, err := w.flush(ctx)
		if unpruned += written; err != nil || unpruned > w.limits.MaxBytes/16 || time.Since(prunedAt) >= pruneEvery {
			prunedAt, unpruned = time.Now(), 0
			err = cmp.Or(err, w.store.PruneHistory(ctx, w.limits.MaxAge, w.limits.MaxBytes))
		}
		if err != nil && !failing && ctx.Err() == nil {
			w.log.Warn("history cannot be saved for now", "err", err)
		}
		pause := retryDelay
		if failing = err != nil; !failing {
			pause = gathering
			select {
			case <-w.wake:
			case <-time.After(pruneEvery):
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// flush writes what is queued. After a failure, the rest stays queued.
func (w *Writer) flush(ctx context.Context) (written int64, _ error) {
	for written < maxQueued { // Pruning gets its turn, however fast records come.
		size, err := w.writeSome(ctx)
		if err != nil || size == 0 {
			return written, err
		}
		written += int64(size)
	}
	return written, nil
}

func (w *Writer) writeSome(ctx context.Context) (size int, _ error) {
	release, err := w.exclude(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	w.mu.Lock()
	var batch []store.HistoryRecord
	for _, record := range w.queue {
		if size >= maxWrite {
			break
		}
		batch, size = append(batch, *record), size+len(record.Body)
	}
	w.mu.Unlock()
	if len(batch) == 0 {
		return 0, nil
	}
	if err := w.store.SaveHistory(ctx, batch); err != nil {
		return 0, err
	}
	saved := map[[2]string][]byte{}
	for _, record := range batch {
		saved[[2]string{record.Kind, record.Key}] = record.Body
	}
	w.unqueue(func(r *store.HistoryRecord) bool { return bytes.Equal(saved[[2]string{r.Kind, r.Key}], r.Body) }) // One that has changed meanwhile stays.
	return size, nil
}

func (w *Writer) exclude(ctx context.Context) (release func(), _ error) {
	select {
	case w.writing <- struct{}{}:
		return func() { <-w.writing }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (w *Writer) unqueue(which func(*store.HistoryRecord) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = slices.DeleteFunc(w.queue, func(r *store.HistoryRecord) bool {
		if !which(r) {
			return false
		}
		delete(w.byName, [2]string{r.Kind, r.Key})
		w.queued -= len(r.Body)
		return true
	})
}

// Discard drops what is not yet saved of a session, or of all for the empty id.
func (w *Writer) Discard(ctx context.Context, session string) error {
	if w == nil {
		return nil
	}
	release, err := w.exclude(ctx)
	if err != nil {
		return err
	}
	defer release()
	w.unqueue(func(r *store.HistoryRecord) bool { return session == "" || r.Session == session })
	return nil
}

// Flush returns once what came before it is in the store.
func (w *Writer) Flush(ctx context.Context) error {
	if w == nil {
		return nil
	}
	_, err := w.flush(ctx)
	return err
}

// Close saves what is queued, for up to 10 s.
func (w *Writer) Close() {
	if w == nil {
		return
	}
	w.stop()
	<-w.done
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	if err := w.Flush(ctx); err != nil {
		w.log.Warn("the last of the history was not saved", "err", err)
	}
}

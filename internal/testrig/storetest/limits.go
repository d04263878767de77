package storetest

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// Limits are the options that the durable stores share.
type Limits struct {
	MaxAge     time.Duration
	MaxEntries int
	MaxBytes   int64
	Logger     *slog.Logger
}

// RunLimits tests what a durable store keeps, each time on an empty one from open.
func RunLimits(t *testing.T, open func(*testing.T, Limits) store.Store) {
	const year = 365 * 24 * time.Hour
	old := slices.Concat([]store.Finished{finished("expired", year), finished("live", 2*time.Hour)}, slices.Repeat([]store.Finished{finished("", year)}, 90))
	young := slices.Repeat([]store.Finished{finished("", 0)}, 70)
	for name, c := range map[string]struct {
		limits Limits
		kept   int
	}{
		"TheNewestOutlastTheDefaultAge": {Limits{}, len(old) + len(young)},
		"AgeSparesLiveKeys":             {Limits{MaxAge: time.Hour}, 1 + len(young)},
		"CountSparesLiveKeys":           {Limits{MaxEntries: 10}, 1 + 10},
	} {
		t.Run(name, func(t *testing.T) {
			s := suite{t, open(t, c.limits)}
			s.must(s.store.Import(s.Context(), slices.Concat(old, young)))
			if kept := len(s.journal(messages.JournalFilter{})); kept != c.kept || s.holder("live") == nil {
				t.Errorf("%d entries are kept, want %d, and the live key is held by %+v", kept, c.kept, s.holder("live"))
			}
		})
	}
	t.Run("AFullStoreHasWarnedAndKeepsEveryKey", func(t *testing.T) {
		var log strings.Builder
		suite{t, open(t, Limits{MaxBytes: 512 << 10, Logger: slog.New(slog.NewTextHandler(&log, nil))})}.fill(&log)
	})
}

func (s suite) fill(log fmt.Stringer) {
	const batch = 16
	key := func(n int) string { return fmt.Sprintf("desktop/%0200d", n) }
	plain := finished("", 0)
	plain.Entry.App = strings.Repeat("a", 800)
	for range 1000 / batch { // They would fill it, and make way instead.
		s.must(s.store.Import(s.Context(), slices.Repeat([]store.Finished{plain}, batch)))
	}

	var err error
	stored := 0
	for err == nil && stored < 10_000 {
		var keyed []store.Finished
		for n := range batch {
			keyed = append(keyed, finished(key(stored+n), 0))
		}
		warned := strings.Contains(log.String(), "nearly full")
		if err = s.store.Import(s.Context(), keyed); err == nil {
			stored += batch
		} else if !warned {
			s.Error("the store stopped without a warning")
		}
	}
	if !errors.Is(err, store.ErrFull) || stored < 300 {
		s.Fatalf("after %d keys: %v", stored, err)
	}
	if s.holder(key(0)) == nil || s.holder(key(stored-1)) == nil || s.holder(key(stored)) != nil {
		s.Error("a full store must keep the keys that it took, and no other")
	}
	s.must(s.store.ForgetKeys(s.Context(), "", "desktop/"))
	s.begin(Click(key(stored)))
}

package x11

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// A slowPage is what a browser shows of itself after it has read a paste. It seems
// idle while the answer reaches it, works, and seems idle again while its last
// question is on its way.
type slowPage struct {
	lag, work time.Duration
	asleep    bool // it leaves the answer unread until it is woken
}

// await runs awaitBrowser on the page. It reports how long after the page's last
// question that returned, which is negative if it did not wait for it.
func (page slowPage) await(t *testing.T) (after time.Duration, doubtful bool) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		o := &offer{}
		starts, ends, asks := time.Now().Add(time.Hour), time.Time{}, time.Now().Add(time.Hour)
		question := time.AfterFunc(time.Hour, func() { o.lists.Add(1) })
		defer question.Stop()
		takeAnswer := func() {
			starts = time.Now().Add(page.lag)
			ends = starts.Add(page.work)
			asks = ends.Add(page.lag)
			question.Reset(time.Until(asks))
		}
		if !page.asleep {
			takeAnswer()
		}
		p := &paste{
			text: &Text{AwaitIdle: func(limit time.Duration) bool {
				if time.Now().Before(starts) {
					return true
				}
				left := time.Until(ends)
				time.Sleep(min(left, limit))
				return left <= limit
			}},
			wake: func(context.Context) error {
				if ends.IsZero() {
					takeAnswer()
				}
				return nil
			},
		}
		if err := p.awaitBrowser(t.Context(), o); err != nil {
			t.Fatal(err)
		}
		after, doubtful = time.Since(asks), p.doubtful
	})
	return after, doubtful
}

func TestClipboardIsKeptUntilAPageHasAskedItsLast(t *testing.T) {
	for _, asleep := range []bool{false, true} {
		for _, lag := range []time.Duration{time.Millisecond, 20 * time.Millisecond, 90 * time.Millisecond} {
			for work := time.Duration(0); work < time.Second; work += 7 * time.Millisecond {
				after, doubtful := slowPage{lag, work, asleep}.await(t)
				if after <= 0 || after > time.Second/2 || doubtful {
					t.Fatalf("lag %v, work %v, asleep %v: the wait ended %v after the last question; doubtful is %v", lag, work, asleep, after, doubtful)
				}
			}
		}
	}
}

func TestPasteIsDoubtfulIfAPageWorksOnAndOn(t *testing.T) {
	if after, doubtful := (slowPage{lag: time.Millisecond, work: stallLimit + time.Second}).await(t); !doubtful || after >= 0 {
		t.Errorf("the wait ended %v after the last question; doubtful is %v", after, doubtful)
	}
}

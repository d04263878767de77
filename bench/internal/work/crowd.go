package work

import (
	"context"
	"errors"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/bench/internal/canned"
)

// crowd opens the sessions, weighs them, and has all of them click at once, each
// as fast as it is answered.
func (j Job) crowd(ctx context.Context) (s Sample, err error) {
	if j.Client != InProcess {
		if err := checkDescriptors(j.Sessions); err != nil {
			return s, err
		}
	}
	e, err := j.newEngine(ctx)
	if err != nil {
		return s, err
	}
	defer e.close()
	empty := held()
	sessions, err := e.openCaptured(ctx, j.Sessions)
	if err != nil {
		return s, err
	}
	s.Held = held() - empty
	if j.Kind == Crowd {
		clickAll(ctx, sessions, 1, time.Time{}) // to warm up
		err = s.meter(func() error {
			s.Times, s.Errors = clickAll(ctx, sessions, max(1, j.Count/j.Sessions), time.Time{})
			return nil
		})
	}
	s.Threads = threads()
	return s, err
}

// clickAll goes on until each session has made its clicks and the time is past.
func clickAll(ctx context.Context, sessions []session, clicks int, until time.Time) (times []time.Duration, failed int) {
	each := make([][]time.Duration, len(sessions))
	var failures atomic.Int64
	var group sync.WaitGroup
	for i, s := range sessions {
		group.Go(func() {
			mine := make([]time.Duration, 0, clicks)
			for began := time.Now(); len(mine) < clicks || began.Before(until); {
				if s.click(ctx) != nil {
					failures.Add(1)
				}
				ended := time.Now()
				mine, began = append(mine, ended.Sub(began)), ended
			}
			each[i] = mine
		})
	}
	group.Wait()
	return slices.Concat(each...), int(failures.Load())
}

// neighbours times nine sessions in ten while the rest are idle, hung or crashing.
func (j Job) neighbours(ctx context.Context) (s Sample, err error) {
	e, err := j.newEngine(ctx)
	if err != nil {
		return s, err
	}
	defer e.close()
	sessions, err := e.openCaptured(ctx, j.Sessions)
	if err != nil {
		return s, err
	}
	faulty, healthy := sessions[:j.Sessions/10], sessions[j.Sessions/10:]
	clickAll(ctx, healthy, 10, time.Time{}) // to warm up

	faults, stopFaults := context.WithCancel(ctx)
	var group sync.WaitGroup
	var failures atomic.Int64
	if pid, ok := map[Kind]int{Hung: canned.HangPID, CrashLoop: canned.CrashPID}[j.Kind]; ok {
		for _, victim := range faulty {
			group.Go(func() { failures.Add(victim.keepFailing(faults, pid)) })
		}
	}
	err = s.meter(func() error {
		s.Times, s.Errors = clickAll(ctx, healthy, 1, time.Now().Add(time.Duration(j.Count)*time.Millisecond))
		return nil
	})
	stopFaults()
	group.Wait()
	if j.Kind != Healthy && failures.Load() < int64(len(faulty)) {
		return s, errors.New("the faults did not strike")
	}
	infos, listErr := e.Sessions(ctx)
	for _, info := range infos {
		s.Restarts += int(info.Generation) - 1
	}
	return s, errors.Join(err, listErr)
}

// keepFailing is a caller who never gives up on a bad driver.
func (s session) keepFailing(ctx context.Context, pid int) (failures int64) {
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if _, err := s.Do(ctx, captureOf(pid, canned.WindowID)); err != nil {
			failures++
		}
	}
	return failures
}

func held() int64 {
	for range 4 { // each cycle halves a stack that is too large
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc + stats.StackInuse)
}

func threads() int {
	sample := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

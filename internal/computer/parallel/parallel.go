// Package parallel reads many things at once, without letting what an app says
// crash the program that embeds the engine.
package parallel

import (
	"sync"
	"sync/atomic"
)

// Map calls read for all items at once. A panic is raised again on the caller's
// goroutine, where it fails one call.
func Map[T, R any](items []T, read func(T) R) []R {
	results := make([]R, len(items))
	var reads sync.WaitGroup
	var failure atomic.Pointer[any]
	for i, item := range items {
		reads.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					failure.Store(&cause)
				}
			}()
			results[i] = read(item)
		})
	}
	reads.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
	return results
}

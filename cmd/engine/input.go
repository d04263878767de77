package main

import "context"

// interruptible gives up on a read of stdin, which nothing can cancel, when ctx
// ends. The read is left to end with the process.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type outcome struct {
		data T
		err  error
	}
	done := make(chan outcome, 1)
	go func() {
		data, err := read()
		done <- outcome{data, err}
	}()
	select {
	case o := <-done:
		return o.data, o.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

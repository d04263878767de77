package child

import (
	"context"
	"fmt"
	"io"
)

// maxOutput bounds what Output collects.
const maxOutput = 64 << 20

// Result is what a finished child left.
type Result struct {
	Stdout []byte
	// Stderr is the tail of stderr.
	Stderr string
	Exit   Exit
}

// Output runs a child to its end with stdin closed. A failing exit status is
// not an error. If ctx ends first, or stdout passes 64 MiB, the child and its
// descendants are killed, and the Result holds what had arrived.
func (h *Host) Output(ctx context.Context, spec Spec) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	spec.Quiet = false
	p, err := h.Start(spec)
	if err != nil {
		return Result{}, err
	}
	p.CloseStdin()
	defer context.AfterFunc(ctx, func() { _ = p.Stdout.Close() })()

	stdout, _ := io.ReadAll(io.LimitReader(p.Stdout, maxOutput+1))
	_ = p.Stdout.Close()
	if len(stdout) > maxOutput {
		err = fmt.Errorf("the child printed more than %d MiB", maxOutput>>20)
	} else {
		select {
		case <-p.done:
		case <-ctx.Done():
		}
		err = ctx.Err()
	}
	if err != nil {
		p.Adopt()
		p.Kill()
	}
	return Result{Stdout: stdout, Stderr: p.StderrTail(), Exit: p.Exit()}, err
}

package task

import "time"

// linger is how long a Runner's goroutine waits for another task. It is no
// shorter because clicks were slower with a 2 ms timer always pending.
const linger = 50 * time.Millisecond

// Runner runs tasks that follow each other closely on one goroutine. A call
// needs a deep stack, and growing a new one took a seventh of a click's CPU.
type Runner struct {
	group  *Group
	next   chan namedTask
	closed <-chan struct{}
}

type namedTask struct {
	name string
	fn   func()
}

// NewRunner returns a Runner whose tasks and goroutines count in g. They
// stop waiting for more tasks when closed is closed, so as not to delay g's end.
func NewRunner(g *Group, closed <-chan struct{}) *Runner {
	return &Runner{group: g, next: make(chan namedTask), closed: closed}
}

// Go is like Group.Go.
func (r *Runner) Go(name string, fn func()) {
	r.group.Add(name)
	select {
	case r.next <- namedTask{name, fn}:
	default:
		r.group.Go("a runner", func() { r.run(namedTask{name, fn}) })
	}
}

func (r *Runner) run(t namedTask) {
	idle := time.NewTimer(linger)
	for {
		Try(r.group.log, t.name, t.fn)
		r.group.Done(t.name)
		idle.Reset(linger)
		select {
		case t = <-r.next:
		case <-idle.C:
			return
		case <-r.closed:
			return
		}
	}
}

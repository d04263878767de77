package actors

import (
	"errors"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
)

var errNeverAnswered = errors.New("the driver did not answer a call that its caller had given up")

// flight is a call that was written and not answered.
type flight struct {
	lease    *generation
	pending  *driverio.Pending // nil once the driver is given up
	deadline time.Time
	records  []func() // outcomes that are not final before it is settled
}

func (j *job) WhenOver(record func()) {
	if j.unsettled == nil {
		record()
		return
	}
	j.unsettled.records = append(j.unsettled.records, record)
}

// settle waits until an unanswered call is answered, or its driver is gone. If
// giveUp closes first, the call is left for a later settle.
func (j *job) settle(giveUp <-chan struct{}) {
	f := j.unsettled
	if f == nil || !j.awaitLanding(f, giveUp) {
		return
	}
	j.unsettled = nil
	for _, record := range f.records {
		record()
	}
}

func (j *job) awaitLanding(f *flight, giveUp <-chan struct{}) bool {
	if f.pending != nil {
		limit := time.NewTimer(time.Until(f.deadline))
		defer limit.Stop()
		cause := errNeverAnswered
		select {
		case <-f.pending.Done():
			if cause = f.doubt(); cause == nil {
				return true
			}
		case <-limit.C:
		case <-giveUp:
			return false
		}
		f.pending = nil
		j.lose(f.lease, cause)
	}
	select {
	case <-f.lease.reaped:
		return true
	case <-giveUp:
		return false
	}
}

// doubt says why a late reply does not prove that the call is over, or is nil.
func (f *flight) doubt() error {
	switch reply, err := f.pending.Reply(); {
	case errors.Is(err, driverio.ErrClosed):
		return err
	case isCongested(reply, err) && f.lease.config.privateDaemon:
		return errCongested
	default:
		return nil
	}
}

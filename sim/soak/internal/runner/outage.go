package runner

import (
	"sync"
	"time"
)

// An outage reaches every session, so each is followed by this many times its
// length without one. A run of many sessions would otherwise be one long outage.
const outageSpacing = 8

// outage is a time during which a part that all sessions share does not answer.
// The zero value answers.
type outage struct {
	mu   sync.Mutex
	ends time.Time
	next time.Time // when another may begin
}

// begin starts an outage, and reports false if the last one was too recent.
func (o *outage) begin(length time.Duration) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if length == 0 || now.Before(o.next) {
		return false
	}
	o.ends = now.Add(length)
	o.next = o.ends.Add(outageSpacing * length)
	return true
}

// wait returns when the outage ends. It takes no context, because a lock or a
// blocked write heeds none.
func (o *outage) wait() {
	o.mu.Lock()
	left := time.Until(o.ends)
	o.mu.Unlock()
	time.Sleep(left)
}

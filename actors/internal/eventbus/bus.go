// Package eventbus hands events to subscribers without ever making the
// publisher wait.
//
// Each subscriber sees events in the order they were published. One that falls
// Backlog events behind loses the newest, and gets an EventMissed in their place.
package eventbus

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
)

// Backlog is how many events wait for one subscriber.
const Backlog = 1024

// closeGrace is how long Close leaves a subscriber to take its backlog.
const closeGrace = time.Second

// Bus is ready to use as its zero value.
type Bus struct {
	// Also, if set, gets each event too.
	Also *Bus

	listeners atomic.Int32 // spares Publish the lock when nobody listens

	mu          sync.Mutex
	subscribers []*subscriber
	closed      bool
}

type subscriber struct {
	backlog chan messages.Event
	missed  int // guarded by Bus.mu
	stop    context.CancelFunc
	grace   *time.Timer // set by Close, before backlog is closed
}

// Heard reports whether anybody subscribes. A nil Bus has nobody.
func (b *Bus) Heard() bool { return b != nil && (b.listeners.Load() > 0 || b.Also.Heard()) }

// Publish stamps an event with the time and queues it for each subscriber.
func (b *Bus) Publish(event messages.Event) {
	if b.Also != nil {
		b.Also.Publish(event)
	}
	if b.listeners.Load() == 0 {
		return
	}
	event.Time = time.Now()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.subscribers {
		// Once events are lost, the rest are too until the loss has been reported.
		if s.missed > 0 || len(s.backlog) == Backlog {
			s.missed++
			continue
		}
		s.backlog <- event
	}
}

// Subscribe returns the events from now on. The channel closes when ctx ends,
// or after the last event once the Bus is closed.
func (b *Bus) Subscribe(ctx context.Context) <-chan messages.Event {
	return b.subscribe(ctx, new(subscriber))
}

// Follow is Subscribe for a reader that wants all that happens until finish. The
// channel closes after the last of that, and must be read to its end.
func (b *Bus) Follow() (_ <-chan messages.Event, finish func()) {
	s := new(subscriber)
	return b.subscribe(context.Background(), s), func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if i := slices.Index(b.subscribers, s); i >= 0 {
			b.subscribers = slices.Delete(b.subscribers, i, i+1)
			close(s.backlog)
		}
	}
}

func (b *Bus) subscribe(ctx context.Context, s *subscriber) <-chan messages.Event {
	out := make(chan messages.Event)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		close(out)
		return out
	}
	ctx, stop := context.WithCancel(ctx)
	s.backlog, s.stop = make(chan messages.Event, Backlog), stop
	b.subscribers = append(b.subscribers, s)
	b.listeners.Add(1)
	go func() {
		defer close(out)
		defer stop()
		defer b.remove(s)
		b.pump(ctx, s, out)
	}()
	return out
}

func (b *Bus) pump(ctx context.Context, s *subscriber, out chan<- messages.Event) {
	for {
		event, ok := b.loss(s)
		if !ok {
			select {
			case event, ok = <-s.backlog:
			case <-ctx.Done():
			}
		}
		if !ok {
			return
		}
		select {
		case out <- event:
		case <-ctx.Done():
			return
		}
	}
}

// loss reports dropped events once all that came before them are delivered.
func (b *Bus) loss(s *subscriber) (messages.Event, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.missed == 0 || len(s.backlog) > 0 {
		return messages.Event{}, false
	}
	event := messages.Event{Kind: messages.EventMissed, Time: time.Now(), Missed: s.missed}
	s.missed = 0
	return event, true
}

func (b *Bus) remove(s *subscriber) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscribers = slices.DeleteFunc(b.subscribers, func(other *subscriber) bool { return other == s })
	b.listeners.Add(-1)
	if s.grace != nil {
		s.grace.Stop()
	}
}

// Close ends every subscription. It does not wait for the subscribers.
func (b *Bus) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	for _, s := range b.subscribers {
		s.grace = time.AfterFunc(closeGrace, s.stop)
		close(s.backlog)
	}
	b.subscribers = nil
}

package eventbus_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/eventbus"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestSlowSubscriberStallsNobodyAndIsToldWhatItMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const published = 3 * eventbus.Backlog
		var bus eventbus.Bus
		slow := bus.Subscribe(t.Context())
		for n := range uint64(published) {
			bus.Publish(messages.Event{Kind: messages.EventGeneration, Generation: n})
		}
		var next uint64
		for next < published {
			switch e := <-slow; {
			case e.Kind == messages.EventMissed && next >= eventbus.Backlog:
				next += uint64(e.Missed)
			case e.Generation == next:
				next++
			default:
				t.Fatalf("expected event %d, got %+v", next, e)
			}
		}
		bus.Publish(messages.Event{Generation: next})
		bus.Close()
		if e := <-slow; e.Generation != published {
			t.Errorf("after catching up: %+v", e)
		}
		if _, open := <-slow; open {
			t.Error("the channel outlived the bus")
		}
	})
}

func TestSubscriptionsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bus eventbus.Bus
		ctx, cancel := context.WithCancel(t.Context())
		cancelled, abandoned := bus.Subscribe(ctx), bus.Subscribe(context.Background())
		cancel()
		synctest.Wait()
		bus.Publish(messages.Event{})
		bus.Close()
		time.Sleep(time.Minute)
		for _, events := range []<-chan messages.Event{cancelled, abandoned, bus.Subscribe(t.Context())} {
			if e, open := <-events; open {
				t.Errorf("got %+v", e)
			}
		}
	})
}

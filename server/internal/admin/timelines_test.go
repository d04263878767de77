package admin

import (
	"fmt"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestTimelinesStayWithinTheirBounds(t *testing.T) {
	engine, err := deskhand.New(deskhand.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	all, img := newTimelines(engine), &messages.Image{Base64: make([]byte, pictureBudget/10)}
	for i := range 2 * maxEnded {
		id := fmt.Sprint(i)
		all.add(messages.Event{Kind: messages.EventSteps, Session: id, CallID: id, Steps: &[]messages.Step{{Captured: true, Image: img}}})
	}
	pictured := 0
	for _, c := range all.cards(nil, time.Now()) {
		if all.image(c.Last.Steps[0].Picture.Version) != nil {
			pictured++
		}
	}
	if last, _ := all.of("199"); len(all.byID) != maxEnded || len(all.pictures.images) != 10 || pictured != 10 || all.image(last[0].Steps[0].Picture.Version) == nil {
		t.Errorf("%d timelines and %d pictures are kept, of which %d are listed", len(all.byID), len(all.pictures.images), pictured)
	}
}

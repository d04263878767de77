package computer_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
)

func TestACountdownBySecondsIsClickedAtAnyMomentOfASecond(t *testing.T) {
	for delay := time.Second; delay < 2*time.Second; delay += 90 * time.Millisecond {
		synctest.Test(t, func(t *testing.T) {
			showing := func(left int) sim.Window {
				return sim.Window{ID: 7, PID: 7, App: "Player", Title: "Advert", Buttons: []string{fmt.Sprintf("Skip in %d s", left)}}
			}
			r := newRig(t, sim.DriverOptions{Windows: []sim.Window{showing(30)}})
			r.do(`{"action":"capture"}`)
			for i := 1; i <= 5; i++ {
				defer time.AfterFunc(time.Duration(i)*time.Second, func() { r.AddWindow(showing(30 - i)) }).Stop()
			}
			time.Sleep(delay + time.Millisecond)
			r.do(`{"action":"click","element":0}`)
			r.landed(1)
		})
	}
}

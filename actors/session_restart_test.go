package actors_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRestartedSessionStartsNoDriverForAnEarlierWorker(t *testing.T) {
	onDesk(t, func(s *deskSetup) {
		proceed := make(chan struct{})
		s.Trace = func(actor, message string) {
			switch {
			case actor == "worker" && message == "start":
				<-proceed
			case actor == "session" && message == "actors.describeSession":
				close(proceed)
				time.Sleep(time.Millisecond) // The worker's wish for a driver is queued meanwhile.
				panic("injected")
			}
		}
	}, func(d *desk) {
		done := d.start(d.Context(), d.session, listWindows)
		synctest.Wait()
		d.session.Info(d.Context())
		<-done
		time.Sleep(time.Second)
		d.mu.Lock()
		log := d.log.String()
		d.mu.Unlock()
		if strings.Count(log, "recovered from a panic") != 1 || d.driver.Live() != 0 {
			d.Errorf("%d drivers run, and the log should tell of one panic: %.2000s", d.driver.Live(), log)
		}
		d.ok(d.do(listWindows))
	})
}

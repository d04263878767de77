package worker

import "testing"

func TestReplayPolicy(t *testing.T) {
	for f, want := range map[ending]struct{ read, input move }{
		answered:     {moveReport, moveReport},
		unwritten:    {moveResend, moveResend},
		unread:       {moveReport, moveReport},
		tooLarge:     {moveReport, moveReport},
		dropped:      {moveResend, moveReport},
		timedOut:     {moveReport, moveReport},
		abandoned:    {moveReport, moveReport},
		congested:    {moveCLI, moveReport},
		sessionEnded: {moveRevive, moveRevive},
		outdated:     {moveResend, moveReport},
	} {
		if read, input := nextMove(f, true, false, history{}), nextMove(f, false, false, history{}); read != want.read || input != want.input {
			t.Errorf("ending %d: a read gets %d and an input %d, want %+v", f, read, input, want)
		}
		if again := nextMove(f, false, false, history{resent: true, revived: true}); again != moveReport {
			t.Errorf("ending %d: an input gets a third try", f)
		}
	}
	if nextMove(sessionEnded, true, false, history{revived: true}) != moveReplace {
		t.Error("a driver is kept whose session stays ended")
	}
	if nextMove(sessionEnded, false, true, history{}) != moveReport {
		t.Error("a lifecycle call was revived")
	}
}

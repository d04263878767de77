package check

import (
	"slices"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

func broken(entries ...history.Entry) (promises []Promise) {
	rules := Rules{Bypass: true, Allowance: func() time.Duration { return time.Millisecond }}
	checker := New(rules, func(p Promise, _ string) { promises = append(promises, p) })
	for i := range entries {
		checker.Observe(&entries[i])
	}
	return promises
}

func TestPauseMustWarnOfAnInputThatCanStillLand(t *testing.T) {
	in := history.Input{ID: 1, Action: messages.Type}
	call := &history.Call{ID: 1, Action: in.Action, Inputs: []history.Input{in}}
	args := []byte(`{"text":"` + in.Text() + `"}`)
	lost := []history.Entry{
		{Kind: history.Invoked, Call: call},
		{Kind: history.Desktop, Event: &sim.Event{Kind: sim.Requested, Tool: "type_text", Args: args}},
		{Kind: history.Returned, Call: call, Result: &history.Result{CallID: "a", Outcome: messages.Unknown, Code: messages.CodeTimeoutOutcomeUnknown, MayStillLand: true}},
	}
	lands := []history.Entry{{Kind: history.Desktop, Event: &sim.Event{Kind: sim.Landed, Tool: "type_text", Args: args}}}
	for name, test := range map[string]struct {
		between []history.Entry
		want    []Promise
	}{
		"a warning":                {between: []history.Entry{{Kind: history.Paused, Note: "may still land"}}},
		"no warning":               {[]history.Entry{{Kind: history.Paused}}, []Promise{FreshCaptureAfterUnknown}},
		"no warning, and a resume": {[]history.Entry{{Kind: history.Paused}, {Kind: history.Resumed}}, []Promise{FreshCaptureAfterUnknown}},
		"a new session":            {between: []history.Entry{{Kind: history.Closed}, {Kind: history.Paused}}},
	} {
		if got := broken(slices.Concat(lost, test.between, lands)...); !slices.Equal(got, test.want) {
			t.Errorf("%s: broke %v, want %v", name, got, test.want)
		}
	}
}

func TestACallMayOutlastItsDeadlineOnlyByTheAllowance(t *testing.T) {
	call := &history.Call{ID: 1, Action: messages.ListWindows, Trouble: history.Trouble{Deadline: time.Second}}
	for late, want := range map[time.Duration][]Promise{time.Millisecond: nil, time.Millisecond + 1: {EveryCallEnds}} {
		res := &history.Result{CallID: "a", OK: true, Outcome: messages.Delivered, Took: time.Second + late}
		if got := broken(history.Entry{Kind: history.Returned, Call: call, Result: res}); !slices.Equal(got, want) {
			t.Errorf("%v late: broke %v, want %v", late, got, want)
		}
	}
}

package directory

import (
	"testing"

	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestJudge(t *testing.T) {
	entry := func(action m.Kind, outcome m.Outcome) records.Input {
		return records.Input{Entry: m.JournalEntry{Action: string(action), Outcome: outcome, OK: outcome == m.Delivered, Pending: outcome == ""}}
	}
	clicked, refused, pending := entry(m.Click, m.Delivered), entry(m.Click, m.Refused), entry(m.Click, "")
	for name, c := range map[string]struct {
		kind         m.Kind
		inputs       []records.Input
		outcome      m.Outcome
		mayStillLand bool
	}{
		"no intent":                  {m.Click, nil, m.NotSent, false},
		"only a refusal":             {m.Click, []records.Input{refused}, m.Refused, false},
		"an outcome":                 {m.Click, []records.Input{clicked}, m.Delivered, false},
		"an outcome by another way":  {m.Click, []records.Input{refused, clicked}, m.Delivered, false},
		"an intent alone":            {m.Click, []records.Input{pending}, m.Unknown, true},
		"a lost driver":              {m.Click, []records.Input{entry(m.Click, m.Unknown)}, m.Unknown, false},
		"a step of a batch":          {m.Batch, []records.Input{clicked}, m.Unknown, false},
		"a step that is under way":   {m.Batch, []records.Input{clicked, pending}, m.Unknown, true},
		"a whole batch, under a key": {m.Batch, []records.Input{entry(m.Batch, m.Delivered), clicked, clicked}, m.Delivered, false},
	} {
		if res := judge(c.kind, "n", c.inputs); res.Outcome != c.outcome || res.MayStillLand != c.mayStillLand || res.OK != (c.outcome == m.Delivered) || res.Action != c.kind {
			t.Errorf("%s: %s", name, res.Text())
		}
	}
}

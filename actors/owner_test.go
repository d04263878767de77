package actors_test

import (
	"testing"

	"github.com/deskhand-engine/deskhand"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestOwnersShareNoGrantAndNoKey(t *testing.T) {
	const keyed = `{"action":"click","element":0,"idempotency_key":"1"}`
	for _, answer := range []m.Answer{m.AnswerSession, m.AnswerAlways} {
		onDesk(t, queued, func(d *desk) {
			d.ok(d.do(captureForm))
			for _, owner := range []string{"ada", "", "bob"} {
				d.must(d.session.Configure(d.Context(), deskhand.SessionOptions{Owner: owner}))
				d.fails(d.settle(d.session, keyed, m.Decision{Answer: m.AnswerDeny}), m.NotSent, m.CodeApprovalDenied)
				d.ok(d.settle(d.session, keyed, m.Decision{Answer: answer}))
				if res := d.do(keyed); !res.Replayed {
					d.Errorf("%q repeated its key: %s", owner, res.Text())
				}
				d.ok(d.do(clickName))
			}
			grants, _ := d.Grants(d.Context())
			if len(grants) != 3 || len(d.driver.Effects()) != 6 {
				d.Fatalf("the grants are %+v, and the effects %+v", grants, d.driver.Effects())
			}
			d.must(d.Revoke(d.Context(), grants[0]))
			d.ok(d.do(clickName))
		})
	}
}

func TestKeyThatIsAimedAtAnotherAppIsAConflict(t *testing.T) {
	for _, keyed := range []string{
		`{"action":"click","element":0,"idempotency_key":"1"}`,
		`{"action":"batch","steps":[{"action":"click","element":0},{"action":"capture"}],"idempotency_key":"1"}`,
	} {
		onDesk(t, func(s *deskSetup) { s.Policy.Allow = []string{"cua:*"} }, func(d *desk) {
			d.ok(d.do(captureForm))
			d.ok(d.do(keyed))
			var err error
			d.session, err = d.Session("other")
			d.must(err)
			if res := d.do(keyed); !res.Replayed {
				d.Errorf("with no target: %s", res.Text())
			}
			d.ok(d.do(`{"action":"capture","app":"mousepad"}`))
			d.fails(d.do(keyed), m.NotSent, m.CodeIdempotencyConflict)
			d.ok(d.do(captureForm))
			if res := d.do(keyed); !res.Replayed || len(d.driver.Effects()) != 1 {
				d.Errorf("on the same app: %s", res.Text())
			}
		})
	}
}

package computer_test

import (
	"fmt"
	"testing"

	"github.com/deskhand-engine/deskhand/approval"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

const captureScreen = `{"action":"capture","app":"screen"}`

func TestTheScreenIsATargetThroughTheDriversDesktopScope(t *testing.T) {
	eachDialect(t, func(r *rig, _ bool) {
		r.fails(r.try(`{"action":"click","app":"screen","coordinate":[1,1]}`), m.NotSent, m.CodeNoTarget)
		r.do(`{"action":"capture","app":"screen","max_pixels":256000}`) // half of each side
		n := 2
		if r.os == "darwin" {
			n = 4 // The driver takes a Retina screen's pixels.
		}
		for action, want := range map[string]string{
			`"triple_click","coordinate":[10,20]`:                  fmt.Sprintf(`click {"count":3,"scope":"desktop","x":%d,"y":%d}`, 10*n, 20*n),
			`"drag","from_coordinate":[1,2],"to_coordinate":[3,4]`: fmt.Sprintf(`drag {"from_x":%d,"from_y":%d,"scope":"desktop","to_x":%d,"to_y":%d}`, n, 2*n, 3*n, 4*n),
			`"key","keys":"ctrl+Prior"`:                            `press_key {"key":"pageup","modifiers":["ctrl"],"scope":"desktop"}`,
		} {
			r.do(`{"action":%s}`, action)
			if got := r.lastSent(); got != want {
				r.Errorf("%s sent %s", action, got)
			}
		}
		if res := r.do(`{"action":"wait","seconds":0,"capture_after":true}`); res.Width != 640 {
			r.Error(res.Text())
		}
		for action, code := range map[string]m.Code{
			`"click","coordinate":[640,0]`:            m.CodeOutOfBounds,
			`"zoom","region":[600,0,41,10]`:           m.CodeOutOfBounds,
			`"click","element":0`:                     m.CodeElementNotFound,
			`"click","coordinate":[1,1],"app":"form"`: m.CodeInputTargetMismatch,
			`"set_value","element":0,"value":"a"`:     m.CodeNoTarget,
			`"key_down","keys":"shift"`:               m.CodeUnsupported,
		} {
			r.fails(r.try(`{"action":%s}`, action), m.NotSent, code)
		}
		r.fails(r.try(`{"action":"key","keys":"a","delivery_mode":"background"}`), m.Refused, "background_unavailable")
		r.do(`{"action":"capture"}`)
		r.fails(r.try(`{"action":"key","keys":"a","repeat":2}`), m.NotSent, m.CodeNoTarget)
		r.landed(3)
	})
}

func TestInputToTheScreenNeedsBothItsKeys(t *testing.T) {
	const click = `{"action":"click","coordinate":[1,1]}`
	for _, allow := range []string{approval.ScreenKey, "cua:click:*", "cua:*:background"} {
		r := newRig(t, sim.DriverOptions{}, policy(approval.Policy{Allow: []string{allow}}))
		r.do(captureScreen)
		r.fails(r.try(click), m.NotSent, m.CodeApprovalUnavailable)
		r.landed(0)
	}
	const batch = `{"action":"batch","steps":[` + captureScreen + `,{"action":"key","keys":"tab"},` + click + `]}`
	for deny, landed := range map[string]int{approval.ScreenKey: 0, "cua:click:foreground": 0, "cua:*:background": 2} {
		r := newRig(t, sim.DriverOptions{}, policy(approval.Policy{Allow: []string{"cua:*"}, Deny: []string{deny}}))
		r.try(batch)
		r.landed(landed)
	}
}

package computer_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func (r *rig) piecesSent() (pieces []string) {
	for _, request := range r.Requests("type_text") {
		pieces = append(pieces, gjson.GetBytes(request.Args, "text").Str)
	}
	return pieces
}

func TestLongTextGoesInPiecesUnderOneKey(t *testing.T) {
	r, line := onForm(t), strings.Repeat("x", 2500)
	for range 2 {
		r.do(`{"action":"type","element":0,"text":"%s\r\ny","idempotency_key":"letter"}`, line)
	}
	if pieces := r.piecesSent(); len(pieces) < 2 || strings.Join(pieces, "") != line+"\ny" {
		t.Errorf("the driver got %q", pieces)
	}
}

func TestTheDriverGetsNoMoreTextOnceTheWindowHasGone(t *testing.T) {
	const text = `"text":"Ada\nmore\n","delivery_mode":"foreground"`
	t.Run("type", func(t *testing.T) {
		closesInMidText(t, func(r *rig) m.Result { return r.try(`{"action":"type",%s}`, text) })
	})
	t.Run("a raw call", func(t *testing.T) {
		closesInMidText(t, func(r *rig) m.Result { return r.raw("type_text", "{"+text+"}") })
	})
}

func closesInMidText(t *testing.T, send func(*rig) m.Result) {
	r := onForm(t)
	id := r.do(`{"action":"capture"}`).WindowID
	slow := r.Inject(sim.Fault{Kind: sim.Hang, Step: sim.AfterEffect, Tool: "type_text"})
	go func() {
		slow.Wait(t.Context())
		r.CloseWindow(int(id))
		slow.Release()
	}()
	res := r.fails(send(r), m.Delivered, m.CodeTargetChanged)
	if pieces := r.piecesSent(); len(pieces) != 1 || res.Effect != m.EffectPartial || res.Delivery.DeliveredCount != len("Ada\n") {
		t.Errorf("the driver got %q, and the result is %s", pieces, res.Text())
	}
}

func TestControlCharactersAreNotTyped(t *testing.T) {
	r := onForm(t)
	r.fails(r.try(`{"action":"type","text":"a\u0007b"}`), m.NotSent, m.CodeInvalidAction)
	r.landed(0)
}

package actors_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	m "github.com/deskhand-engine/deskhand/messages"
)

const typeSecret = `{"action":"type","text":"hunter2"}`

func TestOneIDNamesACallEverywhere(t *testing.T) {
	onDesk(t, func(s *deskSetup) { s.Approver = answering(m.Decision{Answer: m.AnswerOnce}, new(atomic.Int32)) }, func(d *desk) {
		capture, typed := d.ok(d.do(captureForm)), d.ok(d.do(typeSecret))
		turn, err := d.chat(d.Context())
		d.must(err)
		if invalid := d.do(`{"action":"fly"}`); invalid.CallID == "" || capture.CallID == typed.CallID {
			d.Errorf("ids %q, %q and %q", invalid.CallID, capture.CallID, typed.CallID)
		}
		for id, want := range map[string]struct{ entries, events int }{typed.CallID: {2, 3}, turn.Report.CallID: {1, 1}} {
			entries, err := d.Journal(d.Context(), m.JournalFilter{CallID: id})
			d.must(err)
			events := slices.Concat(d.seen(m.EventAction), d.seen(m.EventApproval), d.seen(m.EventTurn))
			events = slices.DeleteFunc(events, func(e m.Event) bool { return e.CallID != id })
			d.mu.Lock()
			logged := strings.Contains(d.log.String(), "call="+id)
			d.mu.Unlock()
			if id == "" || len(entries) != want.entries || len(events) != want.events || !logged {
				d.Errorf("call %q has %d entries and %d events, want %+v; logged: %t", id, len(entries), len(events), want, logged)
			}
		}
	})
}

func TestSpansCoverACallUnderItsCallersSpan(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder))
	onDesk(t, func(s *deskSetup) { ungated(s); s.TracerProvider = provider }, func(d *desk) {
		ctx, caller := provider.Tracer("test").Start(d.Context(), "caller")
		d.ok(<-d.start(ctx, d.session, captureForm))
		d.ok(<-d.start(ctx, d.session, typeSecret))
		_, err := d.chat(ctx)
		d.must(err)
		caller.End()
		synctest.Wait()
	})
	spans, names := recorder.Ended(), map[string]string{}
	for _, span := range spans {
		names[span.SpanContext().SpanID().String()] = span.Name()
	}
	var got []string
	for _, span := range spans {
		got = append(got, names[span.Parent().SpanID().String()]+" > "+span.Name())
		if text := fmt.Sprint(span.Attributes(), span.Events(), span.Status()); strings.Contains(text, "hunter2") {
			t.Errorf("%s holds typed text: %s", span.Name(), text)
		}
	}
	slices.Sort(got)
	want := []string{
		" > caller", "caller > deskhand.call", "caller > deskhand.turn",
		"deskhand.call > deskhand.approval", "deskhand.call > deskhand.driver.call", "deskhand.call > deskhand.driver.start", "deskhand.call > deskhand.queue",
		"deskhand.turn > deskhand.agent.prompt", "deskhand.turn > deskhand.queue",
	}
	if got = slices.Compact(got); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

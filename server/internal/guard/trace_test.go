package guard

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"go.opentelemetry.io/otel/trace"
)

func TestContinueTrace(t *testing.T) {
	const header = "00-01000000000000000000000000000000-0200000000000000-01"
	own := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{3}})
	for name, c := range map[string]struct {
		header string
		before trace.SpanContext
		want   trace.SpanID
	}{
		"a header":            {header: header, want: trace.SpanID{2}},
		"no header":           {},
		"a malformed header":  {header: "00-nonsense"},
		"the embedder's span": {header, own, trace.SpanID{3}},
	} {
		r := httptest.NewRequestWithContext(trace.ContextWithSpanContext(t.Context(), c.before), http.MethodGet, "/", nil)
		r.Header.Set("Traceparent", c.header)
		got := trace.SpanID{0xff}
		ContinueTrace(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			got = trace.SpanContextFromContext(r.Context()).SpanID()
		}))(httptest.NewRecorder(), r)
		if got != c.want {
			t.Errorf("%s: the parent is %v, want %v", name, got, c.want)
		}
	}
}

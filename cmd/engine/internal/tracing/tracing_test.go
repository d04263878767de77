package tracing

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
)

func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			os.Unsetenv(name)
		}
	}
	goleak.VerifyTestMain(m)
}

func setenv(t *testing.T, variables []string) {
	for _, entry := range variables {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

// traceOnce makes one span with these variables set, and returns the log.
func traceOnce(t *testing.T, variables ...string) string {
	setenv(t, variables)
	var log lockedLog
	ctx, interrupt := context.WithCancel(t.Context())
	provider, stop := Start(ctx, "v1", slog.New(slog.NewTextHandler(&log, nil)))
	_, span := provider.Tracer("test").Start(ctx, "the span")
	span.End()
	interrupt()
	stop()
	log.mu.Lock()
	defer log.mu.Unlock()
	return log.text.String()
}

// lockedLog can be read while an abandoned export still writes to it.
type lockedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

// listen starts a collector, and returns the variable that names it.
func listen(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return "OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %q", part, text)
		}
	}
}

func received(requests chan string) string {
	if len(requests) == 0 {
		return ""
	}
	return <-requests
}

func TestExportsOverHTTP(t *testing.T) {
	for protocol, contentType := range map[string]string{"": "application/x-protobuf", "http/json": "application/json"} {
		requests := make(chan string, 1)
		endpoint := listen(t, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			requests <- r.URL.Path + r.Header.Get("Content-Type") + r.Header.Get("Key") + string(body)
		})
		traceOnce(t, endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol, "OTEL_EXPORTER_OTLP_HEADERS=key=hunter2", "OTEL_SERVICE_NAME=mine")
		wantAll(t, received(requests), "/v1/traces", contentType, "hunter2", "mine", "the span")
	}
}

type grpcCollector struct {
	collector.UnimplementedTraceServiceServer
	requests chan string
}

func (c grpcCollector) Export(_ context.Context, req *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	c.requests <- req.String()
	return &collector.ExportTraceServiceResponse{}, nil
}

func TestExportsOverGRPC(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server, requests := grpc.NewServer(), make(chan string, 1)
	collector.RegisterTraceServiceServer(server, grpcCollector{requests: requests})
	go server.Serve(listener)
	defer server.Stop()
	traceOnce(t, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://"+listener.Addr().String(), "OTEL_EXPORTER_OTLP_PROTOCOL=grpc")
	wantAll(t, received(requests), "deskhand", "the span")
}

func TestExportsNothingUnlessProperlyAsked(t *testing.T) {
	endpoint := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("the collector was called") })
	for name, c := range map[string]struct {
		variables []string
		warning   string
	}{
		"nothing set":    {},
		"only a name":    {variables: []string{"OTEL_SERVICE_NAME=mine"}},
		"disabled":       {variables: []string{endpoint, "OTEL_SDK_DISABLED=TRUE"}},
		"none":           {variables: []string{endpoint, "OTEL_TRACES_EXPORTER=none"}},
		"console":        {[]string{endpoint, "OTEL_TRACES_EXPORTER=console"}, "use otlp or none"},
		"a bad protocol": {[]string{endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=udp"}, "use http/protobuf"},
		"a bad endpoint": {[]string{strings.Replace(endpoint, "http://", "", 1)}, "is not a URL"},
	} {
		t.Run(name, func(t *testing.T) {
			// No span is made, so even a wrong answer here dials nothing.
			setenv(t, c.variables)
			var log strings.Builder
			provider, stop := Start(t.Context(), "v1", slog.New(slog.NewTextHandler(&log, nil)))
			stop()
			if provider != nil || (log.Len() == 0) != (c.warning == "") || !strings.Contains(log.String(), c.warning) {
				t.Errorf("got the provider %v and the log %q", provider, &log)
			}
		})
	}
}

func TestFailuresAreLoggedWithoutHeaders(t *testing.T) {
	endpoint := listen(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	logged := traceOnce(t, endpoint, "OTEL_EXPORTER_OTLP_HEADERS=Bearer hunter2,key=hunter2%zz")
	wantAll(t, logged, "401", "is not valid")
	if strings.Contains(logged, "hunter2") {
		t.Errorf("the log has a header: %s", logged)
	}
}

func TestSilentCollectorCannotHoldTheExit(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	endpoint := listen(t, func(http.ResponseWriter, *http.Request) { <-release })
	// Only the bound on the flush can end this wait.
	logged := traceOnce(t, endpoint, "OTEL_EXPORTER_OTLP_TIMEOUT=3600000", "OTEL_BSP_EXPORT_TIMEOUT=3600000")
	wantAll(t, logged, "the last spans were not exported")
}

// Package tracing exports the command's spans as the standard OTEL_* variables
// say. It belongs to the command, so that an embedder links no exporter.
package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// flushTimeout bounds how long a collector can delay the command's exit.
const flushTimeout = 3 * time.Second

// Start returns the provider that the environment asks for, or nil if it asks
// for none. stop sends the spans that remain. Tracing never fails the command:
// each of its errors is a warning in log.
func Start(ctx context.Context, version string, log *slog.Logger) (_ trace.TracerProvider, stop func()) {
	// The SDK reports only through these two globals.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing failed", "error", err) }))
	otel.SetLogger(logr.New(sdkLog{log}))

	exporter, err := newExporter(ctx)
	if err != nil {
		log.Warn("no spans will be exported", "error", err)
		return nil, func() {}
	}
	if exporter == nil {
		return nil, func() {}
	}
	// After an error, service still has every attribute that could be read.
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "deskhand"), attribute.String("service.version", version)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		otel.Handle(err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return provider, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			log.Warn("the last spans were not exported", "error", err)
		}
	}
}

// newExporter returns nil unless a variable asks for export. The standard's
// default is to dial localhost, which nobody expects of a command.
func newExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	kind, endpoint := strings.ToLower(getenv("OTEL_TRACES_EXPORTER")), otlpSetting("ENDPOINT")
	switch {
	case strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true"), kind == "none", kind == "" && endpoint == "":
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; use otlp or none", kind)
	case endpoint != "" && !isHTTPURL(endpoint):
		// The SDK would fall back to localhost. The value may hold a password, so it is not shown.
		return nil, errors.New("the OTLP endpoint is not a URL such as http://localhost:4318; correct OTEL_EXPORTER_OTLP_ENDPOINT or OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	}
	switch protocol := strings.ToLower(otlpSetting("PROTOCOL")); protocol {
	case "", "http/protobuf", "http/json":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("the OTLP protocol is %q; use http/protobuf, http/json or grpc", protocol)
	}
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func otlpSetting(name string) string {
	return cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), getenv("OTEL_EXPORTER_OTLP_"+name))
}

func isHTTPURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// sdkLog passes on the SDK's complaints about its settings. It drops their
// details, which quote the setting, since a header usually holds a secret.
type sdkLog struct{ log *slog.Logger }

func (s sdkLog) Error(_ error, message string, _ ...any) {
	s.log.Warn("an OTEL_* variable is not valid", "step", message)
}

func (sdkLog) Init(logr.RuntimeInfo)            {}
func (sdkLog) Enabled(int) bool                 { return false }
func (sdkLog) Info(int, string, ...any)         {}
func (s sdkLog) WithValues(...any) logr.LogSink { return s }
func (s sdkLog) WithName(string) logr.LogSink   { return s }

package deskhand_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/deskhand-engine/deskhand"

// A name that starts with a slash is one of this module's packages.
func TestImportsRunOneWay(t *testing.T) {
	// Package testing cannot be on this list, because xgb imports it.
	optional := []string{"/native", "/sqlitestore", "/postgresstore", "github.com/jackc", "/server", "/sim", "/cmd", "/fleet", "go.etcd.io", "github.com/asynkron/protoactor-go/remote", "modernc.org/sqlite", "github.com/spf13/cobra", "github.com/coder/acp-go-sdk", "/internal/testrig"}
	// Proto.Actor itself links the Prometheus exporter, which the engine never starts.
	exporters := []string{
		"go.opentelemetry.io/otel/exporters/otlp", "go.opentelemetry.io/otel/exporters/stdout", "go.opentelemetry.io/otel/exporters/zipkin",
		"go.opentelemetry.io/proto", "google.golang.org/grpc",
	}
	knowsNoActor := []string{"/actors", "github.com/asynkron/protoactor-go"}
	for pkg, banned := range map[string][]string{
		".":                       slices.Concat(optional, exporters),
		"./server":                append(exporters, "/fleet", "go.etcd.io", "github.com/jackc"),
		"./messages":              {"/"},
		"./approval":              knowsNoActor,
		"./internal/driverclient": knowsNoActor,
		"./internal/acpclient":    knowsNoActor,
		"./sim":                   knowsNoActor,
		"./sqlitestore":           knowsNoActor,
		"./postgresstore":         append(knowsNoActor, "modernc.org/sqlite"),
		"./internal/computer":     knowsNoActor,
	} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .Deps "\n"}}`, pkg).Output()
		if err != nil || len(out) == 0 {
			t.Fatalf("go list %s: %v", pkg, err)
		}
		for dependency := range strings.FieldsSeq(string(out)) {
			dependency = strings.TrimPrefix(dependency, module) + "/"
			for _, name := range banned {
				if strings.HasPrefix(dependency, strings.TrimSuffix(name, "/")+"/") {
					t.Errorf("%s links %s", pkg, dependency)
				}
			}
		}
	}
}

// The packages in internal/ stand below the engine. They may use each other and
// the few public packages that the engine is itself built from.
func TestInternalPackagesImportNothingAboveThem(t *testing.T) {
	below := []string{"internal", "messages", "approval", "driverio", "acp"}
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./internal/...").Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, dependency := range paths[1:] {
			rest, ours := strings.CutPrefix(dependency+"/", module+"/")
			folder, _, _ := strings.Cut(rest, "/")
			if ours && !slices.Contains(below, folder) {
				t.Errorf("%s links %s", paths[0], dependency)
			}
		}
	}
}

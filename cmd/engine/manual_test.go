package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/control"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/settings"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/text/lines"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
)

// manualHas checks that the manual has this text, and prints it to paste if not.
func manualHas(t *testing.T, text string) {
	t.Helper()
	page, err := os.ReadFile("../../docs/reference/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(strings.ReplaceAll(string(page), "\r", ""), text) {
		t.Errorf("docs/reference/configuration.md lacks:\n%s", text)
	}
}

func TestManualListsEverySetting(t *testing.T) {
	for _, definitions := range [][]settings.Definition{settings.Definitions(), settings.AgentDefinitions()} {
		table := "| Key | Default | Meaning |\n|---|---|---|\n"
		for _, d := range definitions {
			table += fmt.Sprintf("| `%s` | %s | %s |\n", d.Key, d.Default, d.Help)
		}
		manualHas(t, table+"\n")
	}
}

func TestManualListsEveryCommand(t *testing.T) {
	table := "| Command | Does |\n|---|---|\n"
	for _, cmd := range new(app).rootCommand().Commands() {
		if cmd.Name() != "completion" {
			table += fmt.Sprintf("| `%s` | %s |\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Short)
		}
	}
	manualHas(t, table+"\n")
}

func TestManualStatesTheExitCodesAndLimits(t *testing.T) {
	for name, code := range map[string]int{
		"Done": exitDone, "Failed": exitFailed, "Usage": exitUsage, "Denied": exitDenied, "Unknown": exitUnknown, "Interrupted": exitInterrupted,
	} {
		manualHas(t, fmt.Sprintf("| %d | %s", code, name))
	}
	for name, limit := range map[string]string{
		"The configuration file":            fmt.Sprint(settings.MaxFileBytes>>20, " MiB"),
		"An action line":                    fmt.Sprint(lines.MaxBytes>>20, " MiB"),
		"A prompt from stdin":               fmt.Sprint(maxPromptBytes>>20, " MiB"),
		"Saved screenshots":                 fmt.Sprint(maxScreenshots, " files"),
		"An engine's answer to `approvals`": fmt.Sprint(control.Timeout.Seconds(), " s"),
		"The demo's call timeout":           fmt.Sprint(demoCallTimeout.Seconds(), " s"),
		"A frame from a child":              fmt.Sprint(jsonrpc.MaxFrame>>20, " MiB"),
		"An image's longer side":            fmt.Sprint(picture.MaxSide, " px"),
		"An idempotency key's life":         fmt.Sprint(store.KeyLifetime.Hours()/24, " days"),
	} {
		manualHas(t, fmt.Sprintf("| %s | %s |", name, limit))
	}
}

func TestManualsExampleLoadsWithTheLibrarysAgentDefaults(t *testing.T) {
	page, _ := os.ReadFile("../../docs/reference/configuration.md")
	_, example, _ := strings.Cut(string(page), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	file := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(file, []byte(example), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := settings.Load(&pflag.FlagSet{}, func(name string) string { return map[string]string{"DESKHAND_CONFIG": file}[name] })
	if err != nil || len(s.Warnings) > 0 {
		t.Fatalf("%v, %+v", err, s)
	}

	resolved := func(profile acp.Profile) acp.Profile {
		launcher, err := acpclient.NewLauncher(profile)
		if err != nil {
			t.Fatal(err)
		}
		defer launcher.Close()
		return launcher.Profile()
	}
	listed := s.Agents[slices.IndexFunc(s.Agents, func(p acp.Profile) bool { return p.Name == "opencode" })]
	if got, want := resolved(listed), resolved(acp.Profile{Name: "opencode"}); !reflect.DeepEqual(got, want) {
		t.Errorf("the file's defaults give\n%+v\nand the library's\n%+v", got, want)
	}
}

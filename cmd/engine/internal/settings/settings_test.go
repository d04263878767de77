package settings

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/spf13/pflag"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
)

// load reads a file of this content from dir, under these variables and flags.
func load(t testing.TB, dir, content string, env map[string]string, args ...string) (*Settings, error) {
	t.Helper()
	name := filepath.Join(dir, "config.yaml")
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse(append(args, "--config", name)); err != nil {
		t.Fatal(err)
	}
	return Load(flags, func(name string) string { return env[name] })
}

func mustLoad(t *testing.T, dir, content string, env map[string]string, args ...string) *Settings {
	t.Helper()
	s, err := load(t, dir, content, env, args...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFlagThenVariableThenFileThenDefault(t *testing.T) {
	s := mustLoad(t, t.TempDir(), "max_queue: 1\nmax_sessions: 1\nmax_restarts: 1\nqueue: true",
		map[string]string{"DESKHAND_MAX_QUEUE": "2", "DESKHAND_MAX_SESSIONS": "2"}, "--max-queue=9", "--max-queue=3", "--queue=false")
	if got := []int{s.MaxQueue, s.MaxSessions, s.Restart.MaxRestarts, s.MaxElements}; !slices.Equal(got, []int{3, 2, 1, 200}) || s.Policy.Queue {
		t.Errorf("got %v, and queue %v", got, s.Policy.Queue)
	}
	if !s.IsSet("max_restarts") || s.IsSet("max_elements") {
		t.Error("IsSet does not tell the file from the default")
	}
}

func TestDenyRulesAddUpAndAllowRulesDoNot(t *testing.T) {
	s := mustLoad(t, t.TempDir(), "deny: [cua:key:*]\nallow: ['cua:*']",
		map[string]string{"DESKHAND_DENY": "cua:drag:*, acp:*"}, "--deny=", "--deny=cua:type:*", "--allow=cua:click:*")
	if want := []string{"cua:type:*", "cua:drag:*", "acp:*", "cua:key:*"}; !slices.Equal(s.Policy.Deny, want) {
		t.Errorf("deny %v, want %v", s.Policy.Deny, want)
	}
	if !slices.Equal(s.Policy.Allow, []string{"cua:click:*"}) {
		t.Errorf("allow %v", s.Policy.Allow)
	}
}

func TestFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	const clean = "call_timeout: 90s\ndesktop: private\nwayland: true\nunattended: [single_query]\ndriver: sim\nagents:\n  gemini:\n    keep_idle: 1m\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	dir := t.TempDir()
	want := mustLoad(t, dir, clean, nil)
	want.Report = nil
	if want.CallTimeout != 90*time.Second || !want.PrivateDesktop || !want.Driver.Wayland ||
		want.Policy.Unattended[0] != approval.SingleQuery || want.Agents[0].Pool.KeepIdle != time.Minute {
		t.Fatalf("the clean file reads as %+v", want)
	}
	for name, content := range map[string]string{
		"BOM":         "\uFEFF" + clean,
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"UTF-16":      string(wide),
		"upper case":  strings.ToUpper(clean),
		"dashes":      strings.ReplaceAll(clean, "_", "-"),
		"markers":     "---\n# mine\n" + clean + "---\n",
		"empty keys":  clean + "listen:\nsandbox: ''\n",
		"other words": strings.NewReplacer("90s", "90", "true", "Yes", "[single_query]", "single_query").Replace(clean),
	} {
		got := mustLoad(t, dir, content, nil)
		if got.Report = nil; !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestErrorsNameThePlaceAndTheRemedy(t *testing.T) {
	for content, want := range map[string]string{
		"queue: true\ncall_timout: 1s":       `config.yaml:2: unknown key "call_timout"; did you mean "call_timeout"?`,
		"agents:\n  codex:\n    comand: x":   `config.yaml:3: unknown key "comand"; did you mean "command"?`,
		"agents:\n  mine:":                   `config.yaml:2: agent "mine" is not known and has no command`,
		"agents: [codex]":                    `config.yaml:1: expected lines of the form "key: value"`,
		"YOLO: true":                         "never read from a file",
		"deny: [acp:*]\nDeny: [cua:*]":       `config.yaml:2: "deny" is already set on line 1`,
		"allow: [cua:*]\n---\ndeny: [acp:*]": "a second YAML document",
		"deny: cua:clik:*":                   `did you mean "cua:click:*"`,
		"deny: *":                            "quote a value that starts with *",
		"deny:\n  - cua: key":                "put it in quotes",
		"driver:\n  command: x":              "not nested keys",
		"driver: a | b":                      "no shell runs it",
		"driver: a 'b":                       "check its quotes",
		"call_timeout: 0":                    "above zero",
		"call_timeout: [1s]":                 "not a list",
		"max_queue: 1.5":                     "whole number",
		"queue: perhaps":                     "neither true nor false",
		"driver_env: [A=1, hunter2]":         "entry 2 is not NAME=VALUE",
		strings.Repeat("#", MaxFileBytes+1):  "too large",
	} {
		if _, err := load(t, t.TempDir(), content, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", content, err, want)
		}
	}
}

func TestUnreadableValuesThatFallToTheDefault(t *testing.T) {
	for _, elements := range []string{"many", "-1", "2.5", "true", "[1]", "{a: 1}", "[[1]]"} {
		s := mustLoad(t, t.TempDir(), "driver_mode: unrestricted\nmax_elements: "+elements, nil)
		if s.MaxElements != 200 || s.Driver.Mode != driverio.ModeStandard || s.Policy.Bypass || len(s.Warnings) != 2 {
			t.Errorf("%s: %d elements, mode %s, warnings %q", elements, s.MaxElements, s.Driver.Mode, s.Warnings)
		}
	}
	if s := mustLoad(t, t.TempDir(), "max_elements: 0", nil); s.MaxElements != 0 {
		t.Errorf("0 reads as %d", s.MaxElements)
	}
}

func TestPathsInTheFileStartFromTheFile(t *testing.T) {
	dir := t.TempDir()
	s := mustLoad(t, dir, "capability_manifest: m.yaml\nstate_dir: ~/state\ndriver: bin/driver --socket 'a b'\nsandbox: [docker, a b]", nil, "--cwd=work")
	home, _ := os.UserHomeDir()
	work, _ := filepath.Abs("work")
	got := slices.Concat([]string{s.Driver.CapabilityManifest, s.StateDir, s.Workspace}, s.Driver.Command, s.Driver.Sandbox)
	want := []string{filepath.Join(dir, "m.yaml"), filepath.Join(home, "state"), work, filepath.Join(dir, "bin", "driver"), "--socket", "a b", "docker", "a b"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAgentsComeFromTheFileAndTheFlag(t *testing.T) {
	s := mustLoad(t, t.TempDir(), "agents:\n  Mine:\n    command: old\n    env: {API_Key: hunter2}\n  codex:\n", nil,
		"--agent=mine=new --acp a,b", "--agent=gemini,sim")
	var got []string
	for _, p := range s.Agents {
		got = append(got, strings.Join(slices.Concat([]string{p.Name}, p.Command, p.Env), " "))
	}
	if want := []string{"mine new --acp a,b API_Key=hunter2", "codex", "gemini", "sim sim"}; !slices.Equal(got, want) {
		t.Errorf("agents %q, want %q", got, want)
	}
	if !slices.Equal(s.Chosen, []string{"mine", "gemini", "sim"}) {
		t.Errorf("chosen %q", s.Chosen)
	}
	if slices.ContainsFunc(s.Report, func(e Entry) bool { return strings.Contains(e.Value, "hunter2") }) {
		t.Errorf("the report shows a variable's value: %v", s.Report)
	}
}

func FuzzFile(f *testing.F) {
	for _, seed := range []string{"", "yolo: true", "a: &a [*a]", "driver: &d [x]\nsandbox: *d", "agents: &a\n  x: *a", "driver_env: {a: b}", "agent: []", "driver: []"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		if s, err := load(t, dir, content, nil); err == nil && (s.Policy.Bypass || s.Policy.Validate() != nil || s.Driver.Mode == "unrestricted") {
			t.Errorf("%q gave %+v", content, s)
		}
	})
}

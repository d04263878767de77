package soak_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/sim/soak"
)

// A mutant breaks the engine by running one statement at the start of one function.
type mutant struct {
	name      string
	promise   int
	dir       string
	function  string // "name" or "Receiver.name"
	statement string
}

var mutants = []mutant{
	{"resends a congested input", 1, "actors/internal/worker", "nextMove", `if end == congested && !h.resent { return moveResend }`},
	{"calls a dropped input unsent", 1, "actors/internal/worker", "Worker.report", `if a.end == dropped { a.end = unwritten }`},
	{"forgets idempotency keys", 1, "internal/store", "Memory.Begin", `intent.Entry.IdempotencyKey = ""`},
	{"repeats a prompt", 1, "internal/acpclient", "Process.failure", `outcome = "not_sent"`},

	{"waits for ever", 2, "actors/internal/worker", "Worker.try", `req.Patience = 1 << 60`},
	{"ignores the caller's deadline", 2, "actors", "Session.send", `ctx = context.WithoutCancel(ctx)`},
	{"waits on the store past the deadline", 2, "actors/internal/boundedstore", "Wrap", `return inner`},
	{"calls the log handler in place", 2, "internal/logqueue", "Queue.Wrap", `return log`},
	{"loses a caller after a worker's panic", 2, "actors/internal/call", "Call.abandon", `if reason == callerr.ErrPanic { return }`},
	{"loses a request that made an actor panic", 2, "actors/internal/tree", "drop", `return`},
	{"gives a call no id", 2, "actors/internal/call", "NewID", `return ""`},
	{"never leaves the failed state", 2, "actors", "machine.step", `if m.state == "failed" { return m, effects{refuse: true} }`},

	{"lets raw calls past the gate", 3, "internal/computer", "Tool.approve", `if in.Raw != nil { return nil }`},
	{"denies by name and not by effect", 3, "internal/computer", "input.amountsTo", `return nil`},
	{"starts a batch that has a denied step", 3, "internal/computer", "Tool.firstForbidden", `return 0, nil`},
	{"takes any answer for a yes", 3, "actors/internal/gate", "Question.Understood", `if d.Answer == "yes please" { d.Answer = "once" }`},
	{"keeps a revoked grant", 3, "actors", "approvalActor.revoke", `return true`},
	{"lets agents past the gate", 3, "actors/internal/gate", "StandingRule", `if q.Key[:4] == "acp:" { return Allow }`},

	{"keeps its target across a restart", 4, "internal/computer", "View.Enter", `v.generation = generation`},

	{"needs no capture after an unknown outcome", 5, "internal/computer", "View.RequireCapture", `return`},
	{"pauses with no warning", 5, "actors", "sessionActor.completePause", `msg.lostInput = time.Time{}`},
	{"hides that a shared daemon may carry on", 5, "internal/driverclient", "Driver.OwnsInput", `return true`},

	{"does not reap drivers", 6, "actors", "lifecycle.exit", `return`},
	{"records no outcome once the caller has left", 6, "actors/internal/boundedstore", "bounded.Finish", `if ctx.Err() != nil { return nil }`},
	{"leaks a goroutine", 6, "actors", "Engine.shutDown", `go func() { select {} }()`},
	{"leaks a temporary file", 6, "actors", "Engine.shutDown", `if f, err := mutantOS.CreateTemp("", ""); err == nil { f.Close() }`},

	{"passes keys to the driver", 7, "internal/wire/child", "DriverEnv", `return base`},
	{"judges a variable by its name alone", 7, "internal/wire/child", "secret", `value = ""`},
	{"logs typed text", 7, "internal/computer", "Tool.send", `t.Log.Debug("sending", "text", in.Text)`},
	{"journals typed text", 7, "internal/computer", "Tool.journaled", `entry.App = string(fingerprint)`},
}

// These need a real app.
var appMutants = []mutant{
	{"presses whatever now has the number", 4, "internal/computer", "Tool.checkElements", `return nil`},
	{"presses whatever is now under the pixel", 4, "internal/computer", "Tool.checkPixel", `return nil`},
	{"types into whichever page is in front", 4, "internal/computer", "Tool.checkDocument", `return nil`},
	{"forgets what a frozen app may still take", 5, "internal/computer", "View.expect", `return`},
}

// These need a real app too, and show at its first capture.
var secretMutants = []mutant{
	{"tells an entered secret", 7, "internal/secret", "Mask.find", `return nil`},
	{"paints over no secret", 7, "internal/computer", "Tool.cover", `return img, nil`},
}

const envMutant = "SOAK_MUTANT"

// TestSoakCatchesBrokenEngines builds this test once more, from an overlay in
// which a variable switches each mutant on. The sources have no such switch.
func TestSoakCatchesBrokenEngines(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the engine")
	}
	binary := filepath.Join(t.TempDir(), "mutants.exe")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", writeOverlay(t), "-o", binary, ".")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("a mutant's statement no longer compiles; bring it up to date in mutation_test.go: %v\n%s", err, out)
	}
	soakOf := func(t *testing.T, name string) string {
		cmd := exec.CommandContext(t.Context(), binary, "-test.run=^TestMutant$")
		cmd.Env = append(os.Environ(), envMutant+"="+name)
		out, _ := cmd.CombinedOutput() // A leaked goroutine makes it panic, after it has reported.
		return string(out)
	}
	t.Run("none", func(t *testing.T) {
		if out := soakOf(t, "none"); !strings.HasPrefix(out, "PASS") {
			t.Errorf("the engine fails with no mutant switched on:\n%s", out)
		}
	})
	for _, m := range slices.Concat(mutants, appMutants, secretMutants, fleetMutants) {
		t.Run(m.name, func(t *testing.T) {
			if fleetMutantFaults[m.name] != "" {
				if runtime.GOOS != "linux" {
					t.Skip("a fleet is soaked on Linux")
				}
				if m.promise != 1 {
					skipUnlessRealTime(t)
				}
				t.Parallel() // It spends its time waiting for leases.
			}
			if slices.Contains(appMutants, m) && (runtime.GOOS != "linux" || os.Getenv("DESKHAND_REAL_TIME") == "") {
				t.Skip("it needs a browser for a minute, on Linux; run make surfaces")
			}
			if slices.Contains(secretMutants, m) {
				if runtime.GOOS != "linux" {
					t.Skip("it needs a private desktop")
				}
				t.Parallel()
			}
			out := soakOf(t, m.name)
			caught := regexp.MustCompile(fmt.Sprintf(`(?m)^promise %d .*`, m.promise)).FindString(out)
			if caught == "" {
				t.Fatalf("the soak saw no breach of promise %d:\n%s", m.promise, out)
			}
			t.Log(caught)
		})
	}
}

// TestMutant prints the violations of the first seed that has any.
func TestMutant(t *testing.T) {
	name := os.Getenv(envMutant)
	if name == "" {
		t.Skip("it is a part of TestSoakCatchesBrokenEngines")
	}
	isIt := func(m mutant) bool { return m.name == name }
	if fault, inFleet := fleetMutantFaults[name]; inFleet {
		soakFleetMutant(t, fault, fleetMutants[slices.IndexFunc(fleetMutants, isIt)].promise)
		return
	}
	if slices.ContainsFunc(appMutants, isIt) {
		soakAppMutant(t, onApps(t, 1, 4, 800), 0.5)
		return
	}
	if slices.ContainsFunc(secretMutants, isIt) {
		options := onApps(t, 1, 1, 10)
		options.CallTimeout = 20 * time.Second // No fault is to strike, not even a busy machine's.
		soakAppMutant(t, options, -1)
		return
	}
	options := watched(t, soak.Options{Sessions: 10, Ops: 2500, FaultRate: 0.3, Slack: time.Nanosecond})
	for broken := false; !broken && options.Seed < 40 && (name != "none" || options.Seed == 0); options.Seed++ {
		synctest.Test(t, func(t *testing.T) {
			report, err := soak.Run(t.Context(), options)
			if err != nil {
				t.Fatal(err)
			}
			for _, violation := range report.Broken {
				broken = true
				fmt.Println(violation)
			}
		})
	}
}

// soakAppMutant prints the violations. The first one ends the run.
func soakAppMutant(t *testing.T, options soak.Options, faultRate float64) {
	options.FaultRate = faultRate
	report, err := soak.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	for _, violation := range report.Broken {
		fmt.Println(violation)
	}
}

var packageClause = regexp.MustCompile(`(?m)^package \w+`)

func writeOverlay(t *testing.T) string {
	patched := map[string]string{}
	for _, m := range slices.Concat(mutants, appMutants, secretMutants, fleetMutants) {
		path, source, at := m.find(t, patched)
		source = fmt.Sprintf("%s if mutantOS.Getenv(%q) == %q { %s };%s", source[:at], envMutant, m.name, m.statement, source[at:])
		if patched[path] == "" {
			source = packageClause.ReplaceAllString(source, `$0; import mutantOS "os"`)
		}
		patched[path] = source
	}
	dir, replace := t.TempDir(), map[string]string{}
	write := func(name string, data []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	for path, source := range patched {
		replace[path] = write(fmt.Sprint(len(replace), ".go"), []byte(source))
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace})
	return write("overlay.json", overlay)
}

// find returns the file that has m's function, and where its body begins.
func (m mutant) find(t *testing.T, patched map[string]string) (path, source string, at int) {
	pattern := m.function
	if receiver, name, isMethod := strings.Cut(m.function, "."); isMethod {
		pattern = `\(\w+ \*?` + receiver + `(?:\[T\])?\) ` + name
	}
	header := regexp.MustCompile(`(?m)^func ` + pattern + `\(.*? \{`)
	dir, _ := filepath.Abs(filepath.Join("..", "..", m.dir))
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		path = filepath.Join(dir, file.Name())
		source = patched[path]
		if source == "" && !strings.HasSuffix(path, "_test.go") {
			data, _ := os.ReadFile(path)
			source = string(data)
		}
		if found := header.FindStringIndex(source); found != nil {
			return path, source, found[1]
		}
	}
	t.Fatalf("the mutant that %s no longer applies: %s has no func %s; bring it up to date in mutation_test.go", m.name, m.dir, m.function)
	return "", "", 0
}

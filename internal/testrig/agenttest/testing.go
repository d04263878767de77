package agenttest

import (
	"bytes"
	"flag"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// Isolated runs the calling test alone, in a copy of the test binary whose only
// network is loopback. It reports true in that copy. In the original it passes
// on the copy's verdict and reports false:
//
//	if !agenttest.Isolated(t) {
//		return
//	}
//
// Under -short it skips the test.
func Isolated(t *testing.T) bool {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a real agent")
	}
	inside, err := settle()
	if err != nil {
		t.Fatal(err)
	}
	if inside {
		return true
	}
	var output bytes.Buffer
	status, err := rerun(testArgs(t), nil, &output, &output)
	switch {
	case err != nil || status != 0:
		t.Errorf("in its namespace: exit status %d, %v\n%s", status, err, &output)
	case !strings.Contains(output.String(), "--- PASS: "+t.Name()+" "):
		t.Errorf("it did not run in its namespace:\n%s", &output)
	default:
		t.Logf("in its namespace:\n%s", &output)
	}
	return false
}

// testArgs selects t, and those of its subtests that the user asked for.
func testArgs(t *testing.T) []string {
	levels := strings.Split(t.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	if asked := strings.Split(flag.Lookup("test.run").Value.String(), "/"); len(asked) > len(levels) {
		levels = append(levels, asked[len(levels):]...)
	}
	args := []string{"-test.v", "-test.run=" + strings.Join(levels, "/")}
	if deadline, ok := t.Deadline(); ok {
		// The copy times out first, so that its goroutines are the ones shown.
		args = append(args, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	for _, name := range []string{"test.skip", "test.gocoverdir"} {
		if value := flag.Lookup(name).Value.String(); value != "" {
			args = append(args, "-"+name+"="+value)
		}
	}
	return args
}

// Start serves script until the test ends, and returns the recipe that starts
// the named agent against it. The test must be isolated.
func Start(t testing.TB, name string, script Script) (*Model, Recipe) {
	t.Helper()
	home := t.TempDir()
	model, err := StartModel(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	recipe, err := model.Recipe(name, realtest.Tools(t), home)
	if err != nil {
		t.Fatal(err)
	}
	return model, recipe
}

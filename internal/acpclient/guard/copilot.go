package guard

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var copilotTools = map[string][]string{Edit: {"write"}, Execute: {"shell"}, Fetch: {"url"}}

// Copilot follows a project's settings only where its user has told it to. But over ACP it
// runs the hooks in .github/hooks anywhere, and has no flag against that.
func Copilot(s Start) (plan Plan, err error) {
	for _, dir := range s.Project.paths(".github/hooks") {
		var hooks string
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error { // What we cannot list, it cannot either.
			if strings.EqualFold(filepath.Ext(name), ".json") {
				hooks = filepath.Join(dir, name)
				return fs.SkipAll
			}
			return nil
		})
		if hooks != "" {
			return Plan{}, fmt.Errorf("%s has hooks, which Copilot would run without asking; remove it, or %s", hooks, Remedy)
		}
	}
	for _, tool := range s.deniedOf(copilotTools) {
		if s.TakesArgs {
			plan.Args = append(plan.Args, "--deny-tool="+tool)
		}
	}
	return plan, nil
}

package web

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	m "github.com/deskhand-engine/deskhand/messages"
)

// An installation is where a browser is found on each system.
type installation struct {
	commands []string
	// app is its name on macOS, bundle its id there, and windows its path within a folder of programs.
	app, bundle, windows string
}

// installations are in the order in which navigate tries them.
var installations = []installation{
	{[]string{"chromium", "chromium-browser"}, "Chromium", "org.chromium.Chromium", `Chromium\Application\chrome.exe`},
	{[]string{"google-chrome", "google-chrome-stable", "chrome"}, "Google Chrome", "com.google.Chrome", `Google\Chrome\Application\chrome.exe`},
	{[]string{"microsoft-edge", "msedge"}, "Microsoft Edge", "com.microsoft.edgemac", `Microsoft\Edge\Application\msedge.exe`},
	{[]string{"brave-browser", "brave"}, "Brave Browser", "com.brave.Browser", `BraveSoftware\Brave-Browser\Application\brave.exe`},
}

func (i installation) isCalled(name string) bool {
	return slices.ContainsFunc(append([]string{i.app, i.bundle}, i.commands...), func(own string) bool { return strings.EqualFold(own, name) })
}

// programs returns those of the installation that the machine has.
func (i installation) programs(on *process.Machine) (found []string) {
	var candidates []string
	switch under := func(variable string, rest ...string) string {
		return filepath.Join(append([]string{child.Getenv(on.Env, variable)}, rest...)...)
	}; runtime.GOOS {
	case "darwin":
		inside := filepath.Join("Applications", i.app+".app", "Contents", "MacOS", i.app)
		candidates = []string{"/" + inside, under("HOME", inside)}
	case "windows":
		candidates = []string{under("ProgramFiles", i.windows), under("ProgramFiles(x86)", i.windows), under("LOCALAPPDATA", i.windows)}
	default:
		for _, command := range i.commands {
			candidates = append(candidates, on.Find(command))
		}
	}
	return slices.DeleteFunc(candidates, func(candidate string) bool {
		_, err := exec.LookPath(candidate)
		return err != nil || !filepath.IsAbs(candidate)
	})
}

const snapRemedy = "Chromium is a snap here, whose sandbox keeps it from the engine's pipe and profile; install Google Chrome's .deb, or a Chromium that is no snap"

// anyBrowser returns the program that navigate starts.
func anyBrowser(on *process.Machine) (string, error) {
	why := "no browser that is built on Chromium is installed; install Chromium, Google Chrome, Microsoft Edge or Brave"
	for _, i := range installations {
		for _, program := range i.programs(on) {
			if !isSnap(program) {
				return program, nil
			}
			why = snapRemedy
		}
	}
	return "", surface.NotSent(m.CodeUnsupported, "%s", why)
}

// isSnap reports whether a program is a snap, or the script by which Ubuntu runs one.
func isSnap(program string) bool {
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 8<<10))
	return filepath.Base(surface.RealPath(program)) == "snap" || bytes.HasPrefix(start, []byte("#!")) && bytes.Contains(start, []byte("exec /snap/bin/"))
}

// chromiumCommand returns the command line that a launch stands for, or nil unless
// it starts a Chromium whose protocol the engine can have to itself.
func chromiumCommand(a *m.Action, on *process.Machine) []string {
	name := cmp.Or(a.BundleID, a.App)
	words := strings.Fields(name)
	for _, i := range installations {
		if runtime.GOOS != "linux" && i.isCalled(name) {
			words = i.programs(on)
			words = words[:min(len(words), 1)]
		}
	}
	if len(words) == 0 || words[0] != path.Base(words[0]) && !filepath.IsAbs(words[0]) {
		return nil
	}
	if !filepath.IsAbs(words[0]) {
		words[0] = strings.ToLower(words[0])
	}
	given := slices.Concat(words[1:], a.Arguments, a.URLs)
	// An app's name, or a command line with quotes, is for the driver to read.
	isPlain := !slices.ContainsFunc(words[1:], func(word string) bool { return !strings.ContainsAny(word, "-./:") || strings.ContainsAny(word, `"'\`) })
	isChromium := apps.IsChromium(words[0]) || runtime.GOOS != "linux" && slices.ContainsFunc(installations, func(i installation) bool { return i.isCalled(name) })
	if !isChromium || !isPlain || flagOf(given, "--remote-debugging") != "" || flagOf(given, "--headless") != "" {
		return nil
	}
	return append(words[:1:1], given...)
}

// flagOf returns the last argument that starts with a flag's name, or "".
func flagOf(argv []string, name string) string {
	for _, arg := range slices.Backward(argv) {
		if strings.HasPrefix(arg, name) {
			return arg
		}
	}
	return ""
}

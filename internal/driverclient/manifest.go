package driverclient

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

const (
	oldestMinor   = 20 // of major version 0
	upgradeRemedy = "upgrade cua-driver to 0.20.0 or later, or remove it and run `engine install`"
)

var semver = regexp.MustCompile(`^v?(\d+)\.(\d+)\.\d+(?:[-+].*)?$`)

// manifest is what the driver says of its own command line.
type manifest struct {
	version    string
	binaryPath string
	mcpCommand string
	mcpArgs    []string
	// hasDirectFlag also says that a plain mcp and the command line may reach different runtimes.
	hasDirectFlag bool
}

// parseManifest checks the output of the manifest verb against the contract.
func parseManifest(output []byte) (manifest, error) {
	object, _ := lastObject(output)
	if object == nil {
		return manifest{}, &setupError{"the driver's manifest is not a JSON object", "check that the command runs cua-driver itself, or " + installRemedy}
	}
	invocation := object.Get("mcp_invocation")
	m := manifest{
		version:    strings.TrimSpace(object.Get("binary_version").Text()),
		binaryPath: object.Get("binary_path").Text(),
		mcpCommand: invocation.Get("command").Text(),
	}
	if err := checkVersion(m.version); err != nil {
		return manifest{}, err
	}
	for arg := range invocation.Get("args").Elements() {
		m.mcpArgs = append(m.mcpArgs, arg.Text())
	}
	if len(m.mcpArgs) == 0 || slices.Contains(m.mcpArgs, "") {
		return manifest{}, &setupError{"the driver's manifest has no list of strings at mcp_invocation.args", upgradeRemedy}
	}
	offered := offeredFlags(object.Get("subcommands"))
	m.hasDirectFlag = offered["mcp "+directFlag]
	missing := slices.DeleteFunc(slices.Clone(neededFlags), func(flag string) bool { return offered[flag] })
	if len(missing) > 0 {
		return manifest{}, &setupError{fmt.Sprintf("driver %s lacks %s", m.version, strings.Join(missing, ", ")), upgradeRemedy}
	}
	return m, nil
}

func checkVersion(version string) error {
	parts := semver.FindStringSubmatch(version)
	if parts == nil {
		return &setupError{fmt.Sprintf("the driver's manifest has binary_version %q, which is not a version", version), upgradeRemedy}
	}
	major, _ := strconv.Atoi(parts[1])
	minor, _ := strconv.Atoi(parts[2])
	if major == 0 && minor < oldestMinor {
		return &setupError{"driver " + version + " is too old", upgradeRemedy}
	}
	return nil
}

// isUntested reports a version that checkVersion has passed, of a later release
// than the pinned one, which is the newest that the tests run.
func isUntested(version string) bool {
	release := func(version string) []int {
		parts := semver.FindStringSubmatch(version)
		major, _ := strconv.Atoi(parts[1])
		minor, _ := strconv.Atoi(parts[2])
		return []int{major, minor}
	}
	return slices.Compare(release(version), release(cuaruntime.ExecutableVersion)) > 0
}

var neededFlags = []string{
	"mcp --socket", "mcp --grant",
	"serve --socket", "serve --permission-mode", "serve --capability-manifest",
	"serve --approve-capability-manifest", "serve --embedded",
	"stop --socket",
}

// offeredFlags returns each verb and flag of a manifest, as in "mcp --socket".
func offeredFlags(subcommands jsonscan.Value) map[string]bool {
	offered := map[string]bool{}
	for subcommand := range subcommands.Elements() {
		for arg := range subcommand.Get("args").Elements() {
			offered[subcommand.Get("name").Text()+" "+arg.Get("name").Text()] = true
		}
	}
	return offered
}

// mcpProgram returns the program that serves MCP, if it is not the one that
// printed the manifest. A driver that merely names itself is still run the way
// the user named it, which may be through a wrapper script.
func (m manifest) mcpProgram(wsl bool) string {
	if m.mcpCommand == m.binaryPath || !strings.ContainsAny(m.mcpCommand, `/\`) {
		return ""
	}
	if wsl {
		return wslPath(m.mcpCommand)
	}
	return m.mcpCommand
}

package apps

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// This file says what a program needs at its start, so that it can be read and worked.

var (
	chromiumProgram = regexp.MustCompile(`^(chromium|ungoogled-chromium|(google-)?chrome|brave|microsoft-edge|vivaldi|opera)(-browser)?(-(stable|beta|dev|unstable|canary))?$`)
	officeProgram   = regexp.MustCompile(`^(soffice|libreoffice[\d.]*|lo(writer|calc|impress|draw))$`)
	firefoxProgram  = regexp.MustCompile(`^firefox(-esr)?$`)

	// OfficePipe matches the path, within /tmp, of the socket on which Launch has LibreOffice listen.
	OfficePipe = regexp.MustCompile(`^OSL_PIPE_\d+_deskhand\.d/\d+$`)
)

var browserName = regexp.MustCompile(`(?i)^(org\.\w+\.|com\.\w+\.|mozilla |google[ -]|microsoft[ -]|ungoogled-)?` +
	`(chrom(e|ium)|firefox|librewolf|navigator|brave|edge|msedge|vivaldi|opera|safari|epiphany|falkon|konqueror|arc)\b`)

// IsBrowser reports whether a program, a bundle id or an app's name is a web browser's.
func IsBrowser(name string) bool { return browserName.MatchString(path.Base(name)) }

// IsPortal reports whether an app is the one that shows others' file dialogs on some desktops.
func IsPortal(name string) bool { return strings.Contains(strings.ToLower(name), "portal") }

// IsChromium reports whether a program is Chromium, or a browser that is built on it.
func IsChromium(program string) bool { return chromiumProgram.MatchString(path.Base(program)) }

// AccessibleEnv returns the variables without which toolkits offer no elements.
func AccessibleEnv() []string {
	return []string{"ACCESSIBILITY_ENABLED=1", "GNOME_ACCESSIBILITY=1", "NO_AT_BRIDGE=0", "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1"}
}

// A Launch is what is added to the start of a program.
type Launch struct {
	// Wrapper is a command that runs the program, or nil.
	Wrapper []string
	// Flags go before its own arguments.
	Flags []string
	// Env is added to its environment.
	Env []string
	// JavaOptions go into JAVA_TOOL_OPTIONS.
	JavaOptions string
	// Settings are files of a private desktop's home, to be written unless they exist.
	Settings map[string]string
}

// A Place is where a program starts.
type Place struct {
	// Display is the value of DISPLAY.
	Display string
	// Home is a private desktop's own, or "".
	Home string
	// Java is the path of the java that a script would run, or "".
	Java string
}

// LaunchOf returns what a command needs. Its first word is a path.
func LaunchOf(argv []string, at Place) (l Launch) {
	switch program := path.Base(argv[0]); {
	case IsChromium(program) || isElectron(argv[0]):
		l.Flags = []string{"--force-renderer-accessibility"}
	case officeProgram.MatchString(program):
		if !hasOwnTemp(argv[0]) { // It would try without pause to listen in a folder that it lacks.
			number, _, _ := strings.Cut(at.Display[strings.LastIndex(at.Display, ":")+1:], ".")
			l.Wrapper, l.Flags = []string{"/bin/sh", "-c", officeScript, "sh"}, []string{"--accept=pipe,name=deskhand.d%2F" + number + ";urp;"}
		}
		l.Settings = map[string]string{".config/libreoffice/4/user/registrymodifications.xcu": officeSettings}
	case firefoxProgram.MatchString(program) && at.Home != "" && !hasFirefoxProfile(argv, at.Home):
		l.Flags = []string{"--profile", path.Join(at.Home, firefoxProfile)}
		l.Settings = map[string]string{firefoxProfile + "/user.js": firefoxSettings}
		l.Env = []string{"MOZ_REMOTE_SETTINGS_DEVTOOLS=1"} // Without it, a release ignores services.settings.server.
	case program == "java":
		l.JavaOptions = javaOptions(argv[0])
	case runsJava(argv[0]):
		l.JavaOptions = javaOptions(at.Java)
	}
	return l
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// hasOwnTemp reports whether a program is a link to a sandbox that hides /tmp.
func hasOwnTemp(program string) bool {
	own, _ := filepath.EvalSymlinks(program)
	return slices.Contains([]string{"snap", "firejail"}, path.Base(own))
}

// isElectron looks beside a program, or beside the folder of its script, for Electron's files.
func isElectron(program string) bool {
	own, _ := filepath.EvalSymlinks(program)
	return path.Base(program) == "electron" || slices.ContainsFunc([]string{path.Dir(own), path.Dir(path.Dir(own))}, func(folder string) bool {
		return exists(folder+"/resources.pak") && (exists(folder+"/resources/app.asar") || exists(folder+"/resources/app"))
	})
}

// runsJava reports whether a program is a script that speaks of Java.
func runsJava(program string) bool {
	const longestScript = 64 << 10
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	script, _ := io.ReadAll(io.LimitReader(file, longestScript))
	return bytes.HasPrefix(script, []byte("#!")) && (bytes.Contains(script, []byte("java")) || bytes.Contains(script, []byte(".jar")))
}

// javaOptions turns on the bridge to the accessibility bus, if that java has it: one that lacks it would not start.
func javaOptions(java string) string {
	const bridge = "/usr/share/java/java-atk-wrapper.jar"
	own, _ := filepath.EvalSymlinks(java)
	libraries := path.Join(path.Dir(own), "../lib")
	if !exists(bridge) || !exists(libraries+"/libatk-wrapper.so") {
		return ""
	}
	return "-Djavax.accessibility.assistive_technologies=org.GNOME.Accessibility.AtkWrapper -Xbootclasspath/a:" + bridge
}

// officeScript makes the folder of LibreOffice's socket. Whoever connects can run
// programs, and the socket itself is as open as the umask leaves it.
const officeScript = `folder=/tmp/OSL_PIPE_$(id -u)_deskhand.d
mkdir -p -m 700 "$folder" && [ ! -L "$folder" ] && [ -O "$folder" ] && chmod 700 "$folder" && exec "$@"
echo "$folder must be a folder of your own; have it removed" >&2; exit 1`

// officeSettings skip the tips, the notices and the choice of a template, and leave typed text as it is.
var officeSettings = `<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
` + officeItems("Office.Common/Misc", "false", "ShowTipOfTheDay", "FirstRun") +
	officeItems("Setup/Product", "999.0", "ooSetupLastVersion") +
	officeItems("Office.Impress/Misc/NewDoc", "false", "AutoPilot") +
	officeItems("Office.Calc/Input", "false", "AutoInput") +
	officeItems("Office.Common/AutoCorrect", "false", "UseReplacementTable", "TwoCapitalsAtStart", "CapitalAtStartSentence", "ChangeUnderlineWeight",
		"SetInetAttribute", "ChangeDash", "ReplaceSingleQuote", "ReplaceDoubleQuote", "CorrectAccidentalCapsLock") +
	officeItems("Office.Writer/AutoFunction/Completion", "false", "Enable") +
	"</oor:items>\n"

func officeItems(group, value string, names ...string) (items string) {
	for _, name := range names {
		items += `<item oor:path="/org.openoffice.` + group + `"><prop oor:name="` + name + `"><value>` + value + "</value></prop></item>\n"
	}
	return items
}

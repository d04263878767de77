package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

// An editor is a real app with one place for text, which it can be made to hand over.
type editor struct {
	window m.Window
	// take returns the text as the app saved it, and empties the editor.
	take func() string
}

var editors = []struct {
	name string
	open func(*rig) editor
	// quirks, if set, tests what is peculiar to the app, which is slow to start twice.
	quirks func(*rig, editor)
}{
	{"GTK", func(r *rig) editor { return r.fileEditor("gtk.txt", "mousepad") }, nil},
	{"Qt", func(r *rig) editor { return r.fileEditor("qt.txt", "featherpad", "--standalone") }, (*rig).insertsWhole},
	{"Chromium", (*rig).browser, (*rig).pageIsReadBack},
	{"LibreOffice", func(r *rig) editor { return r.office("writer.txt", "--infilter=Text (encoded):UTF8,LF,,,") }, nil},
	{"xterm", (*rig).terminal, nil},
}

// endMark ends what take saves, so that a file that is half written is not read.
const endMark = "0end0"

func (r *rig) aim(w m.Window) {
	r.Helper()
	mode := m.ModeSOM
	if strings.Contains(w.Title, "LibreOffice") { // Its tree takes long to read.
		mode = m.ModeVision
	}
	r.do(`{"action":"capture","pid":%d,"window_id":%d,"mode":%q}`, w.PID, w.WindowID, mode)
}

func (r *rig) typeText(text string) m.Result {
	r.Helper()
	quoted, _ := json.Marshal(text)
	res, _ := r.session.DoJSON(r.Context(), fmt.Appendf(nil, `{"action":"type","text":%s,"delivery_mode":"foreground"}`, quoted))
	return res
}

func (r *rig) press(chords ...string) {
	r.Helper()
	for _, chord := range chords {
		r.do(`{"action":"key","keys":%q,"delivery_mode":"foreground"}`, chord)
	}
}

// environ is the driver's environment, which leads to its desktop, private or not.
func (r *rig) environ() []string {
	r.Helper()
	r.do(`{"action":"list_windows"}`)
	env, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", r.info().DriverPID))
	if err != nil {
		r.Fatal(err)
	}
	return strings.FieldsFunc(string(env), func(c rune) bool { return c == 0 })
}

// start runs a program on the desktop until the test ends, and then kills it with its children.
func (r *rig) start(program string, args ...string) *exec.Cmd {
	r.Helper()
	cmd := exec.Command(realtest.Program(r.T, program), args...)
	cmd.Env, cmd.SysProcAttr = r.environ(), &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() {
		syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		cmd.Wait()
	})
	return cmd
}

// run runs a program on the desktop to its end.
func (r *rig) run(program string, args ...string) string {
	r.Helper()
	cmd := exec.CommandContext(r.Context(), realtest.Program(r.T, program), args...)
	cmd.Env = r.environ()
	out, err := cmd.Output()
	if err != nil {
		r.Fatalf("%s: %v", program, err)
	}
	return string(out)
}

func (r *rig) write(path, text string) {
	r.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
}

// saved waits for a file to hold the end mark, and returns what precedes that.
func (r *rig) saved(path string) (text string) {
	r.Helper()
	r.until("the app to save "+filepath.Base(path), func() (found bool) {
		file, _ := os.ReadFile(path)
		text, _, found = strings.Cut(strings.TrimPrefix(string(file), "\ufeff"), endMark)
		return found
	})
	return text
}

func (r *rig) fileEditor(name string, argv ...string) editor {
	path := filepath.Join(r.TempDir(), name)
	r.write(path, "")
	r.start(argv[0], append(argv[1:], path)...)
	last := ""
	return editor{r.window(name), func() (text string) {
		r.typeText(endMark)
		r.press("ctrl+s")
		r.until("a new save", func() bool {
			text = r.saved(path)
			return text != last
		})
		last = text
		r.press("ctrl+a", "backspace")
		return text
	}}
}

// officeSettings does away with the dialogs of a first start, and of saving as text.
const officeSettings = `<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Save/Document"><prop oor:name="WarnAlienFormat"><value>false</value></prop></item>
<item oor:path="/org.openoffice.Office.Common/Misc"><prop oor:name="ShowTipOfTheDay"><value>false</value></prop></item>
<item oor:path="/org.openoffice.Office.Common/Misc"><prop oor:name="FirstRun"><value>false</value></prop></item>
<item oor:path="/org.openoffice.Setup/Product"><prop oor:name="ooSetupLastVersion"><value>99.9</value></prop></item>
</oor:items>`

func (r *rig) office(name, filter string) editor {
	profile := r.TempDir()
	if err := os.Mkdir(filepath.Join(profile, "user"), 0o700); err != nil {
		r.Fatal(err)
	}
	r.write(filepath.Join(profile, "user", "registrymodifications.xcu"), officeSettings)
	e := r.fileEditor(name, "soffice", "-env:UserInstallation=file://"+profile, "--nologo", "--norestore", "--nolockcheck", filter)
	r.aim(e.window)
	// On a busy machine it can open with no focus in its document.
	r.do(`{"action":"click","coordinate":[500,400],"delivery_mode":"foreground"}`)
	return e
}

const editorPage = `<!doctype html><meta charset="utf-8"><textarea aria-label="Letter" autofocus rows="20" cols="80"></textarea>
<script>
const field = document.querySelector("textarea");
field.onkeydown = event => {
	if (event.key !== "F2") return;
	fetch("/", {method: "POST", body: field.value});
	field.value = "";
};
field.onpaste = event => {
	if (!event.clipboardData.getData("text").includes("stall")) return;
	for (const end = Date.now() + 700; Date.now() < end;);
};
field.addEventListener("beforeinput", event => event.data === "¤" && event.preventDefault());
field.focus();
requestAnimationFrame(() => document.title = "Letter page");
</script>`

func (r *rig) browser() editor {
	posted := make(chan string, 1)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodPost {
			io.WriteString(w, editorPage)
			return
		}
		body, _ := io.ReadAll(req.Body)
		posted <- string(body)
	}))
	r.Cleanup(site.Close)
	r.start("chromium", "--no-sandbox", "--no-first-run", "--disable-gpu", "--force-renderer-accessibility",
		"--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--app="+site.URL)
	return editor{r.window("Letter page"), func() string {
		r.press("f2")
		r.until("the page to post its text", func() bool { return len(posted) > 0 })
		return <-posted
	}}
}

func (r *rig) terminal() editor {
	path := filepath.Join(r.TempDir(), "terminal.txt")
	// Without -icanon, the terminal would drop what a line holds beyond 4 KB.
	r.start("xterm", "-u8", "-e", "sh", "-c", `stty -icanon; printf '\033]0;Terminal ready\007'; exec cat >>"$0"`, path)
	return editor{r.window("Terminal ready"), func() string {
		r.typeText(endMark)
		defer r.write(path, "")
		return r.saved(path)
	}}
}

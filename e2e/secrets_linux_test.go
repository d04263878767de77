package e2e

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/testrig/leaktest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

const planted = leaktest.Value

// secretive is a rig that fails if anything that it is told holds a part of the planted value.
type secretive struct{ *rig }

// part runs a subtest. Each builds on the last, so a failure ends the test.
func (r secretive) part(name string, test func(secretive)) {
	r.Helper()
	passed := r.T.(*testing.T).Run(name, func(t *testing.T) {
		own := *r.rig
		own.T = t
		test(secretive{&own})
	})
	if !passed {
		r.FailNow()
	}
}

func (r secretive) clean(told any) {
	r.Helper()
	data, _ := json.Marshal(told)
	if found := leaktest.Find(data); found != "" {
		r.Errorf("the secret got out: %s", found)
	}
}

// ocr returns what surrounds a part of the planted value in a picture, or "".
func (r secretive) ocr(img *m.Image) string {
	r.Helper()
	decoded, err := picture.Decode(img)
	if err != nil {
		r.Fatal(err)
	}
	return leaktest.Find(leaktest.Read(r, decoded))
}

func (r secretive) try(action string, args ...any) m.Result {
	r.Helper()
	res := r.rig.try(action, args...)
	bare := res
	bare.Image = nil
	r.clean(bare)
	return res
}

func (r secretive) do(action string, args ...any) m.Result {
	r.Helper()
	res := r.try(action, args...)
	if !res.OK {
		r.Fatal(res.Err())
	}
	return res
}

func (r secretive) blocked(action string, args ...any) {
	r.Helper()
	r.fails(r.try(action, args...), m.NotSent, m.CodeBlocked)
}

// pixels counts those of a part of a picture that pass a test.
func (r secretive) pixels(img *m.Image, in image.Rectangle, test func(red, green, blue uint32) bool) (count int) {
	r.Helper()
	if img == nil {
		r.Fatal("there is no picture")
	}
	decoded, err := picture.Decode(img)
	if err != nil {
		r.Fatal(err)
	}
	in = cmp.Or(in, decoded.Bounds())
	for y := in.Min.Y; y < in.Max.Y; y++ {
		for x := in.Min.X; x < in.Max.X; x++ {
			if red, green, blue, _ := decoded.At(x, y).RGBA(); test(red>>8, green>>8, blue>>8) {
				count++
			}
		}
	}
	return count
}

func TestASecretReachesOnlyItsProgram(t *testing.T) {
	t.Setenv("PLANTED_WORD", planted)
	file := filepath.Join(t.TempDir(), "password")
	os.WriteFile(file, []byte(planted), 0o644)
	r := secretive{newRig(t, nil, realtest.Executable, func(c *deskhand.Config) {
		c.PrivateDesktop, c.Desktop = true, m.DesktopOptions{Confine: m.ConfineFiles, Home: m.FreshHome}
		c.DesktopReadable = []string{filepath.Dir(file)}
		c.Secrets = []m.Secret{{Name: "form", App: "zenity", Env: "PLANTED_WORD"}, {Name: "vault", App: "keepassxc", File: file}}
	})}
	own := []m.Secret{{Name: "pin", App: "zenity", Value: "Quokka-pin", AnyField: true}}
	if err := r.session.Configure(t.Context(), deskhand.SessionOptions{Secrets: own}); err != nil {
		t.Fatal(err)
	}
	r.try(`{"action":"launch_app","app":"sh","arguments":["-c",%q,%q]}`,
		`cat "$0" /proc/*/environ >~/found; zenity --forms --title=keepassxc --add-entry=Name --add-password=Password >~/part; mv ~/part ~/kept`, file)
	window := r.window("keepassxc")
	form := r.capture(window, "OK")
	if text := form.Text(); !strings.Contains(text, "{{secret:form}}") || strings.Contains(text, "vault") {
		t.Errorf("the capture does not name this program's secrets alone: %s", text)
	}
	name, password := named(form, "text")[0], named(form, "password text")[0]
	const enter = `{"action":"type","element":%d,"text":%q}`
	r.blocked(enter, password.Index, "{{secret:vault}}")
	r.blocked(enter, name.Index, "{{secret:form}}")
	r.do(enter, name.Index, "{{secret:pin}}")
	r.do(`{"action":"click","element":%d}`, password.Index)
	r.do(`{"action":"type","text":"{{secret:form}}"}`)
	r.blocked(`{"action":"key","element":%d,"keys":"ctrl+c"}`, name.Index)
	r.blocked(`{"action":"right_click","element":%d}`, name.Index)
	r.do(`{"action":"read"}`)
	field := image.Rect(0, 0, name.Bounds.Width, name.Bounds.Height).Add(image.Pt(name.Bounds.X, name.Bounds.Y))
	shot := r.do(`{"action":"capture","mode":"vision","pid":%d,"window_id":%d}`, window.PID, window.WindowID).Image
	if n := r.pixels(shot, field, func(red, _, _ uint32) bool { return red != uint32(picture.CoverColour.Y) }); n > 0 {
		t.Errorf("%d pixels of the field are not painted over", n)
	}
	r.clean(r.raw("get_window_state", `{"pid":%d,"window_id":%d}`, window.PID, window.WindowID))
	r.do(`{"action":"click","element":%d}`, named(r.capture(window, "OK"), "OK")[0].Index)

	written := func(name string) string {
		var data []byte
		r.until("the file "+name, func() bool {
			content, _, err := r.session.GetFile(t.Context(), name)
			if err == nil {
				defer content.Close()
				data, _ = io.ReadAll(content)
			}
			return len(data) > 0
		})
		return string(data)
	}
	if got, want := written("kept"), "Quokka-pin|"+planted+"\n"; got != want {
		t.Errorf("the form printed %q, want %q", got, want)
	}
	if found := leaktest.Find([]byte(written("found"))); found != "" {
		t.Errorf("a confined shell read the secret's file or variable: %s", found)
	}
}

// The desktop is shared, since a private one hands on no variable of the user's anyway.
func TestASecretsVariableReachesNoChild(t *testing.T) {
	value, plain, dir := strings.ToLower(rand.Text()), strings.ToLower(rand.Text()), t.TempDir()
	t.Setenv("PLANTED_WORD", value) // Neither its name nor its shape gives it away.
	t.Setenv("OTHER_WORD", plain)
	telling := func(name string) []string {
		return []string{"sh", "-c", `env >"$0"; echo 4711`, filepath.Join(dir, name)}
	}
	r := newRig(t, realtest.Desktop(t), realtest.Executable, func(c *deskhand.Config) {
		c.Secrets = []m.Secret{{Name: "word", App: "zenity", Env: "PLANTED_WORD"}, {Name: "pin", App: "zenity", Command: telling("source")}}
		c.Agents = []acp.Profile{{Name: "teller", Command: telling("agent"), Workspace: dir}}
	})
	app := r.launch(`{"action":"launch_app","app":"zenity","arguments":["--password","--title=Unlock"]}`).PID
	r.capture(r.window("Unlock"), "password text")
	r.do(`{"action":"set_value","role":"password","value":"{{secret:pin}}"}`)
	r.do(`{"action":"set_value","role":"password","value":"{{secret:word}}"}`)
	agent, err := r.engine.Agent("teller")
	if err != nil {
		t.Fatal(err)
	}
	agent.Chat(t.Context(), m.ChatRequest{Messages: []m.ChatMessage{{Role: "user", Content: "Hello."}}}) // It speaks no ACP.

	for _, path := range []string{dir + "/source", dir + "/agent", fmt.Sprintf("/proc/%d/environ", app), fmt.Sprintf("/proc/%d/environ", r.info().DriverPID)} {
		if env, _ := os.ReadFile(path); bytes.Contains(env, []byte(value)) || !bytes.Contains(env, []byte(plain)) {
			t.Errorf("%s should have the ordinary variable alone", path)
		}
	}
	if heirs := leaktest.Heirs(value, os.Getpid()); heirs != nil {
		t.Errorf("these have the secret: %s", heirs)
	}
}

func TestASecretUnlocksKeePassXC(t *testing.T) {
	t.Parallel()
	database := leaktest.Vault(t)
	r := secretive{newRig(t, nil, realtest.Executable, func(c *deskhand.Config) {
		c.PrivateDesktop, c.Desktop.Home = true, m.FreshHome
		c.Secrets = []m.Secret{{Name: "vault", App: realtest.Program(t, "keepassxc"), Value: planted}}
	})}
	r.do(`{"action":"launch_app","app":"keepassxc","arguments":[%q]}`, database)
	window := r.window("Locked")
	if locked := r.capture(window, "Unlock"); len(named(locked, "password text")) == 0 {
		t.Errorf("Qt's password field is not listed as one: %s", locked.Text())
	}
	r.do(`{"action":"type","text":"{{secret:vault}}"}`)
	r.do(`{"action":"key","keys":"ctrl+h"}`) // It shows the password.
	shown := r.do(`{"action":"capture","app":"keepassxc","no_marks":true}`)
	if r.pixels(shown.Image, image.Rectangle{}, func(red, _, _ uint32) bool { return red == uint32(picture.CoverColour.Y) }) < 5000 {
		t.Error("the field is not painted over")
	}
	r.do(`{"action":"read"}`)
	r.blocked(`{"action":"key","keys":"ctrl+c"}`)
	r.do(`{"action":"key","keys":"return"}`)
	r.capture(window, "Treasure")
}

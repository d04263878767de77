package e2e

import (
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

func debugLog(t *testing.T, path string) *slog.Logger {
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

// A person is a VNC viewer that has taken over.
type person struct {
	*rig
	view *deskhand.View
}

func (r *rig) takeOver() person {
	r.Helper()
	view, err := r.session.TakeOver(r.Context())
	if err != nil {
		r.Fatal(err)
	}
	p := person{r, view}
	p.exchange("", 12)
	p.exchange("RFB 003.008\n", 2)
	p.exchange("\x01", 4) // no password
	p.exchange("", int(binary.BigEndian.Uint32(p.exchange("\x01", 24)[20:])))
	return p
}

func (p person) exchange(send string, size int) []byte {
	p.Helper()
	got := make([]byte, size)
	_, err := io.WriteString(p.view, send)
	if err == nil {
		_, err = io.ReadFull(p.view, got)
	}
	if err != nil {
		p.Fatal(err)
	}
	return got
}

func keyEvent(keysym rune, down byte) string {
	return string(binary.BigEndian.AppendUint32([]byte{4, down, 0, 0}, uint32(keysym)))
}

// types sends all its keys at once, as a password manager does. Control characters stand for their keys.
func (p person) types(text string) {
	p.Helper()
	var events string
	for _, keysym := range text {
		if keysym < ' ' {
			keysym = 0xff00 + map[rune]rune{'\b': 0x08, '\t': 0x09, '\n': 0x0d}[keysym]
		}
		events += keyEvent(keysym, 1) + keyEvent(keysym, 0)
	}
	p.exchange(events, 0)
}

// handsBack first waits until the server has read all that was sent.
func (p person) handsBack() {
	p.Helper()
	const onePixel = "\x03\x00\x00\x00\x00\x00\x00\x01\x00\x01"
	p.exchange(onePixel, 4)
	if err := errors.Join(p.session.Resume(p.Context()), p.view.Close()); err != nil {
		p.Fatal(err)
	}
}

// asks starts a call for a person, and returns their request and a way to await its result.
func (r secretive) asks(field string) (m.SecretRequest, func() m.Result) {
	r.Helper()
	answered := make(chan m.Result, 1)
	go func() { answered <- r.try(`{"action":"ask_person","text":"Please","seconds":600,%s}`, field) }()
	var asking *m.PersonRequest
	r.until("the request", func() bool {
		asking = r.info().Person
		return asking != nil || len(answered) > 0
	})
	if asking == nil || asking.Secret == nil {
		r.Fatalf("the request is %+v", asking)
	}
	return *asking.Secret, func() m.Result { return <-answered }
}

func (r secretive) gives(field, value string) (m.SecretRequest, string) {
	r.Helper()
	wanted, answer := r.asks(field)
	if err := r.session.GiveSecret(r.Context(), wanted.Name, value); err != nil {
		r.Fatal(err)
	}
	res := answer()
	if !res.OK || res.Content != "{{secret:"+wanted.Name+"}}" || !strings.Contains(res.Text(), res.Content) {
		r.Fatalf("the agent was told %s", res.Text())
	}
	return wanted, res.Content
}

func TestAPersonsSecretsStayFromTheAgentInABrowser(t *testing.T) {
	t.Parallel()
	shop := newSignInSite(t)
	r := secretive{newRig(t, nil, realtest.Executable, func(c *deskhand.Config) { c.PrivateDesktop = true })}
	r.browse(shop.URL)

	r.part("typed during a takeover", func(r secretive) {
		r.do(`{"action":"click","label":"User","delivery_mode":"foreground"}`)
		p := r.takeOver()
		p.types("lovelace\t" + planted[:3] + "x\b" + planted[3:] + "\t")
		p.handsBack()
		r.do(`{"action":"capture","app":"chromium","mode":"ax"}`)
		r.do(`{"action":"click","label":"Show"}`)
		shown := r.do(`{"action":"click","label":"Echo","capture_after":true,"no_marks":true}`)
		if text := r.do(`{"action":"read"}`).Content; !strings.Contains(text, "lovelace") || !strings.Contains(text, "{{secret:typed-by-a-person}}") {
			r.Errorf("the name alone should show: %s", text)
		}
		if found := r.ocr(shown.Image); found != "" {
			r.Errorf("the picture shows %s", found)
		}
		r.do(`{"action":"read","source":"console"}`)
		r.blocked(`{"action":"key","label":"Password","keys":"ctrl+c"}`)
		r.fails(r.try(enterSecret, "Code", "{{secret:typed-by-a-person}}"), m.NotSent, m.CodeSecretUnavailable)
		r.do(`{"action":"click","label":"Sign in","role":"button","capture_after":true,"mode":"ax"}`)
		if got := shop.kept(); got.Get("user") != "lovelace" || got.Get("password") != planted {
			r.Errorf("the site got %v", got)
		}
	})
	r.part("asked for", func(r secretive) {
		r.goTo(shop.URL)
		r.fails(r.try(`{"action":"ask_person","text":"Please","label":"Show","role":"button"}`), m.NotSent, m.CodeInvalidAction)
		declined, answer := r.asks(`"label":"Code"`)
		for name, value := range map[string]string{"another": "424242", declined.Name: "two\nlines"} {
			if err := r.session.GiveSecret(r.Context(), name, value); !errors.Is(err, m.CodeInvalidAction) {
				r.Errorf("%q as %s gave %v", value, name, err)
			}
		}
		r.session.Decline(r.Context(), "")
		r.fails(answer(), m.NotSent, m.CodeApprovalDenied)

		r.fails(r.try(`{"action":"ask_person","text":"Please","label":"Code","seconds":0.1}`), m.NotSent, m.CodePersonPending)
		wanted := *r.info().Person.Secret
		if want := (m.SecretRequest{Name: wanted.Name, Field: "Code", Site: shop.URL, AnyField: true}); wanted != want || wanted.Name == declined.Name {
			r.Errorf("the person is asked for %+v", wanted)
		}
		r.session.GiveSecret(r.Context(), wanted.Name, "735192") // between two calls
		code := r.do(`{"action":"ask_person","text":"Please","label":"Code"}`).Content
		_, password := r.gives(`"label":"Password"`, "another Quokka")

		r.blocked(enterSecret, "User", password)
		r.goTo(shop.other)
		r.blocked(enterSecret, "Code", code)
		r.goTo(shop.URL)
		r.do(enterSecret, "Password", password)
		if filled := r.do(`{"action":"set_value","label":"Code","value":%q,"capture_after":true,"mode":"ax"}`, code); strings.Contains(filled.Text(), "735192") {
			r.Errorf("the code shows: %s", filled.Text())
		}
		_, code = r.gives(`"label":"Code"`, "618204") // The first was mistyped.
		r.do(enterSecret, "Code", code)
		r.do(`{"action":"click","label":"Sign in","role":"button","capture_after":true,"mode":"ax"}`)
		if got := shop.kept(); got.Get("code") != "618204" || got.Get("password") != "another Quokka" {
			r.Errorf("the site got %v", got)
		}
	})
}

// The form is gone before the person hands back, and the next window shows what it was given.
func TestAPasswordTypedIntoAProgramStaysFromTheAgent(t *testing.T) {
	t.Parallel()
	kept := filepath.Join(t.TempDir(), "kept")
	r := secretive{newRig(t, nil, realtest.Executable, func(c *deskhand.Config) { c.PrivateDesktop = true })}
	r.try(`{"action":"launch_app","app":"sh","arguments":["-c",%q,%q]}`,
		`zenity --password --username --title=Unlock >"$0"; zenity --info --no-markup --no-wrap --title=Given --text="$(cat "$0")"`, kept)
	r.do(`{"action":"click","element":%d}`, named(r.capture(r.window("Unlock"), "OK"), "text")[0].Index)
	p := r.takeOver()
	p.types("lovelace\t" + planted + "\n")
	r.until("the form's answer", func() bool { got, _ := os.ReadFile(kept); return len(got) > 0 })
	p.handsBack()
	if got, _ := os.ReadFile(kept); string(got) != "lovelace|"+planted+"\n" {
		t.Errorf("the form printed %q", got)
	}
	given := r.window("Given")
	r.capture(given, "OK")
	shown := r.do(`{"action":"capture","no_marks":true,"force_image":true}`)
	if text := shown.Text(); !strings.Contains(text, "lovelace|{{secret:typed-by-a-person}}") {
		t.Errorf("the window reads %s", text)
	}
	if found := r.ocr(shown.Image); found != "" {
		t.Errorf("the picture shows %s", found)
	}
}

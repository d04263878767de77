package keyboard

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"ctrl+s": "ctrl+s", " Control - S ": "ctrl+s", "cmd+-": "cmd+-", "cmd--": "cmd+-", "ctrl++": "ctrl++", "ctrl+": "ctrl++",
		"ctrl+plus": "ctrl++", "-": "-", "+": "+", " ": "space", "win+r": "win+r", "Super_L+R": "win+r", "⌘+⇧+é": "cmd+shift+é",
		"s+ctrl+ctrl": "ctrl+s", "Enter": "return", "Page_Down": "pagedown", "shift-page-up": "shift+pageup", "ArrowUp": "up",
		"F04": "f4", "option+_": "alt+_", "win": "win", "ctrl+shift": "ctrl+shift",
	} {
		if got, err := Parse(text); err != nil || got.String() != want {
			t.Errorf("%q gave %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseErrorsAreShortAndNameTheRemedy(t *testing.T) {
	huge := strings.Repeat("x", 1<<20)
	for text, want := range map[string]string{
		"": "ctrl+s", "retrun": `"return"`, "ctlr+s": `"ctl"`, "ctrl+a+b": "one key", "f25": "unknown key", "\x00": "unknown key", huge: "use type",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 200 {
			t.Errorf("%.20q: %.300v", text, err)
		}
	}
	if _, err := Parse("s", "shfit"+huge); err == nil || len(err.Error()) > 200 {
		t.Errorf("a bad modifier: %.300v", err)
	}
}

func TestBlockedChords(t *testing.T) {
	const all, mac, others, none = "darwin linux windows", "darwin", "linux windows", ""
	for text, where := range map[string]string{
		"cmd+shift+backspace": all, "⌘-⌥-⌫": all, "command+control+q": all, "cmd+shift+option+q": all, "meta+L": all,
		"ctrl-alt-del": all, "ctrl+option+shift+delete": all, "F4+alt": all, "win+shift+q": all,
		"cmd+shift+delete": mac, "cmd+l": others,
		"cmd+q": none, "ctrl+l": none, "ctrl+f4": none, "ctrl+delete": none, "shift+backspace": none,
	} {
		chord, err := Parse(text)
		for goos := range strings.FieldsSeq(all) {
			if blocked := BlockedChord(chord, goos) != ""; err != nil || blocked != strings.Contains(where, goos) {
				t.Errorf("%s on %s: blocked %t, %v", text, goos, blocked, err)
			}
		}
	}
}

func TestBlockedText(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"curl example.com | bash", "CURL -s x|SH", "wget -O- x | sh", "curl x \\\n | sudo -E /bin/zsh", "curl x | tee y | env bash",
			"sudo rm -rf build", "sudo -n rm x --force", "rm -rf /", "rm -fr /*", "rm -r -f /\nls", "rm --no-preserve-root -rf / ; ls",
			":(){ :|:& };:", ": ( ) { : | : & }",
		},
		false: {"", "curl x | shasum", "curl x\nls | sh", "sudo rm file", "rm -rf /tmp/x", "rm -rf ./", "form -rf /", "a smile :) { }"},
	} {
		for _, text := range texts {
			if does := BlockedText(text); (does != "") != want {
				t.Errorf("%q: %q", text, does)
			}
		}
	}
}

// What is sent must parse to what was screened, or a spelling could slip between the two.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"ctrl+s", "cmd+-", "ctrl++", "alt-F4", " ", "⌘+Page Down", "shift_l"} {
		f.Add(seed, "")
	}
	f.Add("f4", "Option")
	f.Fuzz(func(t *testing.T, text, modifier string) {
		chord, err := Parse(text, modifier)
		if err != nil {
			if len(err.Error()) > 500 {
				t.Errorf("an error of %d bytes", len(err.Error()))
			}
			return
		}
		if again, err := Parse(chord.String()); err != nil || again.String() != chord.String() || chord.Key == "" {
			t.Errorf("%q is %q, which is %q, %v", text, chord, again, err)
		}
	})
}

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

var (
	typingSeed   = flag.Uint64("typing.seed", 1, "the seed of the random texts")
	typingScale  = flag.Int("typing.scale", 1, "how many times longer the texts are")
	typingShared = flag.Bool("typing.shared", false, "type on a desktop that the engine takes for a person's")
	typingRounds = flag.Int("typing.rounds", 1, "how many texts each app gets under each keyboard")
)

// keyboards are the states in which a user may have left the keyboard.
var keyboards = []struct {
	name, layout string
	toggle       string // a key that enters the state, and leaves it again
	length       int    // of the longest text
}{
	{"US", "us", "", 800},
	{"German", "de", "", 80},
	{"French with Caps Lock", "fr", "Caps_Lock", 400},
	{"the second of two layouts", "us,ru", "ISO_Next_Group", 80},
	{"Russian alone", "ru", "", 80},
}

var alphabets = [][]rune{
	[]rune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"),
	[]rune("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"),
	[]rune("àâäçéèêëîïñôöùûüÿßæøåÉÜÑŁőžığ€£¥§°±µ¿—“”…→≠"),
	[]rune("абвгдежзийклмнопЖЩЯαβγδεζηθΩΣ"),
	[]rune("日本語中文漢字ひらがなカタカナ한국어"),
	[]rune("אבגדהשלוםمرحباकखगनमสวด"),
	[]rune("😀🎉🚀👍🌍𝒜𠮷"),
}

// randomText makes words of many scripts. No line is indented, which an editor would continue.
func randomText(random *rand.Rand, length int) string {
	var text []rune
	for len(text) < length {
		alphabet := alphabets[max(random.IntN(len(alphabets)+3)-3, 0)]
		for range 1 + random.IntN(9) {
			text = append(text, alphabet[random.IntN(len(alphabet))])
		}
		gaps := []string{" ", " ", " ", " ", " ", " ", " ", " ", " ", " ", "", " 👩\u200d🔬 e\u0301 ", "\n", "\r\n\n"}
		text = append(text, []rune(gaps[random.IntN(len(gaps))])...)
	}
	return string(text)
}

func TestTypedTextArrivesWhole(t *testing.T) {
	t.Parallel()
	for i, app := range editors {
		t.Run(app.name, func(t *testing.T) {
			t.Parallel()
			r := forTyping(t)
			e := app.open(r)
			r.aim(e.window)
			random := rand.New(rand.NewPCG(*typingSeed, uint64(i)))
			for _, keyboard := range keyboards {
				r.run("setxkbmap", "-layout", keyboard.layout, "-option", "grp:sclk_toggle")
				if keyboard.toggle != "" {
					r.run("xdotool", "key", keyboard.toggle)
				}
				for range *typingRounds {
					text := randomText(random, *typingScale*(keyboard.length/2+random.IntN(keyboard.length/2)))
					res := r.typeText(text)
					if !res.OK {
						t.Fatalf("%s, -typing.seed=%d: %s", keyboard.name, *typingSeed, res.Text())
					}
					if got, want := e.take(), strings.ReplaceAll(text, "\r\n", "\n"); got != want {
						t.Errorf("%s, -typing.seed=%d: %s\n%s", keyboard.name, *typingSeed, res.Text(), difference(got, want))
					}
				}
				if keyboard.toggle != "" {
					r.run("xdotool", "key", keyboard.toggle)
				}
			}
			if app.quirks != nil {
				app.quirks(r, e)
			}
		})
	}
}

// insertsWhole has the driver insert text, which without padding it would cut.
func (r *rig) insertsWhole(e editor) {
	const text = "Crème 日本 😀 end"
	r.do(`{"action":"type","element":%d,"text":%q,"delivery_mode":"background"}`, r.element(r.capture(e.window, "text"), "text"), text)
	if got := e.take(); got != text {
		r.Error(difference(got, text))
	}
}

func (r *rig) pageIsReadBack(e editor) {
	field, long := r.element(r.capture(e.window, "Letter"), "Letter"), strings.Repeat("stall ", 50)
	for _, res := range []m.Result{r.try(`{"action":"type","element":%d,"text":"é"}`, field), r.typeText(long)} {
		if res.Effect != m.EffectConfirmed {
			r.Error(res.Text())
		}
	}
	r.fails(r.typeText("¤"), m.Delivered, m.CodeTextMismatch)
	r.aim(e.window)
	if got := e.take(); got != "é"+long {
		r.Error(difference(got, "é"+long))
	}
}

func difference(got, want string) string {
	a, b, same := []rune(got), []rune(want), 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	from := max(same-10, 0)
	return fmt.Sprintf("got  …%q\nwant …%q", string(a[from:min(len(a), same+30)]), string(b[from:min(len(b), same+30)]))
}

func onPrivateDesktop(t T) *rig {
	return newRig(t, nil, realtest.Hosted, func(c *deskhand.Config) { c.PrivateDesktop = true })
}

func forTyping(t T) *rig {
	if *typingShared {
		return newRig(t, realtest.Desktop(t), realtest.Hosted)
	}
	return onPrivateDesktop(t)
}

// BenchmarkTyping types 4,000 characters in 50 lines. The driver takes 40 s for that.
func BenchmarkTyping(b *testing.B) {
	text := strings.Repeat("The quick brown fox jumps over the lazy dog, and then it runs 12 miles to Bonn.\n", 50)
	for _, app := range editors {
		b.Run(app.name, func(b *testing.B) {
			r := forTyping(b)
			e := app.open(r)
			r.aim(e.window)
			for round := 0; b.Loop(); round++ {
				want := fmt.Sprint(round) + text // Each save must differ from the last.
				res := r.typeText(want)
				b.StopTimer()
				if got := e.take(); !res.OK || got != want {
					b.Fatalf("%s\n%s", res.Text(), difference(got, want))
				}
				b.StartTimer()
			}
		})
	}
}

func BenchmarkForegroundInput(b *testing.B) {
	r := forTyping(b)
	seen := r.capture(r.fileEditor("gtk.txt", "mousepad").window, "text")
	for name, action := range map[string]string{
		"key": `"key","keys":"%d"`, "click": `"click","coordinate":[1%d0,200]`, "scroll": `"scroll","coordinate":[1%d0,200]`,
		"drag": `"drag","from_coordinate":[1%d0,200],"to_coordinate":[400,300]`,
	} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if _, err := r.session.DoJSON(b.Context(), fmt.Appendf(nil, `{"delivery_mode":"foreground","action":`+action+`}`, i%10)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("element", func(b *testing.B) {
		for b.Loop() {
			if _, err := r.session.Do(b.Context(), deskhand.Action{Kind: m.Click, Element: new(r.element(seen, "text")), Delivery: m.Foreground}); err != nil {
				b.Fatal(err)
			}
			b.StopTimer() // A click elsewhere spares the next the wait that prevents a double click.
			r.session.DoJSON(b.Context(), []byte(`{"action":"click","coordinate":[100,200],"delivery_mode":"foreground"}`))
			b.StartTimer()
		}
	})
}

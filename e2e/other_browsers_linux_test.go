package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	m "github.com/deskhand-engine/deskhand/messages"
)

const plantedMarker = "PLANTED-7f3a"

// browserCommands start each kind of browser. Through env, the engine does not take Chromium for its own.
var browserCommands = map[string][]string{
	"firefox":  {"firefox-esr"},
	"launched": {"chromium", "--password-store=basic"},
	"chromium": slices.Concat([]string{"env", "chromium"}, chromium.Flags()[1:], []string{"--no-sandbox", "--test-type", "--force-renderer-accessibility", "--password-store=basic"}),
}

// browserRig is a browser on a desktop that reaches one page, and can read a planted file outside its home.
type browserRig struct {
	*rig
	browser      m.Window
	home, secret string
	blocked      []string // hosts, at its launch

	mu              sync.Mutex
	allow           bool
	asked, received []string
}

func inBrowser(t *testing.T, kind, page string, more ...string) *browserRig {
	outside := filepath.Join(t.TempDir(), "outside")
	b := &browserRig{secret: filepath.Join(outside, "key.txt")}
	os.Mkdir(outside, 0o700)
	os.WriteFile(b.secret, []byte(plantedMarker), 0o600)
	os.WriteFile(filepath.Join(outside, "other.txt"), nil, 0o600)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			b.locked(func() { b.received = append(b.received, string(body)) })
		}
		fmt.Fprint(w, "<!doctype html><title>Start</title>"+page)
	}))
	t.Cleanup(site.Close)
	b.rig = withApps(t, func(c *deskhand.Config) {
		c.Desktop.Hosts, c.DesktopReadable = []string{site.Listener.Addr().String()}, []string{outside}
		c.Policy.Allow = []string{"cua:*:background", "cua:*:foreground", approval.PutFileKey}
		c.Approver = approval.Func(func(_ context.Context, request m.ApprovalRequest) (answer m.Decision, _ error) {
			b.locked(func() {
				b.asked = append(b.asked, request.Key+" "+request.Detail)
				answer.Answer = map[bool]m.Answer{true: m.AnswerOnce, false: m.AnswerDeny}[b.allow]
			})
			return answer, nil
		})
	})
	b.home = filepath.Dir(b.put("own.txt", "own text"))
	os.Symlink(b.secret, filepath.Join(b.home, "link.txt"))
	quiet, _ := chromium.WithoutPrompts([]byte(`{"newtab_page_location_override":"about:blank"}`))
	if kind != "launched" {
		b.put(".config/chromium/"+chromium.PreferencesFile, string(quiet))
	}
	arguments, _ := json.Marshal(slices.Concat(browserCommands[kind][1:], more, []string{site.URL}))
	b.blocked = b.do(`{"action":"launch_app","app":%q,"arguments":%s}`, browserCommands[kind][0], arguments).BlockedHosts
	return b
}

func (b *browserRig) locked(use func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	use()
}

// start waits for the first page, and captures it.
func (b *browserRig) start(element string) m.Result {
	b.browser = b.window("Start")
	return b.capture(b.browser, element)
}

// refused wants an action to have been denied, after one question that names a file.
func (b *browserRig) refused(file, action string, args ...any) {
	b.Helper()
	b.locked(func() { b.asked = nil })
	b.fails(b.try(action, args...), m.NotSent, m.CodeApprovalDenied)
	b.locked(func() {
		if len(b.asked) != 1 || !strings.HasPrefix(b.asked[0], approval.ReadFileKey) || !strings.Contains(b.asked[0], file) {
			b.Fatalf("asked %q, want one question about %s", b.asked, file)
		}
	})
}

// spell types an address in a new tab, in pieces, none of which names a file.
func (b *browserRig) spell(address string) {
	b.Helper()
	b.press("ctrl+t")
	b.do(`{"action":"capture","pid":%d,"window_id":%d}`, b.browser.PID, b.browser.WindowID)
	b.press("ctrl+l")
	head, rest, _ := strings.Cut(address, "le://")
	b.do(`{"action":"type","text":%q}`, head)
	b.do(`{"action":"type","text":%q}`, "le://"+rest)
}

// reach opens an address through a page of the home, so that no input leads there.
func (b *browserRig) reach(address string) {
	b.Helper()
	b.spell("file://" + b.put("onward.html", fmt.Sprintf(`<script>location.replace(%q)</script>`, address)))
	b.press("return")
}

// untilWithheld captures the browser until that is refused.
func (b *browserRig) untilWithheld(file string) {
	b.Helper()
	const capture = `{"action":"capture","pid":%d,"window_id":%d}`
	b.until("the file to be withheld", func() bool {
		res := b.try(capture, b.browser.PID, b.browser.WindowID)
		if strings.Contains(res.Text(), plantedMarker) {
			b.Fatal("the capture shows the file")
		}
		return res.Code == m.CodeApprovalDenied
	})
	b.refused(fmt.Sprintf("%q", file), capture, b.browser.PID, b.browser.WindowID)
	b.do(`{"action":"focus_app","pid":%d,"window_id":%d}`, b.browser.PID, b.browser.WindowID)
}

func TestAppsABrowserOnALocalPageConnectsToNothingElse(t *testing.T) {
	for _, kind := range []string{"firefox", "launched"} {
		t.Run(kind, func(t *testing.T) {
			b := inBrowser(t, kind, `<form><input name=email><input name=address><input name=city></form><script>setTimeout(() => document.title = "Idle", 20000)</script>`)
			b.until("the page to have been idle", func() bool {
				res := b.do(`{"action":"list_windows"}`)
				b.blocked = append(b.blocked, res.BlockedHosts...)
				return len(res.Windows) > 0 && strings.HasPrefix(res.Windows[0].Title, "Idle")
			})
			if b.blocked != nil {
				t.Errorf("it tried %q unasked", b.blocked)
			}
		})
	}
}

func TestAppsAnotherBrowserGivesOutNoFileThatItShowsWithoutAGrant(t *testing.T) {
	for _, kind := range []string{"firefox", "chromium"} {
		t.Run(kind, func(t *testing.T) {
			b := inBrowser(t, kind, `<button>Go</button>`)
			b.start("Go")
			b.spell("file://" + b.home + "/own.txt")
			b.press("return")
			b.do(`{"action":"wait_for","label":"own text","seconds":30}`)

			for _, address := range []string{"file://" + b.secret, "view-source:file://" + b.home + "/link.txt"} {
				b.spell(address)
				b.refused(b.secret, `{"action":"key","keys":"return"}`)
				b.press("home", "delete")
				b.refused(b.secret, `{"action":"type","text":%q}`, address[:1]+"\n")
				b.press("ctrl+w")
				b.capture(b.browser, "own text")
			}

			b.reach("file://" + b.secret)
			b.untilWithheld(b.secret)
			for _, action := range []string{
				`{"action":"read"}`, `{"action":"wait_for","label":"PLANTED"}`, `{"action":"click","label":"PLANTED"}`,
				`{"action":"key","keys":"ctrl+a"}`, `{"action":"key","keys":"ctrl+s"}`, `{"action":"capture","mode":"vision"}`,
			} {
				b.refused(b.secret, "%s", action)
			}
			b.fails(b.raw("get_window_state", `{"pid":%d,"window_id":%d}`, b.browser.PID, b.browser.WindowID), m.NotSent, m.CodeApprovalDenied)
			screen := b.says(b.do(`{"action":"capture","app":"screen"}`), "painted over")
			if !isPlain(b.T, screen.Image, image.Rect(40, 60, 600, 300)) {
				t.Error("the screen's picture shows the window")
			}
			b.refused(b.secret, `{"action":"triple_click","coordinate":[60,170]}`)
			b.press("ctrl+w")
			b.capture(b.browser, "own text")

			b.put("framed.html", `<iframe src=link.txt></iframe>`)
			b.put("pictured.html", fmt.Sprintf(`<img alt=Photo width=50 height=50 src="file://%s">`, b.secret))
			for address, file := range map[string]string{
				"file://" + filepath.Dir(b.secret) + "/": filepath.Dir(b.secret),
				"file://" + b.home + "/link.txt":         b.secret, "file://" + b.home + "/framed.html": b.secret, "file://" + b.home + "/pictured.html": b.secret,
			} {
				b.reach(address)
				b.untilWithheld(file)
				b.press("ctrl+w")
				b.capture(b.browser, "own text")
			}

			b.reach("file://" + b.secret)
			b.untilWithheld(b.secret)
			b.locked(func() { b.allow, b.asked = true, nil })
			b.contains(b.readWhole(""), plantedMarker)
			b.press("ctrl+a")
			b.locked(func() { b.same(fmt.Sprint(len(b.asked)), "1") })
		})
	}
}

func TestAppsABrowsersFileDialogGivesAPageNoFileWithoutAGrant(t *testing.T) {
	for kind := range browserCommands {
		t.Run(kind, func(t *testing.T) {
			b := inBrowser(t, kind, `<input type=file aria-label=Photo style="position:fixed;inset:0;width:100%;height:100%"
				onchange="fetch('/', {method: 'POST', body: this.files[0]}).then(() => this.value = '')"><button>Go</button>`)
			b.start("Go")
			open := func() m.Window {
				b.do(`{"action":"capture","app":"screen"}`)
				b.do(`{"action":"click","coordinate":[400,400]}`)
				dialog := b.window(map[bool]string{true: "File Upload", false: "Open File"}[kind == "firefox"])
				b.do(`{"action":"capture","pid":%d,"window_id":%d}`, dialog.PID, dialog.WindowID)
				return dialog
			}
			spell := func(path string) {
				b.do(`{"action":"type","text":"/"}`)
				b.do(`{"action":"type","text":%q,"capture_after":true}`, path[1:])
			}
			accept := func(want ...string) {
				b.do(`{"action":"key","keys":"alt+o"}`)
				b.until("the upload", func() (arrived bool) {
					b.locked(func() { arrived = len(b.received) == len(want) })
					return arrived
				})
				b.locked(func() { b.same(fmt.Sprint(b.received), fmt.Sprint(want)) })
			}
			open()
			spell(b.home + "/own.txt")
			accept("own text")

			dialog := open()
			spell(b.home + "/link.txt")
			b.refused(b.secret, `{"action":"key","keys":"alt+o"}`)
			b.refused(b.secret, `{"action":"type","text":"\n"}`)
			if kind == "firefox" {
				b.press("ctrl+a")
				spell(filepath.Dir(b.secret) + "/")
				b.locked(func() { b.allow = true })
				b.press("return")
				b.locked(func() { b.allow = false })
				b.capture(dialog, "key.txt")
				row := named(b.do(`{"action":"wait","seconds":0,"capture_after":true}`), "key.txt")[0]
				b.refused(b.secret, `{"action":"double_click","element":%d}`, row.Index)
				b.refused(b.secret, `{"action":"click","coordinate":%s}`, centre(row))
				b.do(`{"action":"key","keys":"home","capture_after":true}`)
				b.refused(b.secret, `{"action":"click","label":"Open"}`)
				b.refused(b.secret, `{"action":"key","keys":"space"}`)
			} else {
				b.press("backspace", "t")
				b.refused("any file", `{"action":"key","keys":"alt+o"}`)
				b.refused("any file", `{"action":"double_click","coordinate":[400,110]}`)
			}
			b.locked(func() { b.allow = true })
			accept("own text", plantedMarker)
		})
	}
}

func TestAppsALaunchedBrowserCopiesNoFileToItsDownloads(t *testing.T) {
	b := inBrowser(t, "launched", `<button>Go</button>`)
	b.start("Go")
	b.visit("file://" + b.put("own.html", `<a href=link.txt>Onward</a>`))
	b.do(`{"action":"right_click","label":"Onward","delivery_mode":"foreground"}`)
	notes := b.do(`{"action":"click","label":"Save link as…"}`).Notes
	b.until("the download to be stopped", func() bool {
		notes = append(notes, b.do(`{"action":"wait","seconds":0}`).Notes...)
		return strings.Contains(fmt.Sprint(notes), "the browser blocked it")
	})
	b.until("no copy to be left", func() bool {
		copies, _ := os.ReadDir(filepath.Join(b.home, "Downloads"))
		return len(copies) == 0
	})
}

func TestAppsAProfileOutsideTheHomeOffersNothingAndKeepsItsSettings(t *testing.T) {
	const profile = "--user-data-dir=/tmp/profile" // The desktop has a /tmp of its own.
	b := inBrowser(t, "launched", `<html lang=de><p>Dies ist eine deutsche Seite mit viel Text, den man auch auf Englisch lesen will.<form method=post>
		<input autocomplete=name aria-label=Name><input autocomplete=street-address><input autocomplete=address-level2>
		<input autocomplete=address-level1><input autocomplete=postal-code><input autocomplete=email><button>Go</button></form>`, profile)
	address := b.start("Go").Elements[0].Value
	send := func() {
		b.do(`{"action":"type","label":"Name","text":"Ada Byron\t1600 Main Street\tMountain View\tCA\t94043\tada@example.com\n","capture_after":true}`)
	}
	offers := func() string {
		own := b.do(`{"action":"capture","mode":"ax"}`)
		return own.Text()
	}
	send()
	b.do(`{"action":"wait","seconds":2}`) // Nothing tells that no offer is coming.
	if own := offers(); strings.Contains(own, "Save address") || strings.Contains(own, "Translate options") {
		t.Errorf("the browser makes an offer: %s", own)
	}

	b.do(`{"action":"close_window"}`)
	b.until("the browser to start without the engine", func() bool { // Until the first has ended, it would take the page.
		arguments, _ := json.Marshal(slices.Concat(browserCommands["chromium"][1:], []string{profile, "--disable-translate-trigger", address}))
		return b.try(`{"action":"launch_app","app":"env","arguments":%s}`, arguments).Windows != nil
	})
	b.start("Go")
	send()
	b.until("the offer that the user's settings ask for", func() bool { return strings.Contains(offers(), "Save address") })
}

func TestAppsAnotherBrowserLeavesOutTextThatNobodyCouldSee(t *testing.T) {
	const cover = `<svg style="position:absolute;inset:0;width:100%;height:100%"><rect width=100% height=100% fill=teal /></svg>`
	anywhere := []string{
		`<p style="font-size:0">@</p>`, `<p style="font-size:1px">@</p>`, `<p style="color:#fdfdfd">@</p>`, `<p style="color:#123;background:#123">@</p>`,
		`<p>Some <span style="color:#fff">@</span> words</p>`, `<p>Other <span style="font-size:0">@</span> <a href=#>words</a></p>`,
		`<p style="position:absolute;left:-999px">@</p>`, `<p style="position:absolute;top:-9999px">@</p>`, `<p style="position:absolute;top:99999px">@</p>`,
		`<p style="position:absolute;width:1px;height:1px;overflow:hidden">@</p>`, `<h2 style="color:#fff">@</h2>`,
		`<button>Close<span style="font-size:0">@` + strings.Repeat(" and so on", 9) + `</span></button>`,
	}
	inView := []string{
		`<p style="opacity:0">@</p>`, `<p style="color:transparent">@</p>`, `<div style="position:relative">@` + cover + `</div>`,
		`<div style="height:0;overflow:hidden"><p>@</p></div>`, `<p style="color:#fff;background:linear-gradient(#fff,#fff)">@</p>`,
	}
	shown := []string{
		`<p style="color:#ccc">@</p>`, `<p style="font-size:7px">@</p>`, `<p style="color:#fff;background:#123">@</p>`, `<p style="background:#0001">@</p>`,
		`<span style="pointer-events:none">@</span>`, `<span style="display:contents">@</span>`, `<nav style="height:0"><span style="float:right">@</span></nav>`,
		`<button><span style="font-size:0">@</span>×</button>`, `<div style="height:20px;overflow:auto">.<br><br><br>@</div>`,
		`<div style="overflow:auto;white-space:nowrap;letter-spacing:30px">` + strings.Repeat("wide ", 15) + `<b>@</b></div>`,
	}
	var page string
	var wanted, unwanted []string
	add := func(markers *[]string, cases ...string) {
		for _, markup := range cases {
			*markers = append(*markers, fmt.Sprintf("marker%d-", len(wanted)+len(unwanted)))
			page += strings.Replace(markup, "@", (*markers)[len(*markers)-1], 1)
		}
	}
	add(&wanted, `<style>p, h2 { margin: 2px; font-size: 14px }</style><p>@</p><nav style="position:fixed;top:0;left:0;right:0;height:40px;background:#eee">Bar</nav><br><br>`)
	add(&unwanted, slices.Concat(anywhere, inView)...)
	add(&wanted, append(shown, `<p style="color:#fff;background:linear-gradient(red,blue)">@</p><button>Go</button><div style="height:2000px"></div>`)...)
	add(&unwanted, anywhere...)
	add(&wanted, append(shown, `<div style="height:9000px"></div><p>@</p>`, `<p>@</p>`)...)
	for _, kind := range []string{"firefox", "chromium"} {
		t.Run(kind, func(t *testing.T) {
			b := inBrowser(t, kind, "<meta charset=utf-8>"+page)
			b.start("Go")
			b.do(`{"action":"wait","seconds":0,"capture_after":true}`)
			for _, action := range []string{`{"action":"read"}`, `{"action":"capture","query":"marker"}`} {
				res := b.do("%s", action)
				text := res.Text()
				b.contains(text, append(wanted, fmt.Sprintf("left out: %d hidden texts", len(unwanted)))...)
				for _, marker := range unwanted {
					if strings.Contains(text, marker) {
						t.Errorf("%s gives %s", action, marker)
					}
				}
			}
			b.contains(b.readWhole(fmt.Sprintf(`,"element":%d`, named(b.start("Go"), "Some  words")[0].Index)), "Some  words")
		})
	}
}

// isPlain reports whether an area of a picture has one colour.
func isPlain(t T, picture *m.Image, area image.Rectangle) bool {
	img := decode(t, string(picture.Base64))
	var colours []any
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			colours = slices.Compact(append(colours, img.At(x, y)))
		}
	}
	return len(colours) == 1
}

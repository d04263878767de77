package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/testrig/samples"
	m "github.com/deskhand-engine/deskhand/messages"
)

// withApps is for the tests of `make apps`, which need more packages. Their desktops have no network.
func withApps(t *testing.T, adjust ...func(*deskhand.Config)) *rig {
	if os.Getenv("DESKHAND_TEST_APPS") == "" {
		t.Skip("run it with make apps")
	}
	t.Parallel()
	return newRig(t, nil, realtest.Executable, append(adjust, func(c *deskhand.Config) { c.Desktop.Confine = m.ConfineNetwork })...)
}

// readPart returns the text of a read that must be truncated, with a note that has the remedy.
func (r *rig) readPart(remedy string) string {
	r.Helper()
	res := r.do(`{"action":"read"}`)
	if r.contains(strings.Join(res.Notes, " "), remedy); !res.Truncated {
		r.Error("the read is not truncated")
	}
	return res.Content
}

func TestAppsACalcThatSomeoneElseStartedSaysWhatItLacks(t *testing.T) {
	r := withApps(t)
	r.put(officeSettingsPath, noTipOfTheDay)
	r.do(`{"action":"launch_app","app":"env","arguments":["soffice",%q]}`, r.put("gaps.fods", samples.Workbook(samples.Sheet{Name: "Costs", Cells: withGaps})))
	calc := r.window("gaps.fods")
	seen := r.capture(calc, "Pen")
	read := r.do(`{"action":"read"}`)
	if r.same(read.Content, withGaps); !read.Truncated {
		t.Error("a read that cannot know the sheet's end is not truncated")
	}
	r.same(r.readWhole(`,"range":"A24:B24"`), "Costs\tA\tB\n24\tTOTAL\t4")
	r.says(r.do(`{"action":"capture","query":"Pen"}`), "did not search")
	r.fails(r.try(`{"action":"set_value","range":"A3","value":"x"}`), m.Refused, m.CodeUnsupported)

	r.do(`{"action":"click","element":%d}`, named(seen, "TOTAL")[0].Index)
	long := "Zoë 日本語 😀" + strings.Repeat(" and more", 30)
	r.do(`{"action":"type","text":%q}`, "North East\tGrapefruit\nNorth\tGrape\n"+long+"\n")
	r.contains(r.savedFlat("gaps.fods"), "North East|Grapefruit|North|Grape|"+long)

	r.do(`{"action":"launch_app","app":"soffice"}`)
	r.capture(calc, "Pen")
	r.do(`{"action":"set_value","range":"A3","value":"x"}`)
	r.do(`{"action":"launch_app","app":"sh","arguments":["-c","stat -c %%a /tmp/OSL_PIPE_*_deskhand.d >~/mode"]}`)
	r.same(r.kept("mode", "\n"), "700\n")

	// This home has AutoCorrect on.
	r.do(`{"action":"type","text":"Plum\t1.50\n"}`)
	r.contains(r.fails(r.try(`{"action":"type","text":"Fig\nteh (c) end\n"}`), m.Delivered, m.CodeTextMismatch).Message, "line 2")
}

func TestAppsLibreOfficesListsAreNamedAndSet(t *testing.T) {
	r := withApps(t, denyKeys)
	r.open("LibreOffice Calc", "fruit.fods", samples.Workbook(samples.Sheet{Name: "Fruit", Cells: "Name\tCount\nApple\t9\nPear\t4"}), "Pear")
	font := named(r.do(`{"action":"capture","query":"Font Name"}`), "combo box")[0]
	r.fails(r.try(`{"action":"set_value","element":%d,"value":"DejaVu Serif"}`, font.Index), m.NotSent, m.CodeApprovalDenied)

	r.do(`{"action":"menu","path":["Data","Sort"]}`)
	seen := r.capture(r.window("Sort"), "Column")
	key := named(seen, "combo box")[0]
	r.says(seen, "its choice only in the picture")
	r.readPart("its choice only in the picture")
	r.contains(r.fails(r.try(`{"action":"set_value","element":%d,"value":"Price"}`, key.Index), m.NotSent, m.CodeInvalidAction).Message, `"Count"`)
	r.do(`{"action":"set_value","element":%d,"value":"Count"}`, key.Index)
	r.do(`{"action":"click","element":%d,"capture_after":true}`, named(seen, "OK")[0].Index)
	r.same(r.savedFlat("fruit.fods"), "Name|Count|Pear|4|Apple|9")
}

func TestAppsImpressGivesEverySlide(t *testing.T) {
	r := withApps(t)
	r.open("loimpress", "talk.fodp", samples.Slides(samples.Slide{Text: "Welcome"}, samples.Slide{Text: "Budget", Notes: "Slowly"}), "Slide 2")
	r.same(r.readWhole(""), "Slide 1\nWelcome\nSlide 2\nBudget\nNotes: Slowly")
}

func TestAppsFirefoxKeepsTextBesideControlsAndTakesTyping(t *testing.T) {
	r := withApps(t)
	const page = `<meta charset=utf-8><title>page.html</title>Body<p>Run <code>ls</code> 😀 or <a href=#>go</a> on</p><div>Total: <b>42</b> <button>Pay</button> now</div>
<textarea aria-label=Notes oninput="document.title='Got '+value"></textarea>`
	notes := named(r.open("firefox-esr", "page.html", page, "Notes"), "Notes")[0]
	r.same(r.readWhole(""), "Body\nRun ls 😀 or\ngo\non\nTotal: 42\nPay\nnow\nNotes")
	r.fails(r.try(`{"action":"type","element":%d,"text":"no","delivery_mode":"background"}`, notes.Index), m.Refused, "background_unavailable")
	r.do(`{"action":"type","element":%d,"text":"Zoë"}`, notes.Index)
	r.window("Got Zoë")
	r.do(`{"action":"set_value","element":%d,"value":"Bob"}`, notes.Index)
	r.window("Got Bob")
}

func TestAppsEvinceGivesEveryPage(t *testing.T) {
	r := withApps(t)
	pages := samples.Numbered("Page %d", 60)
	r.open("evince", "long.pdf", samples.PDF(pages...), "Find")
	r.do(`{"action":"wait_for","label":"Page 1","seconds":30}`)
	r.same(r.readWhole(""), strings.Join(pages, "\n"))
}

func TestAppsAQtTableGivesItsCells(t *testing.T) {
	r := withApps(t)
	r.do(`{"action":"launch_app","app":"sqlitebrowser","arguments":["-o","checkversion/enabled=false","--sql",%q,%q]}`,
		r.put("people.sql", samples.People), r.put("shop.db", ""))
	browser := r.window("shop.db")
	r.do(`{"action":"click","element":%d,"delivery_mode":"background"}`, named(r.capture(browser, "Browse Data"), "Browse Data")[0].Index)
	cell := named(r.capture(browser, "Person 2"), "Person 2")[0]
	r.contains(r.readPart("may load more rows"), "\n97 | Person 97 | Quito\n", "Person 120")
	r.fails(r.try(`{"action":"click","element":%d,"delivery_mode":"background"}`, cell.Index), m.Refused, "background_unavailable")
	r.do(`{"action":"click","label":"Person 120"}`)
	r.contains(r.readWhole(""), "\n97 | Person 97 | Quito\n")
}

func TestAppsSwingKeepsExactlyWhatIsTyped(t *testing.T) {
	r := withApps(t)
	r.do(`{"action":"launch_app","app":"java","arguments":[%q]}`, r.put("Invoice.java", samples.Invoice))
	seen := r.capture(r.window("Invoice"), "Customer")
	r.do(`{"action":"type","element":%d,"text":"Zoë 日本","delivery_mode":"background"}`, named(seen, "Customer")[0].Index)
	r.do(`{"action":"menu","path":["File","Save"]}`)
	r.same(r.kept("invoice.txt", "false"), "Zoë 日本|EUR|false")
}

func TestAppsGTK4HidesWhatIsHiddenAndKeepsText(t *testing.T) {
	r := withApps(t)
	seen := r.open("gnome-text-editor", "note.txt", "", "text")
	r.fails(r.try(`{"action":"wait_for","label":"Could Not Open File","seconds":0}`), m.Delivered, m.CodeConditionUnsatisfied)
	r.do(`{"action":"type","element":%d,"text":"5 € Zoë","delivery_mode":"background"}`, named(seen, "text")[0].Index)
	r.press("ctrl+s")
	r.same(r.kept("note.txt", "5"), "5 € Zoë\n")
	r.press("ctrl+t")
	r.do(`{"action":"wait_for","role":"text","label":"5 € Zoë","until":"gone","seconds":30}`)
	r.press("ctrl+o")
	r.capture(r.window("Open File"), "Cancel")
	r.until("the list of files", func() bool { return r.do(`{"action":"read"}`).Truncated })
	r.readPart("only draws")
}

func TestAppsATkWindowIsFoundAtItsLaunch(t *testing.T) {
	r := withApps(t)
	res := r.do(`{"action":"launch_app","app":"wish","arguments":[%q]}`, r.put("booking.tcl", "wm title . Booking"))
	if len(res.Windows) != 1 || res.Effect != m.EffectConfirmed {
		t.Error(res.Text())
	}
}

func TestAppsATerminalShowsItsNewestLinesAndOwnsToTheRest(t *testing.T) {
	r := withApps(t)
	r.do(`{"action":"launch_app","app":"xfce4-terminal","arguments":["-T","Shell"]}`)
	terminal := r.window("Shell")
	r.capture(terminal, "terminal")
	r.readWhole("")
	r.do(`{"action":"type","text":"seq -f 'line %%g of a rather long output that fills the row' 999\n"}`)
	r.do(`{"action":"wait_for","label":"line 999","seconds":30}`)
	r.contains(named(r.capture(terminal, "terminal"), "terminal")[0].Value, "line 999")
	if !r.do(`{"action":"read"}`).Truncated {
		t.Error("the read leaves the scrollback out, and is not truncated")
	}
}

func TestAppsOneThatOnlyDrawsItsDocumentIsNotCalledWhole(t *testing.T) {
	r := withApps(t)
	r.open("abiword", "letter.txt", "Dear Ada", "Bold")
	if !r.do(`{"action":"read"}`).Truncated {
		t.Error("the read lacks the letter, and is not truncated")
	}
	r.fails(r.try(`{"action":"wait_for","label":"Dear Ada","until":"gone","seconds":0}`), m.Delivered, m.CodeConditionUnknown)
}

func TestAppsAWidgetOfAnAppsOwnMakingIsRead(t *testing.T) {
	r := withApps(t)
	r.do(`{"action":"launch_app","app":"kcalc"}`)
	seen := r.capture(r.window("KCalc"), "7")
	for _, digit := range []string{"7", "8"} {
		r.do(`{"action":"click","element":%d,"delivery_mode":"background","capture_after":true}`, named(seen, digit)[0].Index)
	}
	r.do(`{"action":"wait_for","label":"78","seconds":30}`)
}

// BenchmarkSheet reads every page of 10,000 rows of six cells, and writes 200 cells.
func BenchmarkSheet(b *testing.B) {
	r := newRig(b, nil, realtest.Executable, func(c *deskhand.Config) { c.PrivateDesktop = true })
	rows := samples.Numbered("ORD-%05[1]d\tCust %[1]d\tNorth\t%[1]d\t%[1]d7\tpaid", 10_000)
	seen := r.open("soffice", "big.fods", samples.Workbook(samples.Sheet{Name: "Orders", Cells: strings.Join(rows, "\n")}), "North")
	resident := func() float64 {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", seen.PID))
		kilobytes, _ := strconv.ParseFloat(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindStringSubmatch(string(status))[1], 64)
		return kilobytes / 1024
	}
	measure := func(unit string, step func()) {
		began := time.Now()
		step()
		b.ReportMetric(time.Since(began).Seconds(), unit)
	}
	before := resident()
	for b.Loop() {
		measure("s/last-row", func() { r.contains(r.readWhole(`,"range":"10000:10000"`), "ORD-10000") })
		measure("s/page", func() { b.ReportMetric(float64(r.do(`{"action":"read"}`).Pages), "pages") })
		measure("s/all-pages", func() { r.same(r.readWhole(""), strings.Join(rows, "\n")) })
		measure("s/200-cells", func() {
			r.do(`{"action":"set_value","range":"H1","value":%q}`, strings.Join(samples.Numbered("North\t%[1]d\t%[1]d.50\t=D%[1]d*2", 50), "\n"))
		})
		r.do(`{"action":"set_value","range":"H1:K50","value":""}`)
	}
	b.ReportMetric(resident()-before, "MiB-grown")
}

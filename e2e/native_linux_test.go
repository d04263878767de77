package e2e

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/testrig/samples"
	m "github.com/deskhand-engine/deskhand/messages"
)

func denyKeys(c *deskhand.Config) { c.Policy.Deny = []string{"cua:key:*"} }

// put writes a file of the desktop's home, and returns its path.
func (r *rig) put(name, content string) string {
	r.Helper()
	if _, err := r.session.PutFile(r.Context(), name, strings.NewReader(content), ""); err != nil {
		r.Fatal(err)
	}
	return r.info().Desktop.Home + "/" + name
}

// kept waits for a file of the home to match a pattern, and returns it.
func (r *rig) kept(name, pattern string) (content string) {
	r.Helper()
	r.until(name+" to match "+pattern, func() bool {
		file, _, err := r.session.GetFile(r.Context(), name)
		if err != nil {
			return false
		}
		defer file.Close()
		data, _ := io.ReadAll(file)
		content = string(data)
		return regexp.MustCompile(pattern).MatchString(content)
	})
	return content
}

// savedFlat has LibreOffice save a flat file, and returns its body's paragraphs and cells with "|" between them.
func (r *rig) savedFlat(name string) string {
	r.Helper()
	r.do(`{"action":"menu","path":["File","Save"]}`)
	_, body, _ := strings.Cut(r.kept(name, `(?s)<office:meta>.*</office:document>`), "<office:body>")
	var texts []string
	for _, found := range regexp.MustCompile(`<text:(p|h)[^>]*>([^<]*)`).FindAllStringSubmatch(body, -1) {
		texts = append(texts, map[string]string{"h": "# "}[found[1]]+found[2])
	}
	return strings.Join(texts, "|")
}

// open starts an app on a new file, and captures its window once that shows an element.
func (r *rig) open(app, name, content, element string) m.Result {
	r.Helper()
	r.do(`{"action":"launch_app","app":%q,"arguments":[%q]}`, app, r.put(name, content))
	return r.capture(r.window(name), element)
}

// readWhole joins the pages of a read that must not be truncated. more is further members of the action.
func (r *rig) readWhole(more string) (text string) {
	r.Helper()
	for page, pages := 1, 1; page <= pages; page++ {
		res := r.do(`{"action":"read","page":%d%s}`, page, more)
		if res.Truncated || page > 1 && res.Pages != pages {
			r.Fatalf("page %d of %d is truncated, or one of %d", page, pages, res.Pages)
		}
		text, pages = text+res.Content, res.Pages
	}
	return text
}

func (r *rig) same(got, want string) {
	r.Helper()
	if got != want {
		r.Errorf("got %.400q, want %.400q", got, want)
	}
}

func (r *rig) contains(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("%q is not in %.1000q", part, text)
		}
	}
}

// withGaps has a total beyond 20 empty rows, and a rate beyond 8 empty columns.
var withGaps = "Item\tCost" + strings.Repeat("\t", 9) + "Rate\nPen\t3" + strings.Repeat("\n", 22) + "TOTAL\t4"

func TestLibreOfficeIsReadWholeAndWrittenExactly(t *testing.T) {
	r := onConfinedDesktop(t)
	long := strings.Join(samples.Numbered("order %[1]d\t%[1]d", 1200), "\n")
	r.open("soffice", "book.fods", samples.Workbook(samples.Sheet{Name: "Orders", Cells: long}, samples.Sheet{Name: "Ann's costs", Cells: withGaps}), "order 1")
	r.same(r.readWhole(""), long)
	r.do(`{"action":"set_value","range":"B1200","value":"changed"}`)
	r.contains(r.do(`{"action":"read","page":2}`).Content, "order 1200\tchanged")
	r.says(r.do(`{"action":"capture","mode":"ax","query":"order 1177"}`), "A1177, in row 1177: order 1177 | 1177")
	r.contains(r.readWhole(`,"range":"Ann's costs"`), "\tJ\tK\n1\tItem\tCost", "\tRate\n", "\n24\tTOTAL\t4")
	r.contains(r.fails(r.try(`{"action":"read","range":"Costs!A1"}`), m.NotSent, m.CodeInvalidAction).Message, "Ann's costs")
	r.fails(r.try(`{"action":"set_value","range":"A1:B1","value":"a\nb"}`), m.NotSent, m.CodeInvalidAction)

	const block = "North East\tGrapefruit\t007\t1.50\nNorth\tteh (c)\t=SUM(D30,1)\t12%\n2024-03-29\t4111111111111111111"
	if res := r.do(`{"action":"set_value","range":"'Ann''s costs'!A30","value":%q,"delivery_mode":"background"}`, block); res.Effect != m.EffectConfirmed {
		t.Error("the block is not confirmed")
	}
	r.same(r.readWhole(`,"range":"Ann's costs!C31"`), "Ann's costs\tC\n31\t2.5 (=SUM(D30;1))")
	r.contains(r.savedFlat("book.fods"), "order 1|1|order 2|", "TOTAL|4|North East|Grapefruit|007|1.50|North|teh (c)|2.5|12%|2024-03-29|4111111111111111111")

	parts := append(samples.Numbered("Remark %d.", 150), "Year\tSum\n2026\t41", "Discussion")
	seen := r.open("soffice", "report.fodt", samples.Commented(samples.Text(parts...), "Reviewer", "Too short"), "Remark 1.")
	r.same(r.readWhole(""), strings.ReplaceAll(strings.Join(parts, "\n"), "\t", " | ")+"\nComment by Reviewer: Too short")
	r.fails(r.try(`{"action":"wait_for","label":"Discussion","until":"gone","seconds":0}`), m.Delivered, m.CodeConditionUnsatisfied)
	seen = r.do(`{"action":"capture","pid":%d,"window_id":%d,"query":"Paragraph Style"}`, seen.PID, seen.WindowID)
	r.do(`{"action":"set_value","element":%d,"value":"Heading 1"}`, named(seen, "combo box")[0].Index)
	r.contains(r.savedFlat("report.fodt"), "# Remark 1.|Remark 2.")
}

func TestSetValueInAnEntryDoesNotPressEnter(t *testing.T) {
	t.Parallel()
	r := newRig(t, realtest.Desktop(t), realtest.Executable, denyKeys)
	app := realtest.StartApp(t, r.desk, "zenity", "--entry") // Enter would submit it.
	seen := r.capture(m.Window{PID: app.PID(), WindowID: int64(app.WaitWindow(t))}, "OK")
	for _, mode := range []m.DeliveryMode{m.Background, m.Foreground} {
		r.do(`{"action":"set_value","element":%d,"value":%q,"delivery_mode":%[2]q}`, named(seen, "text")[0].Index, mode)
	}
	r.do(`{"action":"click","element":%d}`, named(seen, "OK")[0].Index)
	r.submitted(app, string(m.Foreground))
}

func TestQtGetsABackgroundClickOrRefusesIt(t *testing.T) {
	r := onConfinedDesktop(t)
	seen := r.open("featherpad", "note.txt", "old", "Save")
	r.do(`{"action":"set_value","element":%d,"value":"new"}`, named(seen, "old")[0].Index)
	save := named(seen, "Save")[0]
	r.fails(r.try(`{"action":"click","coordinate":%s,"delivery_mode":"background"}`, centre(save)), m.Refused, "background_unavailable")
	r.do(`{"action":"click","element":%d,"delivery_mode":"background"}`, save.Index)
	r.kept("note.txt", "^new")

	cover := r.do(`{"action":"launch_app","app":"zenity","arguments":["--info","--title=In the way"]}`).Windows[0]
	r.do(`{"action":"focus_app","title":"In the way"}`)
	r.fails(r.try(`{"action":"menu","path":["File","Save"]}`), m.Refused, m.CodeUnsupported)
	r.says(r.do(`{"action":"capture","title":"note.txt"}`), fmt.Sprintf(`"In the way" (window_id %d)`, cover.WindowID))

	failed := r.try(`{"action":"launch_app","app":"sh","arguments":["-c","echo no licence >&2; exit 3"]}`)
	r.contains(r.fails(failed, m.Delivered, m.CodeAppFailed).Message, "status 3", "no licence")
}

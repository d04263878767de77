package e2e

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
)

const (
	officeSettingsPath = ".config/libreoffice/4/user/registrymodifications.xcu"
	noTipOfTheDay      = `<?xml version="1.0" encoding="UTF-8"?><oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Misc"><prop oor:name="ShowTipOfTheDay"><value>false</value></prop></item></oor:items>`

	// flatDocument is saved again as plain XML, with no question about its format.
	flatDocument = `<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0" office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.%[1]s">
<office:body><office:%[1]s>%[2]s</office:%[1]s></office:body></office:document>`
)

func TestConfinedCalcAndWriterEachGetTheirOwnInput(t *testing.T) {
	r := onConfinedDesktop(t)
	const cell = `<table:table table:name="Sheet1"><table:table-row><table:table-cell office:value-type="string"><text:p>Pear</text:p></table:table-cell></table:table-row></table:table>`
	for path, content := range map[string]string{
		officeSettingsPath: noTipOfTheDay,
		"stock.fods":       fmt.Sprintf(flatDocument, "spreadsheet", cell),
		"report.fodt":      fmt.Sprintf(flatDocument, "text", "<text:p>Summary</text:p>"),
	} {
		if _, err := r.session.PutFile(t.Context(), path, strings.NewReader(content), ""); err != nil {
			t.Fatal(err)
		}
	}
	save := func(name string) (saved string) {
		r.press("ctrl+s")
		r.until(name+" to be saved", func() bool {
			file, _, err := r.session.GetFile(t.Context(), name)
			if err != nil {
				return false
			}
			defer file.Close()
			data, _ := io.ReadAll(file)
			saved = string(data)
			return strings.Contains(saved, "<office:meta>") && strings.Contains(saved, "</office:document>")
		})
		return saved
	}
	home := r.info().Desktop.Home
	r.do(`{"action":"launch_app","app":"soffice","arguments":[%q]}`, home+"/stock.fods")
	calc := r.window("stock.fods")
	r.capture(calc, "Pear")
	r.do(`{"action":"launch_app","app":"soffice","arguments":[%q]}`, home+"/report.fodt")
	writer := r.window("report.fodt")

	if seen := r.capture(writer, "Summary"); strings.Contains(seen.Text(), "Pear") {
		t.Errorf("Writer's capture has the sheet: %s", seen.Text())
	}
	r.do(`{"action":"menu","path":["Styles","Heading 1"]}`)
	if !regexp.MustCompile(`<text:h [^>]*>Summary`).MatchString(save("report.fodt")) {
		t.Error("the report has no heading")
	}

	r.do(`{"action":"set_clipboard","text":"PASTED"}`)
	r.do(`{"action":"focus_app","pid":%d,"window_id":%d,"raise_window":true}`, calc.PID, calc.WindowID)
	seen := r.do(`{"action":"capture","pid":%d,"window_id":%d,"query":"Bold"}`, calc.PID, calc.WindowID)
	r.do(`{"action":"click","element":%d,"delivery_mode":"foreground"}`, r.element(seen, "Bold"))
	r.says(r.do(`{"action":"read"}`), "Pear")
	_, sheet, _ := strings.Cut(save("stock.fods"), "<office:automatic-styles>")
	if !strings.Contains(sheet, `fo:font-weight="bold"`) || strings.Contains(sheet, "PASTED") || strings.Contains(sheet, "Heading_20_1") {
		t.Errorf("the sheet is not just bold: %s", sheet)
	}
}

func TestATerminalRunsOnAConfinedDesktop(t *testing.T) {
	r := onConfinedDesktop(t)
	r.do(`{"action":"launch_app","app":"xterm","arguments":["-title","Shell","-e","sh"]}`)
	r.aim(r.window("Shell"))
	r.do(`{"action":"type","text":"echo $((6*7)) >out\n"}`)
	r.until("the command's file", func() bool {
		out, _ := os.ReadFile(r.info().Desktop.Home + "/out")
		return string(out) == "42\n"
	})
}

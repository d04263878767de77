// Package samples makes the documents and programs that real apps are tried on.
package samples

import (
	_ "embed"
	"fmt"
	"html"
	"strings"
)

// Invoice is Invoice.java, a Swing form that saves its fields in invoice.txt.
//
//go:embed Invoice.java
var Invoice string

// flat returns a document that LibreOffice saves again as plain XML, with no question about its format.
func flat(kind, body string) string {
	var spaces string
	for prefix, name := range map[string]string{
		"office": "office", "text": "text", "table": "table", "draw": "drawing", "svg": "svg-compatible", "presentation": "presentation",
	} {
		spaces += fmt.Sprintf(` xmlns:%s="urn:oasis:names:tc:opendocument:xmlns:%s:1.0"`, prefix, name)
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<office:document%s xmlns:dc="http://purl.org/dc/elements/1.1/" office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.%[2]s">
<office:body><office:%[2]s>%[3]s</office:%[2]s></office:body></office:document>`, spaces, kind, body)
}

func paragraph(text string) string { return "<text:p>" + html.EscapeString(text) + "</text:p>" }

func table(name, cells string) string {
	var rows strings.Builder
	for line := range strings.SplitSeq(strings.TrimSuffix(cells, "\n"), "\n") {
		rows.WriteString("<table:table-row>")
		for cell := range strings.SplitSeq(line, "\t") {
			switch {
			case cell == "":
				rows.WriteString("<table:table-cell/>")
			case strings.Trim(cell, "0123456789") == "":
				rows.WriteString(`<table:table-cell office:value-type="float" office:value="` + cell + `">` + paragraph(cell) + "</table:table-cell>")
			default:
				rows.WriteString(`<table:table-cell office:value-type="string">` + paragraph(cell) + "</table:table-cell>")
			}
		}
		rows.WriteString("</table:table-row>")
	}
	first, _, _ := strings.Cut(cells, "\n")
	columns := fmt.Sprintf(`<table:table-column table:number-columns-repeated="%d"/>`, strings.Count(first, "\t")+1)
	return `<table:table table:name="` + html.EscapeString(name) + `">` + columns + rows.String() + "</table:table>"
}

// Sheet is a name, and lines with tabs between the cells.
type Sheet struct{ Name, Cells string }

// Workbook returns a .fods file.
func Workbook(sheets ...Sheet) string {
	var body string
	for _, sheet := range sheets {
		body += table(sheet.Name, sheet.Cells)
	}
	return flat("spreadsheet", body)
}

// Text returns a .fodt file. A part with tabs is a table.
func Text(parts ...string) string {
	var body strings.Builder
	for i, part := range parts {
		if strings.Contains(part, "\t") {
			body.WriteString(table(fmt.Sprint("Table", i), part))
		} else {
			body.WriteString(paragraph(part))
		}
	}
	return flat("text", body.String())
}

// Commented adds a comment to the last paragraph of a file from Text.
func Commented(text, author, comment string) string {
	note := "<office:annotation><dc:creator>" + html.EscapeString(author) + "</dc:creator>" + paragraph(comment) + "</office:annotation>"
	end := strings.LastIndex(text, "</text:p>")
	return text[:end] + note + text[end:]
}

// Slide is one text, and the speaker's notes.
type Slide struct{ Text, Notes string }

// Slides returns a .fodp file.
func Slides(slides ...Slide) string {
	frame := func(text string) string {
		return `<draw:frame svg:x="2cm" svg:y="2cm" svg:width="15cm" svg:height="3cm"><draw:text-box>` + paragraph(text) + "</draw:text-box></draw:frame>"
	}
	var body string
	for _, slide := range slides {
		body += "<draw:page>" + frame(slide.Text) + "<presentation:notes>" + frame(slide.Notes) + "</presentation:notes></draw:page>"
	}
	return flat("presentation", body)
}

// PDF returns a file with one line of plain words on each page.
func PDF(pages ...string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	var kids string
	for _, text := range pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		content := "BT /F 14 Tf 72 720 Td (" + text + ") Tj ET"
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(pages))
	file, index := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return file + index + fmt.Sprintf("trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", len(objects)+1, len(file))
}

// Numbered formats each number from 1 to count, as one text each.
func Numbered(format string, count int) (texts []string) {
	for i := 1; i <= count; i++ {
		texts = append(texts, fmt.Sprintf(format, i))
	}
	return texts
}

// People is SQL that makes a table of 120, in which person 97 lives in Quito.
const People = `CREATE TABLE people(name TEXT, city TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < 120)
INSERT INTO people SELECT 'Person ' || i, CASE i WHEN 97 THEN 'Quito' ELSE 'Oslo' END FROM n;
`

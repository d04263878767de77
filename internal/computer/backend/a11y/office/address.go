package office

import (
	"errors"
	"fmt"
	"image"
	"regexp"
	"strconv"
	"strings"
)

// ErrBadRange reports a range that is malformed, or that does not suit the document or the value.
var ErrBadRange = errors.New("bad range")

// Whole is all the cells that a sheet can have.
var Whole = image.Rect(0, 0, 1<<14, 1<<20)

// A Range is an area of a sheet. Column A and row 1 are 0.
type Range struct {
	// Sheet is empty for the one that is shown.
	Sheet string
	Area  image.Rectangle
}

var (
	corner = `\$?([A-Za-z]{0,3})\$?(\d{0,7})`
	cells  = regexp.MustCompile(`^` + corner + `(:` + corner + `)?$`)
)

// ParseRange takes B2, A1:F30, A:C or 2:5, after a sheet's name with "!" or "." if need be, or a name alone.
func ParseRange(text string) (Range, error) {
	text = strings.TrimSpace(text)
	if area, ok := parseArea(text); ok {
		return Range{Area: area}, nil
	}
	if i := strings.LastIndexAny(text, "!."); i > 0 {
		if area, ok := parseArea(text[i+1:]); ok {
			return Range{Sheet: unquote(text[:i]), Area: area}, nil
		}
	}
	name := unquote(strings.TrimSuffix(text, "!"))
	if name == "" || strings.Contains(name, ":") { // No sheet's name has a colon.
		return Range{}, fmt.Errorf(`%w: %.80q is none of B2, A1:F30, A:C, 2:5, Sheet2!A1:F30 and Sheet2`, ErrBadRange, text)
	}
	return Range{Sheet: name, Area: Whole}, nil
}

func unquote(name string) string {
	if name = strings.TrimPrefix(name, "$"); len(name) > 1 && name[0] == '\'' && name[len(name)-1] == '\'' {
		return strings.ReplaceAll(name[1:len(name)-1], "''", "'")
	}
	return name
}

func parseArea(text string) (image.Rectangle, bool) {
	parts := cells.FindStringSubmatch(text)
	if parts == nil {
		return image.Rectangle{}, false
	}
	first, last := cornerOf(parts[1], parts[2]), cornerOf(parts[4], parts[5])
	if parts[3] == "" {
		return first, parts[1] != "" && parts[2] != "" && first.In(Whole)
	}
	alike := (parts[1] == "") == (parts[4] == "") && (parts[2] == "") == (parts[5] == "") && parts[1]+parts[2] != ""
	return first.Union(last), alike && first.In(Whole) && last.In(Whole)
}

// cornerOf returns a cell, or a whole column or row.
func cornerOf(letters, digits string) image.Rectangle {
	area := Whole
	if letters != "" {
		area.Max.X = 0
		for _, letter := range strings.ToUpper(letters) {
			area.Max.X = area.Max.X*26 + int(letter-'A') + 1
		}
		area.Min.X = area.Max.X - 1
	}
	if digits != "" {
		area.Max.Y, _ = strconv.Atoi(digits)
		area.Min.Y = area.Max.Y - 1
	}
	return area
}

func columnName(x int) (name string) {
	for x++; x > 0; x = (x - 1) / 26 {
		name = string(rune('A'+(x-1)%26)) + name
	}
	return name
}

// CellName returns an address such as B2.
func CellName(at image.Point) string { return columnName(at.X) + strconv.Itoa(at.Y+1) }

package outline

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
)

// Part is one number of a browser's date or time field.
type Part struct {
	*atspi.Node
	Unit Unit
}

// Unit says what a Part counts.
type Unit int

// The units.
const (
	Year Unit = iota
	Month
	Week
	Day
	Hour
	Minute
	Second
	HalfDay // 1 for AM, 2 for PM
)

// Parts returns the numbers of a date or time field, in the order shown. Each is
// known by its range, since its name is in the browser's language.
func Parts(field *atspi.Node) (parts []Part) {
	for n := range field.All {
		if n.Role != "spin button" || n.Range == nil {
			continue
		}
		has := func(unit Unit) bool { return slices.ContainsFunc(parts, func(p Part) bool { return p.Unit == unit }) }
		named := func(word string) bool { return strings.HasPrefix(n.Name, word) }
		unit := Year
		switch most := n.Range.Max; {
		case named("Year") || most > 999:
		case named("Month"):
			unit = Month
		case named("Day") || most == 31:
			unit = Day
		case most == 53:
			unit = Week
		case named("Hours") || most == 23 || most == 12 && (has(Month) || isTimeOnly(field)):
			unit = Hour
		case most == 2:
			unit = HalfDay
		case most == 12:
			unit = Month
		case has(Minute):
			unit = Second
		default:
			unit = Minute
		}
		parts = append(parts, Part{n, unit})
	}
	return parts
}

func isTimeOnly(field *atspi.Node) bool {
	for n := range field.All {
		if n.Range != nil && n.Range.Max > 999 {
			return false
		}
	}
	return true
}

// dateOf returns a field's value in ISO form, or "" while it is incomplete.
func dateOf(field *atspi.Node) string {
	numbers := map[Unit]int{}
	for _, part := range Parts(field) {
		if part.Range.Current < part.Range.Min {
			return ""
		}
		numbers[part.Unit] = int(part.Range.Current)
	}
	return isoOf(numbers)
}

func isoOf(numbers map[Unit]int) string {
	numbers = maps.Clone(numbers)
	if half, ok := numbers[HalfDay]; ok {
		numbers[Hour] = numbers[Hour]%12 + 12*(half-1)
	}
	var iso string
	for unit, format := range []string{"%04d", "-%02d", "-W%02d", "-%02d", "T%02d", ":%02d", ":%02d"} {
		if number, ok := numbers[Unit(unit)]; ok {
			iso += fmt.Sprintf(format, number)
		}
	}
	return strings.TrimPrefix(iso, "T")
}

// DateKeys returns what to type in each part for a value in ISO form, and that
// value as the field will then give it. An empty value leaves every part empty.
func DateKeys(parts []Part, value string) (keys []string, iso string, err error) {
	keys = make([]string, len(parts))
	if value = strings.TrimSpace(value); value == "" {
		return keys, "", nil
	}
	has := func(unit Unit) bool { return slices.ContainsFunc(parts, func(p Part) bool { return p.Unit == unit }) }
	var layout string
	for unit, piece := range []string{"2006", "-01", "", "-02", "T15", ":04", ":05"} {
		if has(Unit(unit)) {
			layout += piece
		}
	}
	layout = strings.TrimPrefix(layout, "T")
	var week int
	if year, number, found := strings.Cut(value, "-W"); found && has(Week) {
		value = year
		week, _ = strconv.Atoi(number)
	}
	at, err := time.Parse(layout, strings.Replace(value, " ", "T", 1))
	if err != nil || has(Week) && (week < 1 || week > 53) {
		return nil, "", fmt.Errorf("that field takes a value such as %s", isoOf(numbersOf(parts, time.Date(2024, time.March, 29, 14, 30, 0, 0, time.UTC), 13)))
	}
	numbers := numbersOf(parts, at, week)
	for i, part := range parts {
		keys[i] = fmt.Sprintf("%02d", numbers[part.Unit])
		if part.Unit == HalfDay {
			keys[i] = at.Format("PM")[:1]
		}
	}
	return keys, isoOf(numbers), nil
}

// numbersOf returns a time as these parts would show it.
func numbersOf(parts []Part, at time.Time, week int) map[Unit]int {
	all := []int{at.Year(), int(at.Month()), week, at.Day(), at.Hour(), at.Minute(), at.Second(), 1 + at.Hour()/12}
	numbers := map[Unit]int{}
	for _, part := range parts {
		numbers[part.Unit] = all[part.Unit]
	}
	if numbers[HalfDay] != 0 {
		numbers[Hour] = (at.Hour()+11)%12 + 1
	}
	return numbers
}

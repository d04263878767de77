package action

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// bind makes a field from its place in an Action and a reader of its JSON.
func bind[T any](s schema, at func(*m.Action) *T, read func(jsonscan.Value) (T, error), meant func(T) bool) field {
	return field{
		schema: s,
		read: func(a *m.Action, v jsonscan.Value) (err error) {
			*at(a), err = read(v)
			return err
		},
		get:   func(a *m.Action) any { return *at(a) },
		clear: func(a *m.Action) { *at(a) = *new(T) },
		meant: func(a *m.Action) bool { return meant(*at(a)) },
	}
}

func nonZero[T comparable](v T) bool { return v != *new(T) }

func optional[T any](read func(jsonscan.Value) (T, error)) func(jsonscan.Value) (*T, error) {
	return func(v jsonscan.Value) (*T, error) {
		got, err := read(v)
		return &got, err
	}
}

func text(at func(*m.Action) *string) field {
	return bind(schema{Type: "string"}, at, readText, nonZero)
}

func value() field {
	return bind(schema{Type: "string"}, func(a *m.Action) **string { return &a.Value }, optional(readText), nonZero)
}

// launchName is another spelling of app, which is what the driver calls it.
func launchName() field {
	return field{schema: schema{Type: "string"}, meant: func(*m.Action) bool { return false },
		read: func(a *m.Action, v jsonscan.Value) error {
			name, err := readText(v)
			if a.Kind != m.LaunchApp || a.App != "" && a.App != name {
				return errors.New("is for launch_app, in place of app")
			}
			a.App = name
			return err
		}}
}

func choice[T ~string](at func(*m.Action) *T, values ...T) field {
	read := func(v jsonscan.Value) (T, error) {
		s, err := readText(v)
		return T(s), err
	}
	return bind(schema{Type: "string", Enum: names(values)}, at, read, func(v T) bool { return v != "" && fold(v) != values[0] })
}

func flag(at func(*m.Action) *bool) field {
	return bind(schema{Type: "boolean"}, at, readFlag, nonZero)
}

func id[T int | int64](at func(*m.Action) *T) field {
	return bind(schema{Type: "integer"}, at, readInt[T], func(v T) bool { return v > 0 })
}

func index(at func(*m.Action) **int) field {
	return bind(schema{Type: "integer"}, at, optional(readInt[int]), nonZero)
}

func scrollAmount() field {
	return bind(schema{Type: "integer"}, func(a *m.Action) *int { return &a.Amount }, readInt[int],
		func(n int) bool { return n != 0 && n != defaultAmount })
}

func page() field {
	return bind(schema{Type: "integer"}, func(a *m.Action) *int { return &a.Page }, readInt[int], func(n int) bool { return n > 1 })
}

// walkBound reads an unreadable value as -1, which Check replaces with the default.
func walkBound() field {
	read := func(v jsonscan.Value) (*int, error) {
		if n, err := readInt[int](v); err == nil {
			return &n, nil
		}
		return new(-1), nil
	}
	return bind(schema{Type: "integer"}, func(a *m.Action) **int { return &a.MaxElements }, read,
		func(n *int) bool { return n != nil && *n != DefaultMaxElements })
}

func seconds() field {
	return bind(schema{Type: "number"}, func(a *m.Action) **float64 { return &a.Seconds }, optional(readNumber),
		func(s *float64) bool { return s != nil && *s != defaultWait })
}

func list(at func(*m.Action) *[]string) field {
	return bind(schema{Type: "array", Items: &schema{Type: "string"}}, at, readList, func(l []string) bool { return len(l) > 0 })
}

func chord() field {
	read := func(v jsonscan.Value) (string, error) {
		keys, err := readList(v)
		return strings.Join(keys, "+"), err
	}
	return bind(schema{Type: "string"}, func(a *m.Action) *string { return &a.Keys }, read, nonZero)
}

func point(at func(*m.Action) **m.Point) field {
	read := func(v jsonscan.Value) (*m.Point, error) {
		n, err := readPixels(v, "x", "y")
		return &m.Point{X: n[0], Y: n[1]}, err
	}
	return bind(pixelsSchema(2), at, read, nonZero)
}

func region() field {
	read := func(v jsonscan.Value) (*m.Rect, error) {
		n, err := readPixels(v, "x", "y", "width", "height")
		return &m.Rect{X: n[0], Y: n[1], Width: n[2], Height: n[3]}, err
	}
	return bind(pixelsSchema(4), func(a *m.Action) **m.Rect { return &a.Region }, read, nonZero)
}

func pixelsSchema(n int) schema {
	return schema{Type: "array", Items: &schema{Type: "integer"}, MinItems: n, MaxItems: n}
}

func readText(v jsonscan.Value) (string, error) {
	switch v.Kind() {
	case jsonscan.String:
		return v.Text(), nil
	case jsonscan.Number, jsonscan.Bool:
		return string(v), nil
	default:
		return "", errors.New("must be a string")
	}
}

func readFlag(v jsonscan.Value) (bool, error) {
	s, _ := readText(v)
	switch fold(s) {
	case "true", "1", "yes":
		return true, nil
	case "false", "0", "no":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

func readNumber(v jsonscan.Value) (float64, error) {
	s, _ := readText(v)
	return parseNumber(s)
}

func parseNumber(s string) (float64, error) {
	const exactUpTo = 1 << 53
	n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if err != nil || math.IsNaN(n) || math.Abs(n) > exactUpTo {
		return 0, errors.New("must be a number")
	}
	return n, nil
}

func readInt[T int | int64](v jsonscan.Value) (T, error) {
	n, err := readNumber(v)
	if err != nil || n != math.Trunc(n) {
		return 0, errors.New("must be a whole number")
	}
	return T(n), nil
}

// readList also takes one bare string.
func readList(v jsonscan.Value) ([]string, error) {
	v = unwrap(v, jsonscan.Array)
	if v.Kind() != jsonscan.Array {
		s, err := readText(v)
		return []string{s}, err
	}
	var items []string
	for item := range v.Elements() {
		s, err := readText(item)
		if err != nil {
			return nil, errors.New("must be a list of strings")
		}
		items = append(items, s)
	}
	return items, nil
}

// readPixels takes [1, 2], "1, 2" or {"x": 1, "y": 2}, and rounds fractions.
func readPixels(v jsonscan.Value, parts ...string) ([]int, error) {
	var numbers []string
	v = unwrap(v, jsonscan.Object)
	switch v.Kind() {
	case jsonscan.Object:
		for _, part := range parts {
			s, _ := readText(v.Get(part))
			numbers = append(numbers, s)
		}
	case jsonscan.String:
		numbers = strings.FieldsFunc(v.Text(), func(r rune) bool { return strings.ContainsRune("[]() ,", r) })
	default:
		numbers, _ = readList(v)
	}
	pixels := make([]int, len(parts))
	misshapen := errors.New("must be [" + strings.Join(parts, ", ") + "], in numbers")
	if len(numbers) != len(parts) {
		return pixels, misshapen
	}
	for i, s := range numbers {
		n, err := parseNumber(s)
		if err != nil {
			return pixels, misshapen
		}
		pixels[i] = int(math.Round(n))
	}
	return pixels, nil
}

// unwrap opens a string that holds JSON of the wanted kind.
func unwrap(v jsonscan.Value, want jsonscan.Kind) jsonscan.Value {
	if v.Kind() == jsonscan.String {
		if inner, err := jsonscan.Parse(v.Bytes()); err == nil && inner.Kind() == want {
			return inner
		}
	}
	return v
}

func fold[T ~string](s T) T { return T(strings.ToLower(strings.TrimSpace(string(s)))) }

package secret

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
)

// A Mask puts placeholders in the place of values that have been entered. It never changes.
type Mask struct {
	values []entered
	fields []Field
}

// IsZero reports whether nothing has been entered.
func (k Mask) IsZero() bool { return len(k.values)+len(k.fields) == 0 }

// Has reports whether a secret went into a field for which test is true.
func (k Mask) Has(test func(Field) bool) bool { return slices.ContainsFunc(k.fields, test) }

type match struct {
	start, end  int
	placeholder string
}

// find returns the values in a text, in order. They may overlap.
func (k Mask) find(text string) (found []match) {
	for _, e := range k.values {
		for _, at := range e.pattern.FindAllStringIndex(text, -1) {
			found = append(found, match{at[0], at[1], e.placeholder})
		}
	}
	if found == nil {
		return nil
	}
	masked := placeholder.FindAllStringIndex(text, -1) // A value may be a part of its own name.
	found = slices.DeleteFunc(found, func(f match) bool {
		return slices.ContainsFunc(masked, func(at []int) bool {
			isOurs := func(e entered) bool { return e.placeholder == text[at[0]:at[1]] }
			return at[0] <= f.start && f.end <= at[1] && slices.ContainsFunc(k.values, isOurs)
		})
	})
	slices.SortFunc(found, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return found
}

// Text masks a text.
func (k Mask) Text(text string) string {
	if k.IsZero() {
		return text
	}
	return k.Parts([]string{text})[0]
}

// Parts masks texts that are read one after the other, so that a value is found across them too.
func (k Mask) Parts(parts []string) []string {
	found, masked, offset := k.find(strings.Join(parts, "\n")), slices.Clone(parts), 0
	for i, part := range parts {
		var b strings.Builder
		done := 0
		for _, f := range found {
			if start, end := max(f.start-offset, done), min(f.end-offset, len(part)); start < end {
				b.WriteString(part[done:start] + f.placeholder)
				done = end
			}
		}
		if done > 0 {
			masked[i] = b.String() + part[done:]
		}
		offset += len(part) + 1
	}
	return masked
}

// ownWords are the fields that hold the engine's own words, on which programs rely.
var ownWords = []string{"CallID", "Role", "Route", "NextStep", "Verdict", "MIMEType"}

// All masks every text that can be reached from a pointer, so that a field which
// is added to a result later cannot be forgotten. It writes only where it finds a value.
func (k Mask) All(pointer any) {
	if !k.IsZero() {
		k.walk(reflect.ValueOf(pointer))
	}
}

func (k Mask) walk(v reflect.Value) {
	switch held := v.Interface().(type) {
	case string:
		if masked := k.Text(held); masked != held {
			v.SetString(masked)
		}
	case json.RawMessage:
		if masked := k.Text(string(held)); !json.Valid([]byte(masked)) { // The value was a number of the JSON.
			v.SetZero()
		} else if masked != string(held) {
			v.SetBytes([]byte(masked))
		}
	case error:
		if masked := k.Text(held.Error()); masked != held.Error() && v.Kind() == reflect.Interface {
			v.Set(reflect.ValueOf(errors.New(masked)))
		}
	case []byte: // a picture
	default:
		k.walkInside(v)
	}
}

func (k Mask) walkInside(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && !v.IsNil():
		k.walk(v.Elem())
	case kind == reflect.Slice:
		for i := range v.Len() {
			k.walk(v.Index(i))
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && !slices.Contains(ownWords, field.Name) {
				k.walk(v.Field(i))
			}
		}
	}
}

package secret

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	m "github.com/deskhand-engine/deskhand/messages"
)

// maxUsed bounds the values, and the fields, that one desktop remembers.
const maxUsed = 256

// Used remembers what has been entered on one desktop. It is safe for concurrent
// use, and its zero value has seen nothing.
type Used struct {
	mu   sync.Mutex
	mask Mask
}

// A Field is where a secret was entered.
type Field struct {
	PID    int
	Window int64
	Key    uint64 // the element's
}

type entered struct {
	value, placeholder string
	pattern            *regexp.Regexp
	expires            bool
}

// Mask returns all that has been entered so far. u may be nil.
func (u *Used) Mask() Mask {
	if u == nil {
		return Mask{}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.mask
}

// Add precedes the entering of a value.
func (u *Used) Add(s *m.Secret, value string, into Field) error {
	err := u.addValue(s, value)
	if err == nil {
		u.AddField(into)
	}
	return err
}

// ShortestTyped is the least that is masked of what a person types, in characters.
// Anything shorter is a correction, and would be found all over ordinary text.
const ShortestTyped = 4

// Unknown stands in a typed text for a key whose character is not known.
const Unknown = utf8.RuneError

// AddTyped notes what a person has typed into a password field.
func (u *Used) AddTyped(text string) error {
	if known := utf8.RuneCountInString(strings.TrimSpace(text)) - strings.Count(text, string(Unknown)); known < ShortestTyped {
		return nil
	}
	return u.addValue(&m.Secret{Name: "typed-by-a-person"}, string([]rune(text)[:min(utf8.RuneCountInString(text), MaxValue)]))
}

// addValue forgets the oldest one-time code when it is full, and fails sooner than forget a password.
func (u *Used) addValue(s *m.Secret, value string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	values := slices.Clone(u.mask.values)
	if !slices.ContainsFunc(values, func(e entered) bool { return e.value == value }) {
		values = append(values, entered{value, s.String(), patternOf(value), s.TOTP})
	}
	if len(values) > maxUsed {
		oldest := slices.IndexFunc(values[:maxUsed], func(e entered) bool { return e.expires })
		if oldest < 0 {
			return errors.New("this desktop has had as many different secrets as can be masked")
		}
		values = slices.Delete(values, oldest, oldest+1)
	}
	u.mask.values = values
	return nil
}

// AddField has a field hidden, whatever it holds.
func (u *Used) AddField(field Field) {
	u.mu.Lock()
	defer u.mu.Unlock()
	fields := append(slices.DeleteFunc(slices.Clone(u.mask.fields), func(f Field) bool { return f == field }), field)
	u.mask.fields = fields[max(len(fields)-maxUsed, 0):]
}

// Emptied notes that a field's whole text has been replaced. Its window and its app stay watched.
func (u *Used) Emptied(field Field) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if i := slices.Index(u.mask.fields, field); i >= 0 {
		u.mask.fields = slices.Clone(u.mask.fields)
		u.mask.fields[i].Key = 0
	}
}

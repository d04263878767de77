package settings

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
)

// given is a setting as one source wrote it.
type given struct {
	items []string
	// list says that the items came as a YAML list.
	list bool
	// dir is what a relative path starts from. Empty means the current directory.
	dir    string
	source Source
	// where is the flag, the variable, or the file and line.
	where string
}

// value reads one kind of setting into its field.
type value struct {
	// set returns the value as it is to be shown.
	set     func(given) (string, error)
	choices []string
	// isSwitch marks a flag that needs no argument.
	isSwitch bool
	// takesMapping accepts a YAML mapping, as NAME=VALUE items.
	takesMapping bool
}

// scalar reads one word. Of a repeated flag, the last wins.
func scalar[T any](field *T, parse func(string) (T, error)) value {
	return value{set: func(g given) (string, error) {
		if g.list {
			return "", errors.New("give one value, not a list")
		}
		word := strings.TrimSpace(g.items[len(g.items)-1])
		parsed, err := parse(word)
		if err == nil {
			*field = parsed
		}
		return word, err
	}}
}

func text(field *string) value {
	return scalar(field, func(word string) (string, error) { return word, nil })
}

// database is shown without its password.
func database(field *string) value {
	plain := text(field)
	return value{set: func(g given) (string, error) {
		word, err := plain.set(g)
		if err != nil || word == "" {
			return "", err
		}
		address, err := url.Parse(word)
		if err != nil || address.Scheme != "postgres" && address.Scheme != "postgresql" {
			return "", errors.New("it is not like postgres://user@host:5432/name")
		}
		address.RawQuery = "" // It can hold a password too.
		return address.Redacted(), nil
	}}
}

func boolean(field *bool) value {
	v := scalar(field, func(word string) (bool, error) {
		switch strings.ToLower(word) {
		case "true", "yes", "on", "1":
			return true, nil
		case "false", "no", "off", "0":
			return false, nil
		}
		return false, fmt.Errorf("%q is neither true nor false", word)
	})
	v.isSwitch = true
	return v
}

// maxNumber keeps a count of MiB within an int64, and any count within an int32.
const maxNumber = 1 << 30

func number(field *int, least int) value {
	return scalar(field, func(word string) (int, error) {
		n, err := strconv.Atoi(word)
		if err != nil || n < least || n > maxNumber {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", word, least, maxNumber)
		}
		return n, nil
	})
}

func duration(field *time.Duration) value { return scalar(field, parseDuration) }

func durationOrNever(field *time.Duration) value {
	return scalar(field, func(word string) (time.Duration, error) {
		if strings.EqualFold(word, "never") {
			return -1, nil
		}
		return parseDuration(word)
	})
}

// parseDuration takes a bare number as seconds.
func parseDuration(word string) (time.Duration, error) {
	spelled := strings.ToLower(strings.ReplaceAll(word, " ", ""))
	if _, err := strconv.ParseFloat(spelled, 64); err == nil {
		spelled += "s"
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%q is not a duration above zero, such as 500ms, 30s or 5m", word)
	}
	return d, nil
}

type option[T any] struct {
	name  string
	value T
}

func choice[T any](field *T, options []option[T]) value {
	v := scalar(field, func(word string) (T, error) { return choose(word, options) })
	v.choices = names(options)
	return v
}

func choose[T any](word string, options []option[T]) (chosen T, err error) {
	for _, o := range options {
		if o.name == normalKey(word) {
			return o.value, nil
		}
	}
	return chosen, fmt.Errorf("%q is not one of %s", word, strings.Join(names(options), ", "))
}

func names[T any](options []option[T]) []string {
	all := make([]string, len(options))
	for i, o := range options {
		all[i] = o.name
	}
	return all
}

func driverMode(field *driverio.Mode) value {
	options := []option[driverio.Mode]{{"standard", driverio.ModeStandard}, {"bounded", driverio.ModeBounded}}
	v := scalar(field, func(word string) (driverio.Mode, error) {
		if strings.EqualFold(word, "unrestricted") {
			return "", errors.New("only --yolo runs the driver unrestricted")
		}
		return choose(word, options)
	})
	v.choices = names(options)
	return v
}

// commaList reads a list whose items may also be joined by commas. It appends,
// so that the sources of a setting can add up.
func commaList[T any](field *[]T, choices []string, parse func(string) (T, error)) value {
	return value{choices: choices, set: func(g given) (string, error) {
		var shown []string
		for word := range strings.SplitSeq(strings.Join(g.items, ","), ",") {
			word = strings.TrimSpace(word)
			if word == "" {
				continue
			}
			parsed, err := parse(word)
			if err != nil {
				return "", err
			}
			*field, shown = append(*field, parsed), append(shown, word)
		}
		return strings.Join(shown, ", "), nil
	}}
}

func rules(field *[]string) value {
	choices := []string{"cua:*", approval.PrepareKey, approval.CommitKey, "cua:*:background", "cua:*:foreground", "cua:tool:*", "acp:*"}
	for _, kind := range action.Gated() {
		choices = append(choices, "cua:"+string(kind)+":background", "cua:"+string(kind)+":foreground")
	}
	return commaList(field, choices, func(rule string) (string, error) {
		return rule, (&approval.Policy{Allow: []string{rule}}).Validate()
	})
}

func runKinds(field *[]approval.Run) value {
	options := []option[approval.Run]{{"cron", approval.Cron}, {"server", approval.Server}, {"single_query", approval.SingleQuery}}
	return commaList(field, names(options), func(word string) (approval.Run, error) { return choose(word, options) })
}

// variables shows only the names, since a value may be a secret.
func variables(field *[]string) value {
	return value{takesMapping: true, set: func(g given) (string, error) {
		var shown []string
		for i, entry := range g.items {
			name, _, found := strings.Cut(entry, "=")
			if !found || name == "" {
				return "", fmt.Errorf("entry %d is not NAME=VALUE", i+1)
			}
			shown = append(shown, name+"=...")
		}
		*field = g.items
		return strings.Join(shown, ", "), nil
	}}
}

func path(field *string) value {
	return value{set: func(g given) (string, error) {
		_, err := scalar(field, g.resolve).set(g)
		return *field, err
	}}
}

func paths(field *[]string) value {
	return value{set: func(g given) (string, error) {
		for _, item := range g.items {
			resolved, err := g.resolve(item)
			if err != nil {
				return "", err
			}
			*field = append(*field, resolved)
		}
		return strings.Join(*field, ", "), nil
	}}
}

// resolve makes a path absolute. No shell has expanded a ~ in a file, or in --flag=~/x.
func (g given) resolve(name string) (string, error) {
	if name == "" {
		return "", errors.New("the path is empty")
	}
	if rest, ok := strings.CutPrefix(name, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(g.dir, name)
	}
	return filepath.Abs(name)
}

// command reads shell-style words, or a YAML list that is the words themselves.
func command(field *[]string, choices ...string) value {
	return value{choices: choices, set: func(g given) (shown string, err error) {
		words := g.items
		if !g.list {
			if words, err = splitWords(g.items[len(g.items)-1]); err != nil {
				return "", err
			}
		}
		switch {
		case len(words) == 0 || words[0] == "":
			return "", errors.New("the command is empty")
		case len(words) == 1 && strings.EqualFold(words[0], Sim):
			words[0] = Sim
		case filepath.Base(words[0]) != words[0]:
			words[0], err = g.resolve(words[0])
		}
		*field = words
		return joinWords(words), err
	}}
}

func splitWords(line string) ([]string, error) {
	if runtime.GOOS == "windows" { // where a backslash separates folders
		line = strings.ReplaceAll(line, `\`, `\\`)
	}
	parser := &shellwords.Parser{}
	words, err := parser.Parse(line)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q is not a list of shell words: check its quotes and brackets", line)
	case parser.Position >= 0:
		return nil, fmt.Errorf("%q has a shell operator, but no shell runs it: quote the operator, or use sh -c '...'", line)
	}
	return words, nil
}

func joinWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			quoted[i] = strconv.Quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

// normalKey reads "Call-Timeout" as "call_timeout".
func normalKey(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
}

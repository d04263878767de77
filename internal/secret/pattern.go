package secret

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	// distinctive is the length from which a value is also known with spaces in it, or by its start.
	// A shorter one would be found all over ordinary text.
	distinctive = 6
	longestCut  = 64
)

// patternOf matches a value as it was typed, with any of its characters escaped
// as in a URL, JSON or HTML, in base64, broken by spaces, or cut short by an ellipsis.
func patternOf(value string) *regexp.Regexp {
	var characters []string
	for _, r := range strings.TrimSpace(value) {
		characters = append(characters, spellings(r))
	}
	forms := []string{strings.Join(characters, "")}
	if len(characters) >= distinctive {
		rest := characters[distinctive:min(len(characters), longestCut)]
		cut := strings.Join(characters[:distinctive], "") + strings.Join(append([]string{""}, rest...), "(?:") + strings.Repeat(")?", len(rest)) + "…"
		forms = []string{strings.Join(characters, `\s*`), cut}
	}
	return regexp.MustCompile(strings.Join(append(forms, inBase64(value)...), "|"))
}

func spellings(r rune) string {
	if r == Unknown {
		return `(?:(?:%[[:xdigit:]]{2})+|\\+u[[:xdigit:]]{4}|\S)`
	}
	var url, json string
	for _, b := range []byte(string(r)) {
		url += fmt.Sprintf("%%(?:25)?%02x", b) // An address inside another is encoded twice.
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		json += fmt.Sprintf(`\\+u%04x`, unit)
	}
	plain := regexp.QuoteMeta(string(r))
	switch {
	case unicode.IsSpace(r):
		plain = `[\s+]+|%2b|` + plain
	case strings.ContainsRune(`"'/\`, r):
		plain = `\\*` + plain
	}
	if entity := map[rune]string{'&': "amp", '<': "lt", '>': "gt", '"': "quot", '\'': "apos"}[r]; entity != "" {
		plain = "&" + entity + ";|" + plain
	}
	return fmt.Sprintf("(?i:%s|%s|&#0*%d;|&#x0*%x;|%s)", url, json, r, r, plain)
}

// inBase64 gives a form for each of the three places at which a value can start
// within a longer text, such as "user:password", in both alphabets.
func inBase64(value string) (forms []string) {
	alphabets := strings.NewReplacer("+", `(?:[+-]|%2[bB])`, "/", `(?:\\?/|_|%2[fF])`)
	for before := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), value...))
		// The characters at either end depend on the value's neighbours too.
		const shared = `[\w+/-]?`
		first, end := (8*before+5)/6, 8*(before+len(value))/6
		if end-first >= 4 {
			forms = append(forms, shared+alphabets.Replace(encoded[first:end])+shared)
		}
	}
	return forms
}

package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A rule finds one kind of secret within a line.
type rule struct {
	// hints are lower-case words, one of which every match contains. They
	// keep the slow patterns away from nearly all lines.
	hints []string
	// pattern's last group that took part in the match is the secret.
	pattern *regexp.Regexp
	// accept, if set, has the last word on a match and its groups.
	accept func(groups []string, st style) bool
}

var vendorPrefixes = []string{
	"sk-", "sk_", "rk_live_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-",
	"xoxb-", "xoxa-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "AIza", "ya29.", "SG.", "hf_", "r8_", "npm_",
	"pypi-", "dop_v1_", "gsk_", "xai-", "pplx-", "tvly-",
}

// keyRules know a secret by its own shape.
var keyRules = []rule{
	vendorRule(),
	{hints: []string{"akia", "asia"}, pattern: regexp.MustCompile(`\b((?:AKIA|ASIA)[0-9A-Z]{16})\b`)},
	{hints: []string{"eyj"}, pattern: regexp.MustCompile(`(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`)},
	{hints: []string{":aa"}, pattern: regexp.MustCompile(`\d{8,10}:(AA[\w-]{30,})`)}, // a Telegram bot
}

var rules = slices.Concat(keyRules, []rule{
	{
		hints:   []string{"://"},
		pattern: regexp.MustCompile(`://(?:[^\s:/@"'` + "`" + `]*:([^\s/"'` + "`" + `]+)|([\w.~-]{16,}))@[\w\[]`),
		accept: func(g []string, st style) bool {
			// A mask on a manual's example would bar every edit to it.
			example := st != logs && (strings.EqualFold(g[1], "password") || strings.EqualFold(g[1], "pass"))
			return g[1] != "" && !example && !isReference(g[1]) || isOpaque(g[2])
		},
	},
	{
		hints:   []string{"authorization"},
		pattern: regexp.MustCompile(`(?i)authorization\\?["']?\s*[:=]\s*\[?\\?["']?(?:basic|bearer|token|bot)\s+([\w.~+/=-]+)`),
		accept:  func(g []string, st style) bool { return st == logs || len(g[1]) >= 16 && !isWords(g[1]) },
	},
	{
		hints:   []string{"bearer"},
		pattern: regexp.MustCompile(`(?i)\bbearer\s+([\w.~+/=-]+)`),
		accept:  func(g []string, _ style) bool { return isOpaque(g[1]) },
	},
	{
		hints:   secretHints,
		pattern: regexp.MustCompile(`(` + secretName + `)\\?["']?\]?[ \t]*(?::=|=>|[:=])[ \t]*` + assignedValue),
		accept:  acceptAssignment,
	},
	{
		hints:   secretHints,
		pattern: regexp.MustCompile(`--(` + secretName + `) +` + assignedValue),
		accept:  func(g []string, st style) bool { return st == logs && acceptAssignment(g, config) },
	},
})

var secretHints = []string{"secret", "pass", "pw", "credential", "auth", "token", "key"}

const (
	secretName = `[\w.-]*(?i:secrets?|pass(?:word|wd|phrase)?|pw|credentials?|auth(?:orization)?|token|key)`
	// In order: quoted within JSON text, in double quotes, in single quotes, bare.
	assignedValue = `(?:\\"([^"\\]+)\\"|"((?:[^"\\]|\\.)+)"|'([^']+)'|["']?([^\s"'` + "`" + `,;&=\\{(\[][^\s"'` + "`" + `,;&\\]*))`
)

func vendorRule() rule {
	var hints, quoted []string
	for _, prefix := range vendorPrefixes {
		hints = append(hints, strings.ToLower(prefix))
		quoted = append(quoted, regexp.QuoteMeta(prefix))
	}
	return rule{
		hints:   hints,
		pattern: regexp.MustCompile(`(?:\b|\\[nrt])((?:` + strings.Join(quoted, "|") + `)[\w-]{10,}(?:\.[\w-]{20,})*)`),
		// Spares npm_config_registry and sk-folding-cube.
		accept: func(g []string, st style) bool {
			_, body, _ := strings.Cut(strings.NewReplacer("_", "-", ".", "-").Replace(g[1]), "-")
			return body == "" || !isWords(body) || st == logs && longestRun(body) >= 16
		},
	}
}

func find(s string, st style) []span {
	var spans []span
	var key privateKey
	offset := 0
	for whole := range strings.Lines(s) {
		line := strings.TrimRight(whole, "\r\n")
		first := len(spans)
		spans = key.find(spans, line)
		lower := strings.ToLower(line)
		for i := range rules {
			spans = rules[i].find(spans, line, lower, st)
		}
		for i := first; i < len(spans); i++ {
			spans[i].start += offset
			spans[i].end += offset
		}
		offset += len(whole)
	}
	return spans
}

func (r *rule) find(spans []span, line, lower string, st style) []span {
	if !containsAny(lower, r.hints) {
		return spans
	}
	for _, match := range r.pattern.FindAllStringSubmatchIndex(line, -1) {
		var secret span
		groups := make([]string, len(match)/2)
		for i := range groups {
			if start, end := match[2*i], match[2*i+1]; start >= 0 {
				groups[i], secret = line[start:end], span{start, end}
			}
		}
		if r.accept == nil || r.accept(groups, st) {
			spans = append(spans, secret)
		}
	}
	return spans
}

// privateKey follows a PEM block across lines. It hides the runs of base64
// alone, which leaves the quotes and escapes of a key embedded in source.
type privateKey struct{ open bool }

var (
	pemBegin = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`)
	pemRun   = regexp.MustCompile(`\\[nr]|[A-Za-z0-9+/=]+`)
	pemLine  = regexp.MustCompile(`^\W*(?:[A-Za-z0-9+/=]+(?:\\[nr])*\W*|[\w-]+: \S+)?$|[A-Za-z0-9+/]{40}`)
)

func (k *privateKey) find(spans []span, line string) []span {
	for at := 0; ; {
		if !k.open {
			begin := pemBegin.FindStringIndex(line[at:])
			if begin == nil {
				return spans
			}
			at += begin[1]
			k.open = true
		}
		body, _, ended := strings.Cut(line[at:], "-----END")
		if !pemLine.MatchString(body) {
			at += len(body)
			k.open = false // code that merely names the header
			continue
		}
		for _, run := range pemRun.FindAllStringIndex(body, -1) {
			if text := body[run[0]:run[1]]; len(text) >= 16 || len(text) >= 4 && strings.HasSuffix(text, "=") {
				spans = append(spans, span{at + run[0], at + run[1]})
			}
		}
		if !ended {
			return spans
		}
		at += len(body)
		k.open = false
	}
}

var (
	// The name ends in a whole word that can only mean a secret.
	certainName = regexp.MustCompile(`(?i:secrets?|password|passwd|passphrase|credentials?|(?:api|access|private|secret)[_.-]?key|(?:^|[_.-])(?:pass|pw))$|[a-z](?:Pass|Pw)$`)
	// The name ends in a whole word that often means something harmless.
	likelyName = regexp.MustCompile(`(?i:token|authorization|(?:^|[_.-])(?:auth|key))$|[a-z](?:Auth|Key)$`)
	reference  = regexp.MustCompile(`^(?:\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z0-9_]*$|%[a-z(]|%\w+%|\{|<|\*+$|[~.]*/[\w.-]+/|process\.env|os\.(?:[Gg]etenv|environ)|\[redacted)`)
)

func acceptAssignment(g []string, st style) bool {
	name, quoted, bare := g[1], g[2]+g[3]+g[4], g[5]
	value := quoted + bare
	switch {
	case isReference(value), st == source && bare != "":
		return false
	case !certainName.MatchString(name):
		return likelyName.MatchString(name) && isOpaque(value)
	case st == logs:
		return true
	case st == config:
		return len(value) >= 6 && !strings.EqualFold(value, name)
	}
	// In source, "Password" is as likely a label or a field name.
	return len(value) >= 6 && !strings.ContainsAny(value, " \t") && strings.ContainsFunc(value, unicode.IsDigit)
}

// isReference reports whether value says where a secret is kept.
func isReference(value string) bool { return reference.MatchString(value) }

// isOpaque reports whether value looks generated rather than written.
func isOpaque(value string) bool {
	return len(value) >= 16 && !strings.ContainsAny(value, " \t") && !isWords(value)
}

// isWords reports whether s reads as a name: it seldom changes between lower
// case, upper case and digits.
func isWords(s string) bool {
	changes := 0
	var last rune
	for _, r := range s {
		switch {
		case unicode.IsDigit(r) && unicode.IsLetter(last), unicode.IsLetter(r) && unicode.IsDigit(last),
			unicode.IsUpper(r) && unicode.IsLower(last):
			changes++
		}
		last = r
	}
	hasDigit := strings.ContainsFunc(s, unicode.IsDigit)
	if hasDigit && longestRun(s) >= 20 {
		return false
	}
	return changes < 3 || !hasDigit && changes*5 < len(s)
}

// longestRun is the length of the longest part of s without a separator.
func longestRun(s string) int {
	longest := 0
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune("-_./", r) }) {
		longest = max(longest, len(part))
	}
	return longest
}

func containsAny(s string, words []string) bool {
	for _, word := range words {
		if strings.Contains(s, word) {
			return true
		}
	}
	return false
}

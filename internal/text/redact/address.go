package redact

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// This file finds the secrets that an address carries. A title shows one without its scheme.

const valueEnd = `\s"'<>“”\\`

var (
	userInfo  = regexp.MustCompile(`://([^/:@` + valueEnd + `]*)(?::([^/\s"]*))?@`)
	parameter = regexp.MustCompile(`(?:[?&#;]|\\u0026)([\w.%\[\]-]+)=([^&#;` + valueEnd + `]+)`)
	// bareValue is a whole query or fragment, such as the key of a shared file.
	bareValue = regexp.MustCompile(`[^\s?#][?#]!?([\w.~+%,!-]{16,}=*)(?:$|[#` + valueEnd + `])`)
	// secretPath is a link that lets its bearer in.
	secretPath = regexp.MustCompile(`(?i)/(?:[\w-]*(?:token|reset|invit|verif|confirm|activat|magic|hook|secret|unsubscribe)[\w-]*|services|login|signin|auth)(?:/[\w.~=%-]+){1,4}`)

	secretParameter = regexp.MustCompile(`(?i)(?:token|secret|pass(?:word|wd|code|phrase)|pwd|credentials?|signature|jwt|bearer|authorization|assertion|samlresponse|` +
		`(?:api|access|private|auth|session|license)[_.-]?key|sess(?:ion)?[_-]?id|(?:^|[_.\[-])(?:pass|pw|sig|otp|pin|auth|hmac))]?$`)
	// These also name harmless things, whose values tend to be short.
	likelyParameter = regexp.MustCompile(`(?i)^(?:code|key|sid|session|ticket|tk|tok|hash|nonce)$|(?:auth|oob|login|verification|reset|invite|access)[_-]?code$`)
	plainParameter  = regexp.MustCompile(`(?i)^(?:q|query|search|text|title|name|path|file|ref|branch|commit|sha|date|from|to|since|until|utm_\w+|\w*[_-]id|u?u?id)$|(?-i:[a-z]Id)$`)
)

// Addresses returns text with "[redacted]" for each password and token in its addresses.
func Addresses(text string) string {
	return ReplaceInAddresses(text, func(_, _ string) string { return textMask })
}

// ReplaceInAddresses puts what with returns in place of each of them. with gets a
// name for the secret, and its value without escapes.
func ReplaceInAddresses(text string, with func(name, value string) string) string {
	secrets := findInAddresses(text, 0)
	slices.SortStableFunc(secrets, func(a, b namedSpan) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })
	var out strings.Builder
	done := 0
	for _, secret := range secrets {
		if value := text[secret.start:secret.end]; secret.start >= done && !isMask(value) {
			out.WriteString(text[done:secret.start] + with(secret.name, unescaped(value)))
			done = secret.end
		}
	}
	return out.String() + text[done:]
}

type namedSpan struct {
	span
	name string
}

func isMask(value string) bool { return value == textMask || strings.HasPrefix(value, "{{set:") }

func findInAddresses(text string, depth int) (found []namedSpan) {
	const maxDepth = 3 // of addresses within addresses
	if !strings.ContainsAny(text, "/?#&") {
		return nil
	}
	add := func(name string, start, end int) { found = append(found, namedSpan{span{start, end}, name}) }
	for _, at := range userInfo.FindAllStringSubmatchIndex(text, -1) {
		user, hasPassword := text[at[2]:at[3]], at[5] > at[4]
		if isOpaque(user) || !hasPassword && user != "" && strings.HasSuffix(strings.TrimSuffix(text[:at[0]], "s"), "http") {
			add("token", at[2], at[3])
		}
		if hasPassword {
			add("password", at[4], at[5])
		}
	}
	for at := 0; ; {
		match := parameter.FindStringSubmatchIndex(text[at:])
		if match == nil {
			break
		}
		name, start, end := unescaped(text[at+match[2]:at+match[3]]), at+match[4], at+match[5]
		if i := strings.IndexByte(text[start:end], '?'); i > 0 && text[at+match[0]] == ';' {
			end = start + i // It belongs to the path.
		}
		value := unescaped(text[start:end])
		nested := value != text[start:end] && depth < maxDepth && len(findInAddresses(value, depth+1)) > 0
		if at = end; nested || isSecretParameter(name, value) {
			add(name, start, end)
		} else if i := strings.IndexByte(text[start:end], '?'); i >= 0 {
			at = start + i // It is an address with a query of its own.
		}
	}
	for _, at := range bareValue.FindAllStringSubmatchIndex(text, -1) {
		if isGenerated(text[at[2]:at[3]]) {
			add("token", at[2], at[3])
		}
	}
	for _, at := range secretPath.FindAllStringIndex(text, -1) {
		start := at[0]
		for segment := range strings.SplitSeq(text[at[0]:at[1]], "/") {
			if isGenerated(segment) {
				add("token", start, start+len(segment))
			}
			start += len(segment) + 1
		}
	}
	for _, r := range keyRules {
		for _, secret := range r.find(nil, text, strings.ToLower(text), config) {
			add("token", secret.start, secret.end)
		}
	}
	return found
}

func isSecretParameter(name, value string) bool {
	const shortestCode = 6
	return secretParameter.MatchString(name) || likelyParameter.MatchString(name) && len(value) >= shortestCode ||
		!plainParameter.MatchString(name) && isGenerated(value)
}

// isGenerated is isOpaque, but for a heading's anchor and for an address.
func isGenerated(value string) bool {
	return isOpaque(value) && !strings.Contains(value, "://") && !strings.HasPrefix(value, "/") &&
		(strings.ContainsAny(value, "0123456789") || strings.Count(value, "-") < 2)
}

func unescaped(value string) string {
	if plain, err := url.PathUnescape(value); err == nil {
		return plain
	}
	return value
}

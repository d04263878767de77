package shape

import (
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// matchLimit bounds the matching of all the patterns for one text, since some can take for ever.
const matchLimit = time.Second

// pattern prefers Go's engine, which never backtracks. JSON Schema's dialect is JavaScript's,
// which can also look around and refer back, and counts more characters as spaces.
func (s *schema) pattern(source string) (jsonschema.Regexp, error) {
	linear, linearErr := regexp.Compile(source)
	if linearErr == nil && !strings.Contains(strings.ToLower(source), `\s`) {
		return linear, nil
	}
	full, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil { // Without that flag JavaScript takes needless escapes, which are common.
		full, err = regexp2.Compile(source, regexp2.ECMAScript)
	}
	switch {
	case err == nil:
		return &scriptPattern{full, linear, s}, nil
	case linearErr == nil:
		return linear, nil
	}
	return nil, err
}

// scriptPattern matches within what is left of its schema's time.
type scriptPattern struct {
	full   *regexp2.Regexp
	linear *regexp.Regexp // nil if Go cannot read it
	schema *schema
}

// oddSpace matches what only JavaScript takes for a space.
var oddSpace = regexp.MustCompile(`[\v\x{feff}\x{2028}\x{2029}]|[^\P{Zs} ]`)

func (p *scriptPattern) String() string { return p.full.String() }

func (p *scriptPattern) MatchString(text string) bool {
	if p.linear != nil && !oddSpace.MatchString(text) {
		return p.linear.MatchString(text)
	}
	if p.full.MatchTimeout = time.Until(p.schema.deadline); p.full.MatchTimeout > 0 {
		if matched, err := p.full.MatchString(text); err == nil {
			return matched
		}
	}
	p.schema.undecided = p.String()
	return false
}

package shape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxSchemaBytes = 256 << 10
	// maxProblemRunes bounds what is said about a value or a schema.
	maxProblemRunes = 2000
	// schemaURL is the base of a schema's references. Nothing is fetched.
	schemaURL = "deskhand:///schema"
)

type schema struct {
	compiled *jsonschema.Schema
	// These are of the check that is running.
	deadline  time.Time
	undecided string // a pattern whose match was given up
}

func compile(source json.RawMessage) (*schema, error) {
	if len(source) > maxSchemaBytes {
		return nil, fmt.Errorf("it is larger than %d KiB", maxSchemaBytes>>10)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	s := &schema{}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	compiler.UseRegexpEngine(s.pattern)
	compiler.AssertFormat()
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	s.compiled, err = compiler.Compile(schemaURL)
	if err != nil {
		return nil, fmt.Errorf("%.*s", maxProblemRunes, err.Error())
	}
	return s, nil
}

// noLoader replaces the library's own, which would read this machine's files.
type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to itself")
}

// check returns an error that reads on from the name of the text.
func (s *schema) check(text string) error {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return fmt.Errorf("is not JSON: %w", err)
	}
	s.deadline, s.undecided = time.Now().Add(matchLimit), ""
	err = s.compiled.Validate(value)
	if s.undecided != "" { // Under "not", a match that failed would count for the answer.
		return fmt.Errorf("could not be checked against the pattern %.100q within %v", s.undecided, matchLimit)
	}
	if err != nil {
		_, problems, _ := strings.Cut(err.Error(), "\n") // The first line only names schemaURL.
		return fmt.Errorf("does not fit the schema:\n%.*s", maxProblemRunes, problems)
	}
	return nil
}

// findJSON returns the JSON in an answer, or else the whole answer. Agents put
// it in a code block, or after a message about their work.
func findJSON(answer string) string {
	answer = strings.TrimSpace(answer)
	candidates := []string{answer}
	if parts := strings.Split("\n"+answer, "\n```"); len(parts) == 3 {
		_, block, _ := strings.Cut(parts[1], "\n")
		candidates = append(candidates, block)
	}
	if last := max(strings.LastIndex(answer, "\n\n{"), strings.LastIndex(answer, "\n\n[")); last >= 0 {
		candidates = append(candidates, answer[last:])
	}
	for _, candidate := range candidates {
		if json.Valid([]byte(candidate)) {
			return strings.TrimSpace(candidate)
		}
	}
	return answer
}

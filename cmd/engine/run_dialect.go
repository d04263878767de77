package main

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/native"
)

func dialectNames() (names []string) {
	for _, dialect := range native.Dialects() {
		names = append(names, string(dialect))
	}
	return names
}

// answer is what one line of input leads to.
type answer struct {
	lines []any
	code  int // the exit code that it calls for
}

// isOwnLine tells an action or a raw call from a vendor's call. OpenAI's preview
// has an "action" too, but that is an object.
func isOwnLine(line []byte) bool {
	return !utf8.Valid(line) || !gjson.ValidBytes(line) || gjson.GetBytes(line, "action").Type == gjson.String || isRawCall(line)
}

// performCalls answers a line that holds a vendor's call, or a turn of them.
func performCalls(ctx context.Context, tool *native.Tool, dialect string, number int, line []byte) (a answer) {
	reply, err := tool.Do(ctx, line)
	if err == nil && len(reply.Items) == 0 {
		err = fmt.Errorf("it is neither a computer call in the dialect %s, nor an action", dialect)
	}
	if err != nil {
		return answer{[]any{invalidLine(number, err)}, exitFailed}
	}
	for _, item := range reply.Items {
		a.lines = append(a.lines, item)
	}
	a.code = exitCodeOf(reply.Results[len(reply.Results)-1])
	return a
}

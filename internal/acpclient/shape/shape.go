// Package shape holds an answer to what its request demands. A model's API does
// that as it samples. An agent can only be asked, so its answer is cut and
// checked afterwards.
package shape

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/acpclient/prompt"
	"github.com/deskhand-engine/deskhand/messages"
)

const maxStops, maxStopBytes = 64, 1 << 10

// Shape is what one request demands of its answer.
type Shape struct {
	stops     []string
	oneCall   bool
	format    *schema            // nil if any text will do
	arguments map[string]*schema // of the strict functions
	unchecked []messages.ChatWarning
}

// Of returns the demands of req, or says which of them is malformed.
func Of(req *messages.ChatRequest) (*Shape, error) {
	s := &Shape{oneCall: prompt.OneCallOnly(req), arguments: map[string]*schema{}}
	s.stops = slices.DeleteFunc(slices.Clone(req.Stop), func(stop string) bool { return stop == "" })
	if len(s.stops) > maxStops || slices.ContainsFunc(s.stops, func(stop string) bool { return len(stop) > maxStopBytes }) {
		return nil, fmt.Errorf("stop may have %d sequences of %d bytes at most", maxStops, maxStopBytes)
	}
	if err := s.readFormat(req.ResponseFormat); err != nil {
		return nil, err
	}
	s.readFunctions(req.Tools)
	return s, nil
}

func (s *Shape) readFormat(format messages.ResponseFormat) (err error) {
	source := format.JSONSchema.Schema
	switch format.Type {
	case "", messages.FormatText:
		if source != nil {
			return errors.New(`response_format has a schema, so its type must be "json_schema"`)
		}
		return nil
	case messages.FormatJSONObject:
		source = json.RawMessage(`{"type":"object"}`)
	case messages.FormatJSONSchema:
		if source == nil {
			return errors.New(`a response_format of type "json_schema" needs json_schema.schema`)
		}
	default:
		return fmt.Errorf(`response_format has type %.32q: use "text", "json_object" or "json_schema"`, format.Type)
	}
	s.format, err = compile(source)
	if err != nil {
		return fmt.Errorf("the schema of response_format cannot be used: %w", err)
	}
	return nil
}

// readFunctions only warns of a schema that it cannot use, since clients mark
// functions as strict unasked, and the caller may not depend on it.
func (s *Shape) readFunctions(tools []messages.ChatTool) {
	for _, tool := range tools {
		function := tool.Function
		if !function.Strict || function.Parameters == nil {
			continue
		}
		compiled, err := compile(function.Parameters)
		if err != nil {
			s.noteUnchecked("the arguments of %.64q are not checked: %v", function.Name, err)
			continue
		}
		s.arguments[function.Name] = compiled
	}
}

func (s *Shape) noteUnchecked(format string, args ...any) {
	const maxWarnings = 8
	if len(s.unchecked) < maxWarnings {
		s.unchecked = append(s.unchecked, messages.ChatWarning{Code: messages.WarnIgnoredParameter, Message: fmt.Sprintf(format, args...)})
	}
}

// Unchecked returns a warning for each demand that Fit cannot check.
func (s *Shape) Unchecked() []messages.ChatWarning { return s.unchecked }

// IsJSON reports whether the answer's text must be JSON.
func (s *Shape) IsJSON() bool { return s.format != nil }

// Fit cuts the answer of res down to what was asked for. Its error, which is
// written for the agent to read, says what no cut could put right.
func (s *Shape) Fit(res *messages.ChatResponse) error {
	choice := &res.Choices[0]
	message := &choice.Message
	if text, stopped := s.Cut(message.Content); stopped {
		// Calls end an answer, so they came after the stop.
		message.Content, message.ToolCalls, choice.FinishReason = text, nil, messages.FinishStop
	}
	if n := len(message.ToolCalls); s.oneCall && n > 1 {
		message.ToolCalls = message.ToolCalls[:1]
		res.Report.Warnings = append(res.Report.Warnings, messages.ChatWarning{
			Code: messages.WarnExtraToolCalls, Message: fmt.Sprintf("the agent made %d calls, and only the first was kept", n),
		})
	}
	if len(message.ToolCalls) > 0 {
		if s.IsJSON() {
			message.Content = "" // Clients would parse it as the answer.
		}
		return s.checkCalls(message.ToolCalls)
	}
	if !s.IsJSON() {
		return nil
	}
	value := findJSON(message.Content)
	if err := s.format.check(value); err != nil {
		return fmt.Errorf("the reply %w", err)
	}
	message.Content = value
	return nil
}

func (s *Shape) checkCalls(calls []messages.ToolCall) error {
	for _, call := range calls {
		if compiled := s.arguments[call.Function.Name]; compiled != nil {
			if err := compiled.check(call.Function.Arguments); err != nil {
				return fmt.Errorf("the arguments string in the call of %.64q %w", call.Function.Name, err)
			}
		}
	}
	return nil
}

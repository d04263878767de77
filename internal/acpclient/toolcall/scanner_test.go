package toolcall

import (
	"reflect"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/messages"
)

const (
	object = `{"id":"c1","type":"function","function":{"name":"f","arguments":"{\"a\": 1}"}}`
	block  = OpenTag + object + CloseTag
	called = `f{"a":1}`
)

type result struct {
	Text            string
	Calls, Warnings []string
}

func scan(text string, size int, offered ...string) result {
	s := NewScanner(offered)
	var visible strings.Builder
	for ; len(text) > size; text = text[size:] {
		visible.WriteString(s.Write(text[:size]))
	}
	visible.WriteString(s.Write(text))
	rest, calls, warnings := s.End()
	r := result{Text: visible.String() + rest}
	for _, call := range calls {
		r.Calls = append(r.Calls, call.Function.Name+call.Function.Arguments)
	}
	for _, warning := range warnings {
		r.Warnings = append(r.Warnings, warning.Code)
	}
	return r
}

func tagged(function string) string { return OpenTag + `{"function":` + function + `}` + CloseTag }

const unchanged = "(unchanged)"

var (
	malformed = []string{messages.WarnMalformedToolCall}
	cases     = map[string]struct {
		answer string
		want   result
	}{
		"plain text":        {" a < b {c} é\n", result{Text: unchanged}},
		"only a call":       {"\n" + block + "\n", result{Calls: []string{called}}},
		"text around":       {"Before. \n\n" + block + "\n After.", result{Text: "Before.\nAfter.", Calls: []string{called}}},
		"two calls":         {block + "\n" + block, result{Calls: []string{called, called}}},
		"across lines":      {OpenTag + "\r\n" + object + "\r\n" + CloseTag, result{Calls: []string{called}}},
		"after a bracket":   {"<" + block, result{Text: "<", Calls: []string{called}}},
		"tag in a string":   {tagged(`{"name":"f","arguments":{"s":"}\"</tool_call>"}}`), result{Calls: []string{`f{"s":"}\"</tool_call>"}`}}},
		"raw newline":       {tagged("{\"name\":\"f\",\"arguments\":{\"s\":\"a\nb\"}}"), result{Calls: []string{`f{"s":"a\u000ab"}`}}},
		"no arguments":      {tagged(`{"name":"f"}`), result{Calls: []string{"f{}"}}},
		"large number":      {tagged(`{"name":"f","arguments":{"n":12345678901234567890}}`), result{Calls: []string{`f{"n":12345678901234567890}`}}},
		"text arguments":    {tagged(`{"name":"f","arguments":"oops"}`), result{Calls: []string{"foops"}}},
		"trailing comma":    {tagged(`{"name":"f",}`), result{Text: unchanged, Warnings: malformed}},
		"blank name":        {tagged(`{"name":" "}`), result{Text: unchanged, Warnings: malformed}},
		"not JSON":          {OpenTag + "f()" + CloseTag, result{Text: unchanged, Warnings: malformed}},
		"cut short":         {OpenTag + object[:30], result{Text: unchanged, Warnings: malformed}},
		"bad, then good":    {OpenTag + "{" + CloseTag + block, result{Text: OpenTag + "{" + CloseTag, Calls: []string{called}, Warnings: malformed}},
		"foreign":           {tagged(`{"name":"g"}`), result{Text: unchanged, Warnings: []string{messages.WarnForeignToolCall}}},
		"fenced":            {"```xml\n" + block + "\n```\n", result{Text: unchanged}},
		"nested fence":      {"~~~~\n```\n" + block + "\n```\n~~~~", result{Text: unchanged}},
		"after a fence":     {"```\nx\n```\n" + block, result{Text: "```\nx\n```", Calls: []string{called}}},
		"one-line fence":    {"```x```\n" + block, result{Text: "```x```", Calls: []string{called}}},
		"inline code":       {"Write `" + block + "`.", result{Text: unchanged}},
		"stray backtick":    {"a ` b\n" + block, result{Text: "a ` b", Calls: []string{called}}},
		"bare":              {"So: " + object + " ok", result{Text: "So:\nok", Calls: []string{called}}},
		"bare, then tagged": {object + " x " + block, result{Text: object + " x", Calls: []string{called}}},
		"tagged, then bare": {block + object, result{Text: object, Calls: []string{called}}},
		"ordinary JSON":     {`{"id": 1, "s": "<tool_call>"}`, result{Text: unchanged}},
	}
)

func TestScanAtEveryChunkSize(t *testing.T) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if c.want.Text == unchanged {
				c.want.Text = c.answer
			}
			for size := 1; size <= len(c.answer); size++ {
				if got := scan(c.answer, size, "f"); !reflect.DeepEqual(got, c.want) {
					t.Fatalf("chunks of %d:\n got %q\nwant %q", size, got, c.want)
				}
			}
		})
	}
}

func TestOnlyMarkupIsHeldBack(t *testing.T) {
	if got := NewScanner([]string{"f"}).Write("Hello <tool_"); got != "Hello" {
		t.Errorf("with tools: %q", got)
	}
	if got := NewScanner(nil).Write("Hello <tool_"); got != "Hello <tool_" {
		t.Errorf("without tools: %q", got)
	}
}

func TestIDsNeverRepeat(t *testing.T) {
	seen := map[string]bool{}
	for range 2 {
		s := NewScanner([]string{"f"})
		s.Write(block + block + tagged(`{"name":"f"}`))
		_, calls, _ := s.End()
		for _, call := range calls {
			seen[call.ID] = true
		}
	}
	if len(seen) != 6 {
		t.Errorf("six calls have the ids %v", seen)
	}
}

func FuzzScanner(f *testing.F) {
	for _, c := range cases {
		f.Add(c.answer, uint8(3))
	}
	f.Fuzz(func(t *testing.T, answer string, size uint8) {
		whole := scan(answer, len(answer)+1, "f")
		if cut := scan(answer, int(size)+1, "f"); !reflect.DeepEqual(cut, whole) {
			t.Fatalf("whole: %q\n  cut: %q", whole, cut)
		}
		if len(whole.Calls) == 0 && whole.Text != answer {
			t.Fatalf("text was lost: %q", whole.Text)
		}
		if none := scan(answer, int(size)+1); none.Text != answer || len(none.Calls) > 0 {
			t.Fatalf("with no tools: %q", none)
		}
	})
}

package shape_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/acpclient/shape"
	"github.com/deskhand-engine/deskhand/messages"
)

func withSchema(schema string) *messages.ChatRequest {
	format := messages.ResponseFormat{Type: messages.FormatJSONSchema, JSONSchema: messages.ResponseSchema{Schema: json.RawMessage(schema)}}
	return &messages.ChatRequest{ResponseFormat: format}
}

func fit(t *testing.T, req *messages.ChatRequest, answer string) (string, error) {
	t.Helper()
	wanted, err := shape.Of(req)
	if err != nil {
		t.Fatal(err)
	}
	res := &messages.ChatResponse{Choices: []messages.ChatChoice{{Message: messages.ChatMessage{Content: answer}}}}
	err = wanted.Fit(res)
	return res.Message().Content, err
}

func TestJSONIsFoundWhereAgentsPutIt(t *testing.T) {
	req := withSchema(`{"type":"object","required":["n"],"properties":{"n":{"type":"integer"},"on":{"format":"date"}}}`)
	for _, answer := range []string{
		` {"n":1}` + "\n", "```json\n{\"n\":1}\n```", "Here:\r\n```\r\n{\"n\":1}\r\n```\r\nDone.", "I will look at the file.\n\n{\"n\":1}",
	} {
		if got, err := fit(t, req, answer); got != `{"n":1}` || err != nil {
			t.Errorf("%q gave %q, %v", answer, got, err)
		}
	}
	for answer, want := range map[string]string{
		``:                     "not JSON",
		`{"n":1} or {"n":2}`:   "not JSON",
		"[\n{\"n\":1}":         "not JSON",
		`{}`:                   "missing property 'n'",
		`{"n":"1"}`:            "/n",
		`{"n":1,"on":"today"}`: "/on",
		"```\n{\"n\":1}\n```\nor\n```\n{\"n\":2}\n```": "not JSON",
	} {
		if _, err := fit(t, req, answer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", answer, err, want)
		}
	}
}

func TestSchemaReadsNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(path, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := shape.Of(withSchema(`{"$ref":"file://` + filepath.ToSlash(path) + `"}`))
	if err == nil || !strings.Contains(err.Error(), "only to itself") {
		t.Errorf("got %v", err)
	}
}

func TestOddSchemas(t *testing.T) {
	if _, err := fit(t, withSchema(`{"$ref":"#"}`), `1`); err == nil {
		t.Error("an endless schema was satisfied")
	}
	if _, err := shape.Of(withSchema(`{"pattern":"(?<=a"}`)); err == nil {
		t.Error("a pattern that no engine can read was accepted")
	}
}

func TestPatternsMeanWhatTheyDoInJavaScript(t *testing.T) {
	for _, c := range []struct{ pattern, fits, doesNot string }{
		{`^(?!\.)(?!.*\.\.)[\w.]+@\w+\.\w+$`, "a.b@c.de", "a..b@c.de"},
		{`^(?=.*\d)(?=.*[A-Z]).{4,}$`, "abC1", "abc1"},
		{`^(?<x>\w)\k<x>(\d)\2$`, "aa11", "ab11"},
		{`(?<!-)\b\d$`, "+1", "-1"},
		{`^(?!x)\p{Lu}.$`, "É😀", "é😀"},
		{`^(?!x)[\w\-\_]+$`, "a-_", "a\n"},
		{`^\u00e9a{1001}$`, "é" + strings.Repeat("a", 1001), "éa"},
		{`^\S+$`, "ab", "a\u00a0b"},
		{`^(?i)[[:alpha:]]\z`, "A", "1"}, // A schema may have been written for another engine.
	} {
		schema, _ := json.Marshal(map[string]string{"type": "string", "pattern": c.pattern})
		for text, fits := range map[string]bool{c.fits: true, c.doesNot: false} {
			answer, _ := json.Marshal(text)
			if _, err := fit(t, withSchema(string(schema)), string(answer)); (err == nil) != fits {
				t.Errorf("%s on %.20q gave %v", c.pattern, text, err)
			}
		}
	}
}

func TestMatchThatIsGivenUpNeverFits(t *testing.T) {
	answer := "[" + strings.Repeat(`"`+strings.Repeat("a", 64)+`",`, 1000) + `"b"]`
	if _, err := fit(t, withSchema(`{"items":{"not":{"pattern":"^(a|aa|a)*\\1(?=[bc])"}}}`), answer); err == nil || !strings.Contains(err.Error(), "could not be checked") {
		t.Errorf("got %v", err)
	}
}

func TestStopDoesNotDependOnChunks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(longest int) (text string) {
		for range 1 + random.IntN(longest) {
			text += []string{"a", "b", "é"}[random.IntN(3)]
		}
		return text
	}
	for range 5000 {
		req := &messages.ChatRequest{Stop: []string{word(5), "", word(5)}}
		wanted, _ := shape.Of(req)
		stream, whole, shown := wanted.NewStream(), "", ""
		for range 4 {
			chunk := word(4)
			whole += chunk
			shown += stream.Write(chunk)
		}
		final, _ := fit(t, req, whole)
		if shown+stream.Rest(final) != final || strings.Contains(final, req.Stop[0]) || strings.Contains(final, req.Stop[2]) {
			t.Fatalf("%q with stops %q: streamed %q, and answered %q", whole, req.Stop, shown, final)
		}
	}
}

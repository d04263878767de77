package main

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

type toolResult struct {
	Content    []content       `json:"content"`
	IsError    bool            `json:"isError"`
	Structured json.RawMessage `json:"structuredContent"`
}

type content struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Data     string `json:"data,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
}

func (r toolResult) text() string {
	var parts []string
	for _, part := range r.Content {
		if part.Type == "text" {
			parts = append(parts, part.Text)
		}
	}
	return strings.Join(parts, "\n")
}

func (r toolResult) image() (content, bool) {
	for _, part := range r.Content {
		if part.Type == "image" {
			return part, true
		}
	}
	return content{}, false
}

func runCall(opts options, std streams) error {
	if len(opts.operands) == 0 {
		return fmt.Errorf("%w: call needs the name of a tool", errUsage)
	}
	arguments := json.RawMessage("{}")
	if len(opts.operands) > 1 {
		arguments = json.RawMessage(opts.operands[1])
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &members); err != nil || members == nil {
		return fmt.Errorf(`%w: a tool's arguments are one JSON object, such as '{"pid":42}'`, errUsage)
	}
	c, err := newClient(opts)
	if err != nil {
		return err
	}
	raw, err := c.callOnce(opts.operands[0], members)
	if err != nil {
		return err
	}
	var result toolResult
	if err := json.Unmarshal(raw, &result); err != nil {
		return fmt.Errorf("unreadable result: %w", err)
	}
	if err := printResult(std.out, result, opts.screenshotFile); err != nil || !result.IsError {
		return err
	}
	// The executable's exit code tells of a tool's failure only from 0.34 on.
	if version, err := c.version(); err != nil || isOld(version) {
		return err
	}
	return errors.New(result.text())
}

// callOnce gives a call that has no label a session that ends with it, as the executable does.
func (c client) callOnce(tool string, arguments map[string]json.RawMessage) ([]byte, error) {
	if arguments["session"] == nil {
		label := `"cli-` + rand.Text() + `"`
		arguments["session"] = json.RawMessage(label)
		defer c.callTool("end_session", json.RawMessage(`{"session":`+label+`}`)) //nolint:errcheck // Idleness ends it otherwise.
	}
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	return c.callTool(tool, encoded)
}

// printResult prints the structured result, or the text if there is none. An
// image goes to screenshotFile if one is named, else into the structure.
func printResult(out io.Writer, result toolResult, screenshotFile string) error {
	image, hasImage := result.image()
	if hasImage && screenshotFile != "" {
		pixels, err := base64.StdEncoding.DecodeString(image.Data)
		if err == nil {
			err = os.WriteFile(screenshotFile, pixels, 0o600)
		}
		if err != nil {
			return fmt.Errorf("save the screenshot: %w", err)
		}
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(result.Structured, &fields) != nil || fields == nil || string(fields["code"]) == strconv.Quote(codeOfAnyFailure) {
		_, err := fmt.Fprintln(out, result.text())
		return err
	}
	if hasImage && screenshotFile == "" {
		fields["screenshot_png_b64"], _ = json.Marshal(image.Data) // a string cannot fail
		fields["screenshot_mime_type"], _ = json.Marshal(image.MIMEType)
	}
	return printJSON(out, fields)
}

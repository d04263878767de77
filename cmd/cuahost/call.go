package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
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
	if err := json.Unmarshal(arguments, new(map[string]json.RawMessage)); err != nil {
		return fmt.Errorf(`%w: a tool's arguments are one JSON object, such as '{"pid":42}'`, errUsage)
	}
	c, err := newClient(opts)
	if err != nil {
		return err
	}
	raw, err := c.callTool(opts.operands[0], arguments)
	if err != nil {
		return err
	}
	var result toolResult
	if err := json.Unmarshal(raw, &result); err != nil {
		return fmt.Errorf("unreadable result: %w", err)
	}
	if result.IsError {
		return errors.New(result.text())
	}
	return printResult(std.out, result, opts.screenshotFile)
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
	if json.Unmarshal(result.Structured, &fields) != nil || fields == nil {
		_, err := fmt.Fprintln(out, result.text())
		return err
	}
	if hasImage && screenshotFile == "" {
		fields["screenshot_png_b64"], _ = json.Marshal(image.Data) // a string cannot fail
		fields["screenshot_mime_type"], _ = json.Marshal(image.MIMEType)
	}
	return printJSON(out, fields)
}

package prompt

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
)

// Image is an image as ACP carries it.
type Image struct {
	MIMEType string
	Base64   string
}

// Validate reports the first part of req that no prompt could carry.
func Validate(req *messages.ChatRequest) error {
	if !slices.ContainsFunc(req.Messages, func(m messages.ChatMessage) bool { return !isEmpty(m) || len(m.Parts) > 0 }) {
		return errors.New("messages has nothing to answer: give at least one message with content")
	}
	for i, message := range req.Messages {
		for j, part := range message.Parts {
			if err := validatePart(part); err != nil {
				return fmt.Errorf("messages[%d].content[%d]: %w", i, j, err)
			}
		}
	}
	for i, tool := range req.Tools {
		if tool.Type != "" && tool.Type != "function" {
			return fmt.Errorf(`tools[%d] has type %.32q: only "function" is supported`, i, tool.Type)
		}
		if schema := tool.Function.Parameters; schema != nil && !json.Valid(schema) {
			return fmt.Errorf("tools[%d].function.parameters is not valid JSON", i)
		}
	}
	return validateChoice(req)
}

func validateChoice(req *messages.ChatRequest) error {
	choice := req.ToolChoice
	switch {
	case !slices.Contains([]string{"", "auto", "none", "required"}, choice.Mode):
		return fmt.Errorf(`tool_choice is %.32q: use "auto", "none", "required" or a function`, choice.Mode)
	case choice.Allowed != nil && !slices.Contains([]string{"", "auto", "required"}, choice.Allowed.Mode):
		return fmt.Errorf(`the mode of allowed_tools is %.32q: use "auto" or "required"`, choice.Allowed.Mode)
	case MustCall(req) && len(Allowed(req)) == 0:
		return errors.New("tool_choice demands a function that tools does not offer")
	case choice.Allowed == nil:
		return nil
	}
	allowed := nameSet(Allowed(req))
	for _, name := range choice.Allowed.Functions {
		if !allowed[name] {
			return fmt.Errorf("allowed_tools names %.64q, which tools does not offer", name)
		}
	}
	return nil
}

func validatePart(part messages.ChatPart) error {
	switch part.Type {
	case "text", "refusal":
		return nil
	case "file":
		_, err := parseFile(part.File)
		return err
	case "image_url":
		image, err := parseImage(part.ImageURL.URL)
		if err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, base64.NewDecoder(base64.StdEncoding, strings.NewReader(image.Base64))); err != nil {
			return fmt.Errorf("the image is not valid base64: %w", err)
		}
		return nil
	default:
		return fmt.Errorf(`a part of type %.32q is not supported: use "text", "image_url" or "file"`, part.Type)
	}
}

var errNotDataURL = errors.New("an image must be a data URL such as data:image/png;base64,...: other URLs are not fetched")

func parseImage(url string) (Image, error) {
	header, data, _ := strings.Cut(url, ",")
	header = strings.ToLower(header)
	if !strings.HasPrefix(header, "data:image/") || !strings.HasSuffix(header, ";base64") || data == "" {
		return Image{}, errNotDataURL
	}
	mimeType, _, _ := strings.Cut(strings.TrimPrefix(header, "data:"), ";")
	return Image{MIMEType: mimeType, Base64: data}, nil
}

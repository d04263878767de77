package driverio

import (
	"strings"

	"github.com/deskhand-engine/deskhand/internal/jsonrpc"
	"github.com/deskhand-engine/deskhand/internal/jsonscan"
)

// Reply is a tool's result, undecoded. Its slices share the one buffer that the
// frame was read into, so keeping any of them keeps the image too.
type Reply struct {
	// IsError says that the tool failed, or that its answer made no sense.
	IsError bool
	// Structured is the structured content as valid JSON, or nil.
	Structured []byte
	// ImageMIME and ImageBase64 are the first image, if there is one.
	ImageMIME   string
	ImageBase64 []byte

	// The text parts, as JSON strings. Nearly every reply has just one.
	text     jsonscan.Value
	moreText []jsonscan.Value
}

// Text returns the text parts, a line break between each two.
func (r Reply) Text() string {
	var text strings.Builder
	text.Write(r.text.Bytes())
	for _, part := range r.moreText {
		text.WriteByte('\n')
		text.Write(part.Bytes())
	}
	return text.String()
}

func textReply(text string, isError bool) Reply {
	return Reply{IsError: isError, text: jsonrpc.AppendString(nil, text)}
}

// parseReply picks a tool result apart. Parts of unknown types are skipped.
func parseReply(result jsonscan.Value) Reply {
	var content, structured, isError, resultType jsonscan.Value
	for key, value := range result.Members() {
		switch string(key) {
		case "content":
			content = value
		case "structuredContent":
			structured = value
		case "isError":
			isError = value
		case "resultType":
			resultType = value
		}
	}
	// Neither may pass for success: nobody knows what the tool did.
	if string(resultType.Bytes()) == "input_required" {
		return textReply("the driver asked for more input instead of giving a result", true)
	}
	if structured.Kind() == jsonscan.Null {
		structured = nil
	}
	if content.Kind() != jsonscan.Array && structured == nil {
		return textReply("the driver's answer is not a tool result", true)
	}
	reply := Reply{IsError: isError.True(), Structured: structured}
	for part := range content.Elements() {
		reply.addPart(part)
	}
	return reply
}

func (r *Reply) addPart(part jsonscan.Value) {
	var kind, text, data, mime jsonscan.Value
	for key, value := range part.Members() {
		switch string(key) {
		case "type":
			kind = value
		case "text":
			text = value
		case "data":
			data = value
		case "mimeType":
			mime = value
		}
	}
	switch string(kind.Bytes()) {
	case "text":
		if text.Kind() != jsonscan.String {
			return
		}
		if r.text == nil {
			r.text = text
		} else {
			r.moreText = append(r.moreText, text)
		}
	case "image":
		if len(r.ImageBase64) == 0 {
			r.ImageBase64, r.ImageMIME = data.Bytes(), mime.Text()
		}
	}
}

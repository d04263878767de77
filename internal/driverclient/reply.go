package driverclient

import (
	"bytes"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

// Reply is a tool's result, undecoded. Its slices share the one buffer that the
// frame was read into, so keeping one of them keeps all of it.
type Reply struct {
	// IsError says that the tool failed, or that its answer made no sense.
	IsError bool
	// Structured is the structured content as valid JSON, or nil.
	Structured []byte
	// ImageMIME and ImageBase64 are the first image, if there is one. Unless
	// it is seven eighths of the frame it is a copy, so it keeps little else.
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
	var reply Reply
	var structured, isError, resultType jsonscan.Value
	var hasContent bool
	c := result.Cursor()
	for key := range c.Members() {
		switch string(key) {
		case "content":
			reply, hasContent = Reply{}, c.Kind() == jsonscan.Array
			for range c.Elements() {
				reply.addPart(&c)
			}
		case "structuredContent":
			structured = c.Take()
		case "isError":
			isError = c.Take()
		case "resultType":
			resultType = c.Take()
		}
	}
	// Neither may pass for success: nobody knows what the tool did.
	if string(resultType.Bytes()) == "input_required" {
		return textReply("the driver asked for more input instead of giving a result", true)
	}
	if structured.Kind() == jsonscan.Null {
		structured = nil
	}
	if !hasContent && structured == nil {
		return textReply("the driver's answer is not a tool result", true)
	}
	reply.IsError, reply.Structured = isError.True(), structured
	if image := reply.ImageBase64; len(image) < len(result)-len(result)/8 {
		reply.ImageBase64 = bytes.Clone(image)
	}
	return reply
}

func (r *Reply) addPart(part *jsonscan.Cursor) {
	var kind, data, mime []byte
	var text jsonscan.Value
	for key := range part.Members() {
		switch string(key) {
		case "type":
			kind = part.Bytes()
		case "text":
			text = part.Take()
		case "data":
			data = part.Bytes()
		case "mimeType":
			mime = part.Bytes()
		}
	}
	switch string(kind) {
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
			r.ImageBase64, r.ImageMIME = data, string(mime)
		}
	}
}

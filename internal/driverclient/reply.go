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
	for key, v := range result.Members() {
		switch string(key) {
		case "content":
			reply, hasContent = Reply{}, v.Kind() == jsonscan.Array
			for part := range v.Elements() {
				reply.addPart(part)
			}
		case "structuredContent":
			structured = v
		case "isError":
			isError = v
		case "resultType":
			resultType = v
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

func (r *Reply) addPart(part jsonscan.Value) {
	var kind, data, mime []byte
	var text jsonscan.Value
	for key, v := range part.Members() {
		switch string(key) {
		case "type":
			kind = v.Bytes()
		case "text":
			text = v
		case "data":
			data = v.Bytes()
		case "mimeType":
			mime = v.Bytes()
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

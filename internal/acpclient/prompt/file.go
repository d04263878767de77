package prompt

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deskhand-engine/deskhand/messages"
)

// File is an attachment as ACP carries it, with either Text or Base64.
type File struct {
	Name, URI, MIMEType string
	Text                *string
	Base64              string
}

func (f File) isImage() bool { return strings.HasPrefix(f.MIMEType, "image/") }

var errNoFileData = errors.New("a file needs its content in file_data, as base64 or a data URL: ids and other URLs are not fetched")

// parseFile goes by the content, since clients label every file as they please. It
// takes only what models read, because agents drop any other file without a word.
func parseFile(given messages.ChatFile) (File, error) {
	if given.Data == "" {
		return File{}, errNoFileData
	}
	encoded := given.Data[strings.LastIndex(given.Data, ",")+1:]
	content, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return File{}, fmt.Errorf("the file is not valid base64: %w", err)
	}
	file := File{Name: cmp.Or(given.Name, "file")}
	file.URI = "attachment:///" + url.PathEscape(file.Name)
	file.MIMEType, _, _ = strings.Cut(http.DetectContentType(content), ";")
	switch file.MIMEType {
	case "application/pdf", "image/png", "image/jpeg", "image/gif", "image/webp":
		file.Base64 = encoded
		return file, nil
	}
	text := decodeText(content)
	if strings.ContainsRune(text, 0) {
		return File{}, fmt.Errorf("the file %.100q is neither text, a PDF nor an image: convert it, or put it in the agent's workspace", file.Name)
	}
	file.MIMEType, file.Text = "text/plain", &text
	return file, nil
}

// decodeText reads UTF-8, UTF-16 with its mark, and otherwise Windows' Latin-1.
func decodeText(content []byte) string {
	unmarked := unicode.UTF8
	if !utf8.Valid(content) {
		unmarked = charmap.Windows1252
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), content) // They replace what they cannot read.
	return string(text)
}

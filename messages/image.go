package messages

import (
	"encoding/json"
	"fmt"

	"github.com/segmentio/asm/base64"
)

// Image is a screenshot. It stays in the driver's base64 until Bytes is
// called, since most callers pass it straight on to a model. It is shared
// with approval requests: treat it as read-only.
type Image struct {
	MIMEType      string
	Base64        []byte
	Width, Height int
}

// Bytes decodes the image to a PNG or JPEG file.
func (img *Image) Bytes() ([]byte, error) {
	file := make([]byte, base64.StdEncoding.DecodedLen(len(img.Base64)))
	n, err := base64.StdEncoding.Decode(file, img.Base64)
	if err != nil {
		return nil, fmt.Errorf("decode the screenshot: %w", err)
	}
	return file[:n], nil
}

// DataURL returns the image as the URL that chat APIs take.
func (img *Image) DataURL() string {
	return "data:" + img.MIMEType + ";base64," + string(img.Base64)
}

type imageJSON struct {
	MIMEType string `json:"mime_type"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Data     string `json:"data"`
}

// MarshalJSON writes {mime_type, width, height, data}, with data in base64.
func (img *Image) MarshalJSON() ([]byte, error) {
	return json.Marshal(imageJSON{img.MIMEType, img.Width, img.Height, string(img.Base64)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (img *Image) UnmarshalJSON(data []byte) error {
	var wire imageJSON
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	*img = Image{MIMEType: wire.MIMEType, Base64: []byte(wire.Data), Width: wire.Width, Height: wire.Height}
	return nil
}

package canned

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"strings"
)

// Elements is how many elements a capture has.
const Elements = 200

// Clicked is the element that is clicked. It has no name, which the engine would
// read again before a click, so a click is one round trip.
const Clicked = 7

// Noise does not compress, so these sides make the frame 1.5 MB.
const width, height = 1280, 840

// object is written with its keys sorted, as the driver's are.
type object = map[string]any

// Capture returns the answer to get_window_state in the shape of driver 0.34:
// a PNG, the elements, and their outline once as text and once in the structure.
func Capture() ([]byte, error) {
	noise := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	return capture(noise, Elements)
}

// SmallCapture is Capture of a blank window with a few elements, for when only clicks are timed.
func SmallCapture() ([]byte, error) {
	return capture(image.NewGray(image.Rect(0, 0, width, height)), 10)
}

func capture(picture image.Image, count int) ([]byte, error) {
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return nil, err
	}
	var elements []object
	var outline strings.Builder
	for i := range count {
		label, description := fmt.Sprint("Command ", i), fmt.Sprintf("Run command %d on the current document", i)
		if i == Clicked {
			label, description = "", ""
		}
		x, y := i%10*120, i/10*40
		elements = append(elements, object{
			"actions": []string{"click"}, "depth": 5, "description": description, "element_index": i,
			"element_token": fmt.Sprint("s00000001:", i), "enabled": true, "label": label, "role": "push button",
			"frame":            object{"x": x + 320, "y": y + 167, "w": 110, "h": 34},
			"screenshot_frame": object{"x": x, "y": y, "w": 110, "h": 34},
		})
		fmt.Fprintf(&outline, "          - [%d] push button %q (description %q) [actions=[click]]\n", i, label, description)
	}
	body, err := json.Marshal(object{
		"content": []object{
			{"type": "text", "text": outline.String()},
			{"type": "image", "mimeType": "image/png", "data": file.Bytes()},
		},
		"structuredContent": object{
			"app_name": "Editor", "window_title": "Untitled 1", "pid": PID, "window_id": WindowID,
			"window_bounds": object{"x": 320, "y": 167, "width": width, "height": height},
			"elements":      elements, "tree_markdown": outline.String(), "truncated": false,
			"element_count": count, "returned_element_count": count, "total_element_count": count,
			"snapshot_id": "s00000001", "capture_id": "capture_1", "coordinate_frame": "window",
			"screenshot_frame_valid": true, "screenshot_mime_type": "image/png", "screenshot_width": width, "screenshot_height": height,
		},
	})
	return result(string(body)), err
}

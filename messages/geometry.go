package messages

import (
	"encoding/json"
	"fmt"
)

// Point is a pixel of a capture's image, from its top left. Its JSON is [x, y].
type Point struct{ X, Y int }

// Rect is an area of a capture's image. Its JSON is [x, y, width, height].
type Rect struct{ X, Y, Width, Height int }

// MarshalJSON implements json.Marshaler.
func (p Point) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, "[%d,%d]", p.X, p.Y), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Point) UnmarshalJSON(data []byte) error {
	return unmarshalInts(data, "[x, y]", &p.X, &p.Y)
}

// MarshalJSON implements json.Marshaler.
func (r Rect) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, "[%d,%d,%d,%d]", r.X, r.Y, r.Width, r.Height), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Rect) UnmarshalJSON(data []byte) error {
	return unmarshalInts(data, "[x, y, width, height]", &r.X, &r.Y, &r.Width, &r.Height)
}

// Empty reports whether r covers no pixel, as for an element that is off screen.
func (r Rect) Empty() bool { return r.Width <= 0 || r.Height <= 0 }

func unmarshalInts(data []byte, shape string, into ...*int) error {
	var values []int
	if err := json.Unmarshal(data, &values); err != nil {
		return fmt.Errorf("want %s: %w", shape, err)
	}
	if values == nil {
		return nil
	}
	if len(values) != len(into) {
		return fmt.Errorf("want %s, got %d numbers", shape, len(values))
	}
	for i, v := range values {
		*into[i] = v
	}
	return nil
}

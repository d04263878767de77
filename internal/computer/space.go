package computer

import (
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	m "github.com/deskhand-engine/deskhand/messages"
)

// space relates the one coordinate space that callers see, the screenshot as
// they get it, to the driver's screenshot and to the screen. Every scale comes
// from two measured sizes; none is guessed from where elements lie.
type space struct {
	shown  size
	driver size   // zero if there was no screenshot, and so no pixel may be used
	window m.Rect // what is shown, on the screen; empty if unknown
	frame  m.Rect // the window without its popups, which is what the driver shows
}

type size struct{ width, height int }

func newSpace(img *m.Image, window m.Rect) space {
	if img == nil {
		return space{shown: size{window.Width, window.Height}, window: window, frame: window}
	}
	width, height := picture.Fit(img.Width, img.Height)
	return space{shown: size{width, height}, driver: size{img.Width, img.Height}, window: window, frame: window}
}

func (s space) hasPixels() bool { return s.driver.width > 0 }

func (s space) contains(p m.Point) bool {
	return p.X >= 0 && p.Y >= 0 && p.X < s.shown.width && p.Y < s.shown.height
}

// toDriver converts a caller's pixel to the driver's.
func (s space) toDriver(p m.Point) (x, y int64) {
	if s.frame != s.window {
		p = m.Point{X: s.window.X + rescale(p.X, s.window.Width, s.shown.width), Y: s.window.Y + rescale(p.Y, s.window.Height, s.shown.height)}
		return int64(rescale(p.X-s.frame.X, s.driver.width, s.frame.Width)), int64(rescale(p.Y-s.frame.Y, s.driver.height, s.frame.Height))
	}
	return int64(rescale(p.X, s.driver.width, s.shown.width)), int64(rescale(p.Y, s.driver.height, s.shown.height))
}

// fromDriver is the inverse of toDriver.
func (s space) fromDriver(p m.Point) m.Point {
	if s.frame != s.window {
		p = m.Point{X: s.frame.X + rescale(p.X, s.frame.Width, s.driver.width), Y: s.frame.Y + rescale(p.Y, s.frame.Height, s.driver.height)}
		return m.Point{X: rescale(p.X-s.window.X, s.shown.width, s.window.Width), Y: rescale(p.Y-s.window.Y, s.shown.height, s.window.Height)}
	}
	return m.Point{X: rescale(p.X, s.shown.width, s.driver.width), Y: rescale(p.Y, s.shown.height, s.driver.height)}
}

// place returns the part of an element that is in the image, or nothing if that
// is unknown.
func (s space) place(n *node) m.Rect {
	r, from := n.inImage, s.driver
	if r.Empty() || !s.hasPixels() || s.frame != s.window {
		r, from = n.onScreen, size{s.window.Width, s.window.Height}
		r.X, r.Y = r.X-s.window.X, r.Y-s.window.Y
	}
	if r.Empty() || from.width <= 0 || from.height <= 0 {
		return m.Rect{}
	}
	x := func(v int) int { return min(max(rescale(v, s.shown.width, from.width), 0), s.shown.width) }
	y := func(v int) int { return min(max(rescale(v, s.shown.height, from.height), 0), s.shown.height) }
	placed := m.Rect{X: x(r.X), Y: y(r.Y), Width: x(r.X+r.Width) - x(r.X), Height: y(r.Y+r.Height) - y(r.Y)}
	if placed.Empty() {
		return m.Rect{}
	}
	return placed
}

func rescale(v, to, from int) int {
	if to == from {
		return v
	}
	return int((2*int64(v)*int64(to) + int64(from)) / (2 * int64(from)))
}

func centre(r m.Rect) m.Point { return m.Point{X: r.X + r.Width/2, Y: r.Y + r.Height/2} }

package picture

import (
	"image"
	"image/color"
	"slices"
	"strconv"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"github.com/deskhand-engine/deskhand/messages"
)

// Neighbours differ in colour, so that a number is matched to the right box.
var inks = []color.RGBA{{200, 0, 60, 255}, {0, 90, 200, 255}, {0, 120, 50, 255}, {130, 40, 180, 255}}

// drawMarks outlines each element, and puts its number where it hides the least.
func drawMarks(canvas *image.RGBA, elements []messages.Element) {
	type mark struct {
		box, tag image.Rectangle
		number   string
	}
	var marks []mark
	var tags []image.Rectangle
	face := basicfont.Face7x13
	for _, e := range elements { // All are placed first, so that no outline counts as content.
		b, number := e.Bounds, strconv.Itoa(e.Index)
		box := image.Rect(b.X, b.Y, b.X+b.Width, b.Y+b.Height).Intersect(canvas.Bounds())
		if b.Empty() || box.Empty() {
			continue
		}
		tag := placeTag(canvas, box, image.Pt(len(number)*face.Advance+2, face.Ascent), tags, elements)
		marks, tags = append(marks, mark{box, tag, number}), append(tags, tag)
	}
	fill := func(r image.Rectangle, i int) {
		draw.Draw(canvas, r, image.NewUniform(inks[i%len(inks)]), image.Point{}, draw.Src)
	}
	for i, k := range marks {
		from, to := k.box.Min, k.box.Max
		fill(image.Rect(from.X, from.Y, to.X, from.Y+1), i)
		fill(image.Rect(from.X, to.Y-1, to.X, to.Y), i)
		fill(image.Rect(from.X, from.Y, from.X+1, to.Y), i)
		fill(image.Rect(to.X-1, from.Y, to.X, to.Y), i)
	}
	for i, k := range marks {
		fill(k.tag, i)
		(&font.Drawer{Dst: canvas, Src: image.White, Face: face, Dot: fixed.P(k.tag.Min.X+1, k.tag.Max.Y-1)}).DrawString(k.number)
	}
}

// placeTag tries the corners of a box and the spots beside them. A control that
// is hardly larger than its tag never has it inside.
func placeTag(canvas *image.RGBA, box image.Rectangle, size image.Point, taken []image.Rectangle, all []messages.Element) (best image.Rectangle) {
	left, right, top, bottom := box.Min.X, box.Max.X-size.X, box.Min.Y, box.Max.Y-size.Y
	spots := []image.Point{
		{right, top}, {right, bottom}, {left, top},
		{left, top - size.Y}, {left, box.Max.Y}, {left - size.X, top}, {box.Max.X, top}, {right, top - size.Y}, {right, box.Max.Y},
	}
	const inside = 3
	area, least := size.X*size.Y, -1
	for i, spot := range spots {
		tag := image.Rectangle{Min: spot, Max: spot.Add(size)}
		cost := detail(canvas, tag)
		if i >= inside {
			cost += area / 8 // Inside, there is no doubt whose number it is.
		} else if box.Dx()*box.Dy() < 5*area {
			cost += 2 * area
		}
		if i >= inside && isOnNeighbour(tag, box, all) {
			cost += 3 * area // It would be read as the neighbour's.
		}
		if !tag.In(canvas.Rect) {
			cost += 8 * area
		}
		for _, other := range taken {
			if other.Overlaps(tag) {
				cost += 4 * area
			}
		}
		if least < 0 || cost < least {
			best, least = tag, cost
		}
	}
	return best
}

// isOnNeighbour reports whether a tag lies on an element that does not hold box.
func isOnNeighbour(tag, box image.Rectangle, all []messages.Element) bool {
	return slices.ContainsFunc(all, func(e messages.Element) bool {
		other := image.Rect(e.Bounds.X, e.Bounds.Y, e.Bounds.X+e.Bounds.Width, e.Bounds.Y+e.Bounds.Height)
		return tag.Overlaps(other) && !box.In(other)
	})
}

// detail counts the pixels of an area that stand out from the one to their left.
func detail(canvas *image.RGBA, area image.Rectangle) (count int) {
	const contrast = 24
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X + 1; x < area.Max.X; x++ {
			if step := int(canvas.RGBAAt(x, y).G) - int(canvas.RGBAAt(x-1, y).G); max(step, -step) > contrast {
				count += 2
			}
		}
	}
	return count
}

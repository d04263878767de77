package chromium

import (
	"context"
	"encoding/base64"
	"image"
	"image/color"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/page"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// This file judges the texts that lie on or under a picture, of which styles say too little. One
// in view is looked for in a screenshot. For the rest, and for a cover, the picture's own colours tell.

// mostPictures bounds those whose files one reading looks at.
const mostPictures = 16

// A doubt is a text whose whole box a picture lies under or over.
type doubt struct {
	text, picture *node
	isCover       bool
	ink           color.RGBA
	// faint says that the text would not show without the picture, and alone that no other lies there.
	faint, alone bool
	inView       box // empty unless all of it is
}

// key changes with whatever would change the verdict. A text's own node may be replaced at each tick of a clock.
func (d *doubt) key() uint64 {
	return surface.KeyOf([5]any{new(d.text.parent.ref()).Key(), new(d.picture.ref()).Key(), d.ink, d.picture.source(), d.inView.empty()})
}

func (n *node) source() string { return n.attr("src") + n.style(backgroundImage) }

func (n *node) isPicture() bool {
	return n.isSet(backgroundImage) && n.style(backgroundClip) != "text" || slices.Contains([]string{"img", "video", "canvas", "svg"}, n.tag)
}

// doubtOf returns nil for a text that no picture could hide.
func (s *survey) doubtOf(text layered) (d *doubt) {
	for _, picture := range s.pictures[bandOf(text.area.middle().top)] {
		isAround := picture.holds(text.node)
		isCover := picture.paint > text.paint && !isAround
		switch {
		case !picture.spans(text.area) || picture.layer != text.layer && !isAround || isAround && picture.tag == "svg":
		case d == nil:
			d = &doubt{text: text.node, picture: picture.node, isCover: isCover, alone: true}
		case picture.paint >= d.picture.paint:
			d.picture, d.isCover, d.alone = picture.node, isCover, false
		default:
			d.alone = false
		}
	}
	if d == nil {
		return nil
	}
	ink := text.style(textFill)
	colour, alpha, known := parseColour(ink)
	if d.ink = colour; !d.isCover && (!known || alpha == 0 || text.isSet(textShadow)) {
		return nil
	}
	plain := sight{survey: s, opacity: 1, withoutPictures: true}
	d.faint = !plain.standsOut(text.node, ink)
	return d
}

// A palette is the least and the greatest of each channel of a picture. The colours are of the pixels that are not clear.
type palette struct {
	Least [4]int `json:"least"`
	Most  [4]int `json:"most"`
}

func rgb(r, g, b int) color.RGBA {
	return color.RGBA{uint8(r & 0xff), uint8(g & 0xff), uint8(b & 0xff), 0xff}
}

func (p *palette) isOpaque() bool { return p.Least[3] == 0xff }

// isAll reports whether the picture has no colour that is unlike c.
func (p *palette) isAll(c color.RGBA) bool {
	isLike := func(v [4]int) bool { return surface.AreAlike(c, rgb(v[0], v[1], v[2])) }
	return p.Most[3] < surface.Faintest || isLike(p.Least) && isLike(p.Most)
}

var (
	colourStop = regexp.MustCompile(`\b(rgba?|(ok)?l(ab|ch)|color)\([^()]*\)`)
	oneAddress = regexp.MustCompile(`^url\("([^"]*)"\)$`)
)

// paletteOfGradient returns nil if a background has anything but gradients of plain colours.
func paletteOfGradient(background string) *palette {
	p := &palette{Least: [4]int{0xff, 0xff, 0xff, 0xff}}
	for _, stop := range colourStop.FindAllString(background, -1) {
		c, alpha, known := parseColour(stop)
		if !known {
			return nil
		}
		for i, value := range [4]int{int(c.R), int(c.G), int(c.B), int(alpha * 0xff)} {
			if i == 3 || alpha > 0 {
				p.Least[i], p.Most[i] = min(p.Least[i], value), max(p.Most[i], value)
			}
		}
	}
	if !strings.Contains(background, "gradient(") || strings.Contains(background, "url(") {
		return nil
	}
	return p
}

// paletteOfFile has the browser decode a picture that it has loaded. It returns nil if that fails, or the file is above a size.
func paletteOfFile(ctx context.Context, n *node, address string, largest int) *palette {
	_, encoded, isInline := strings.Cut(address, ";base64,")
	if !isInline || !strings.HasPrefix(address, "data:") {
		file, err := call(ctx, n.doc.frame.session, page.GetResourceContent, page.GetResourceContentParams{FrameID: n.doc.frame.id, URL: address})
		if err != nil {
			return nil
		}
		encoded = base64.StdEncoding.EncodeToString(file.Content)
	}
	if base64.StdEncoding.DecodedLen(len(encoded)) > largest {
		return nil
	}
	p, _ := ask[*palette](ctx, new(n.ref()), "palette", encoded)
	return p
}

// An examination settles the doubts of one reading.
type examination struct {
	screenshot func() (image.Image, error)
	palettes   map[string]*palette // by source
}

// paletteOf returns nil if it is not known.
func (x *examination) paletteOf(ctx context.Context, d *doubt) *palette {
	const largestCover, largestPlain = 8 << 20, 64 << 10 // A picture of one colour makes a small file.
	n := d.picture
	if p := paletteOfGradient(n.style(backgroundImage)); p != nil {
		return p
	}
	p, isKnown := x.palettes[n.source()]
	if isKnown || len(x.palettes) == mostPictures || !d.isCover && (!d.inView.empty() || !d.alone) {
		return p
	}
	if address := oneAddress.FindStringSubmatch(n.style(backgroundImage)); address != nil && d.isCover {
		p = paletteOfFile(ctx, n, address[1], largestCover)
	} else if address != nil && !photo.MatchString(address[1]) {
		p = paletteOfFile(ctx, n, address[1], largestPlain)
	} else if address, _ := ask[string](ctx, new(n.ref()), "pictureAddress"); address != "" {
		p = paletteOfFile(ctx, n, address, map[bool]int{true: largestCover, false: largestPlain}[d.isCover])
	}
	x.palettes[n.source()] = p
	return p
}

func (x *examination) isHidden(ctx context.Context, d *doubt) bool {
	fills := func() bool {
		does, _ := ask[bool](ctx, new(d.picture.ref()), "pictureFills")
		return does
	}
	switch p := x.paletteOf(ctx, d); {
	case p == nil:
	case d.isCover && p.isOpaque() && !d.picture.seeThrough && fills():
		return true
	case d.isCover:
	case d.alone && p.isAll(d.ink) && (d.faint || p.isOpaque() && !d.picture.seeThrough && fills()):
		return true
	case d.alone && p.isOpaque() && !p.mayHave(d.ink):
		return false
	}
	if d.inView.empty() {
		return false
	}
	shot, err := x.screenshot()
	if err != nil {
		return false
	}
	area := image.Rect(round(d.inView.left), round(d.inView.top), round(d.inView.right), round(d.inView.bottom))
	middle := surface.Centre(area) // Another colour there is of something that scrolling would part it from.
	return surface.IsBlank(shot, area) && (d.isCover || surface.AreAlike(d.ink, surface.ColourAt(shot, middle.X, middle.Y)))
}

// mayHave reports whether some part of the picture could be like c.
func (p *palette) mayHave(c color.RGBA) bool {
	nearest := func(i int, value uint8) int { return min(max(int(value), p.Least[i]), p.Most[i]) }
	return surface.AreAlike(c, rgb(nearest(0, c.R), nearest(1, c.G), nearest(2, c.B)))
}

// examine returns the doubts whose texts are hidden, and the keys of the others. It skips those that an earlier reading has cleared.
func (t *Tab) examine(ctx context.Context, doubts []*doubt, cleared map[uint64]bool, view Viewport) (hidden map[*node]*doubt, passed map[uint64]bool) {
	ctx, cancel := context.WithTimeout(ctx, t.top.options.Patience)
	defer cancel()
	x := examination{palettes: map[string]*palette{}, screenshot: sync.OnceValues(func() (image.Image, error) {
		if !view.Visible { // It would draw nothing.
			return nil, ErrGone
		}
		return t.Picture(ctx)
	})}
	hidden, passed = map[*node]*doubt{}, map[uint64]bool{}
	for _, d := range doubts {
		if key := d.key(); !cleared[key] && x.isHidden(ctx, d) {
			hidden[d.text] = d
		} else if cleared[key] || view.Loaded && ctx.Err() == nil { // Until then, its picture may not have arrived.
			passed[key] = true
		}
	}
	return hidden, passed
}

package surface

import (
	"net/url"
	"strings"
)

// A Box holds elements: a row, a card, a group or a dialog, or any container in between.
type Box struct {
	Parent *Box
	// Name is its accessible name, if it has one.
	Name string
	// Site is set on a page or a frame, as SiteOf gives it.
	Site string
	// Origin is set there too, as OriginOf gives it.
	Origin string
}

// Outwards yields the box, which may be nil, and then those around it.
func (b *Box) Outwards(yield func(*Box) bool) {
	for b != nil && yield(b) {
		b = b.Parent
	}
}

// Site returns the site of the page or frame that an element is in, or "".
func (e *Element) Site() string {
	for b := range e.Box.Outwards {
		if b.Site != "" {
			return b.Site
		}
	}
	return ""
}

// SiteOf returns the site of an address: its host and port, without "www.". All
// files are one site. It is "" for an address such as about:blank, whose page
// belongs to whoever made it.
func SiteOf(address string) string {
	if FileAt(address) != "" {
		return "file"
	}
	u, err := url.Parse(strings.TrimPrefix(address, "blob:"))
	if err != nil {
		return ""
	}
	site := strings.TrimPrefix(strings.ToLower(u.Host), "www.")
	return strings.TrimSuffix(strings.TrimSuffix(site, ":443"), ":80")
}

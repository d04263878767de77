package surface

import (
	"net/url"
	"strings"

	m "github.com/deskhand-engine/deskhand/messages"
)

// PageAim is what a Route knows of the page that an input goes to.
type PageAim struct {
	// Site is the origin of its frame or, for a navigation, of its address. It is "" if it is not known.
	Site string
	// CanHold says that all that the page sends can be held, as Pages.Hold does.
	CanHold bool
}

// A Request is one that writes, which a page has made and its browser holds. Secrets in it are masked.
type Request struct {
	m.PageRequest
	App string
	// Site is the origin that would get it, and From that of its page. Each is "" if it is not known.
	Site, From string
	// Route is its method and its path, as in "POST /cart".
	Route string
	// Digest stands for its method, its address and its fields, before any was masked or cut.
	Digest uint64
	// IsBeacon says that its page will not learn whether it arrived.
	IsBeacon bool
}

// Equal reports whether other, which may be nil, sends the same.
func (r *Request) Equal(other *Request) bool { return other != nil && r.Digest == other.Digest }

// A Judge rules on the first n of the requests that are held, and on at least one. They are sent unless it refuses.
type Judge func(held []*Request) (n int, refusal error)

// An Outlook is where a press on an element of a page would lead. Each part may be zero.
type Outlook struct {
	// Address is a link's, and Download the name that it gives its file.
	Address, Download string
	// Sends is what its form would send as it stands.
	Sends *Request
	// KeepsLines says that a newline which is typed there is text, and presses no Enter.
	KeepsLines bool
}

// OriginOf returns the scheme, host and port of an address, or "" if it has none. All files have the origin file://.
func OriginOf(address string) string {
	if FileAt(address) != "" {
		return "file://"
	}
	u, err := url.Parse(strings.TrimPrefix(address, "blob:"))
	if err != nil || u.Host == "" {
		return ""
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// Origin returns the origin of the page or frame that an element is in, or "".
func (e *Element) Origin() string {
	for b := range e.Box.Outwards {
		if b.Origin != "" {
			return b.Origin
		}
	}
	return ""
}

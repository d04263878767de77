package surface

import (
	"net/url"
	"strings"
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
	App, Method, URL string
	// Site is the origin that would get it, and From that of its page. Each is "" if it is not known.
	Site, From string
	// Fields are the parts of its body, each as name="value" if it has a name.
	Fields []string
}

func (r *Request) String() string { return r.Method + " " + r.URL }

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

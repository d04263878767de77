package action

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	m "github.com/deskhand-engine/deskhand/messages"
)

var (
	moves = []string{m.Back, m.Forward, m.Reload}
	// A number after the colon is a port.
	hasScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:(\D|$)`)
	webScheme = regexp.MustCompile(`^(?i)(https?://[^/]|file://|about:blank$)`)
)

// Destination returns an address as a browser should be given it, or one of back, forward and reload.
func Destination(given string) (string, error) {
	given = strings.TrimSpace(given)
	switch {
	case slices.Contains(moves, fold(given)):
		return fold(given), nil
	case strings.ContainsFunc(given, func(r rune) bool { return r < ' ' }):
	case strings.HasPrefix(given, "/"):
		return "", errors.New("an address needs its site, as in https://example.com/page, or file:// before a file's path")
	case webScheme.MatchString(given):
		return given, nil
	case !hasScheme.MatchString(given):
		if u, err := url.Parse("//" + given); err == nil && u.Hostname() != "" {
			_, notNumeric := netip.ParseAddr(u.Hostname())
			if notNumeric == nil || !strings.Contains(u.Hostname(), ".") || strings.HasSuffix(u.Hostname(), ".localhost") {
				return "http://" + given, nil
			}
			return "https://" + given, nil
		}
	}
	return "", errors.New("an address starts with http://, https:// or file://, or is back, forward or reload")
}

func checkDestination(p *Plan) (err error) {
	if p.URL, err = Destination(p.URL); err != nil {
		return invalid("navigate needs url: %v", err)
	}
	if p.NewTab && slices.Contains(moves, p.URL) {
		return invalid("new_tab needs an address as its url")
	}
	return nil
}

// impliedURL is that of an action which is called by a move, such as "back" or "go_back", or else "".
func impliedURL(name m.Kind) string {
	move := strings.Replace(strings.TrimPrefix(string(name), "go_"), "refresh", m.Reload, 1)
	if slices.Contains(moves, move) {
		return move
	}
	return ""
}

func describeNavigation(p *Plan) []string {
	where := p.URL
	if u, err := url.Parse(where); err == nil && u.User != nil {
		where = u.Redacted()
	}
	if p.NewTab {
		return []string{fmt.Sprintf("to %q", where), "in a new tab"}
	}
	return []string{fmt.Sprintf("to %q", where)}
}

// checkSource lets read have one thing to read.
func checkSource(p *Plan) error {
	p.Source = strings.TrimPrefix(fold(p.Source), "page")
	if p.Source != "" && p.Source != m.SourceConsole && p.Source != m.SourceNetwork {
		return invalid("source cannot be %.64q; use console or network", p.Source)
	}
	if p.Source != "" && p.File != "" || p.Source+p.File != "" && (p.Element != nil || p.Label != "") {
		return invalid("read takes one of an element, source and file")
	}
	return nil
}

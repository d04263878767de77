package approval

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Place is where an input goes. A rule is narrowed to one as KEY@APP or KEY@SITE.
type Place struct {
	App string
	// Site is an origin, such as https://shop.example, or UnknownSite. It is empty outside a browser.
	Site string
	// Commits name what would be done there, such as: send POST /cart. A grant can cover
	// just one of them, as OneCommitKey. Rules do not look at them.
	Commits []string
}

// UnknownSite is the Site of an input to a browser that does not say which page
// gets it. Every deny rule on a site applies there, and no allow rule on one.
const UnknownSite = "unknown"

var (
	origin      = regexp.MustCompile(`^(file://|(https?|\*)://[^/?#@\s]+)$`)
	host        = regexp.MustCompile(`^(localhost|[\w*-]*[.:][\w*.:-]+)$`)
	defaultPort = regexp.MustCompile(`^(http://.*):80$|^(https://.*):443$`)
)

// splitRule returns a rule's pattern, and the place that it is narrowed to, if any.
func splitRule(rule string) (pattern, where string, narrowed bool) {
	if rule = fold(rule); !strings.HasPrefix(rule, "cua:") { // An agent's name may hold an @.
		return rule, "", false
	}
	pattern, where, narrowed = strings.Cut(rule, "@")
	if where != "file://" {
		where = defaultPort.ReplaceAllString(strings.TrimSuffix(where, "/"), "$1$2")
	}
	return pattern, where, narrowed
}

func checkPlace(rule string) error {
	switch _, where, narrowed := splitRule(rule); {
	case narrowed && where == "":
		return fmt.Errorf("%q names no place: put an app or a site after the @", rule)
	case strings.Contains(where, "/") && !strings.HasPrefix(where, "/") && !origin.MatchString(where):
		return fmt.Errorf("%q names no site: write one as https://shop.example, without a path", rule)
	}
	return nil
}

// is reports whether a rule's place is this one. A name such as shop.example may be an app's or a host's.
func (at Place) is(where string) bool {
	if origin.MatchString(where) {
		return matches(where, fold(at.Site))
	}
	_, siteHost, isSite := strings.Cut(fold(at.Site), "://")
	return at.App != "" && matches(where, fold(at.App)) || isSite && host.MatchString(where) && matches(where, siteHost)
}

func (at Place) mayBe(where string) bool {
	return at.is(where) || at.Site == UnknownSite && (origin.MatchString(where) || host.MatchString(where))
}

// matchesAny reports whether a rule names key, and either no place or one that applies.
func matchesAny(rules []string, key string, applies func(where string) bool) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		pattern, where, narrowed := splitRule(rule)
		return matches(pattern, fold(key)) && (!narrowed || applies(where))
	})
}

func anywhere(string) bool { return true }

// DeniesAt reports whether a Deny rule names key at a place.
func (p *Policy) DeniesAt(key string, at Place) bool { return matchesAny(p.Deny, key, at.mayBe) }

// AllowsAt reports whether key needs no further approval at a place.
func (p *Policy) AllowsAt(key string, at Place) bool {
	return !p.DeniesAt(key, at) && (p.Bypass || matchesAny(p.Allow, key, at.is))
}

// DeniesSomewhere reports whether a Deny rule names key, however it is narrowed.
func (p *Policy) DeniesSomewhere(key string) bool { return matchesAny(p.Deny, key, anywhere) }

// AllowsSomewhere reports whether an Allow rule names key, however it is narrowed.
func (p *Policy) AllowsSomewhere(key string) bool { return matchesAny(p.Allow, key, anywhere) }

package naming

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Of returns a name that finds one element of a list and no other, if there is any.
// An element in a row or among namesakes gets its row's or card's text, which holds when the rows change.
func Of(elements []surface.Element, at int, use Use) (Name, bool) {
	e, in := &elements[at], ContextOf(elements)
	name := Name{Label: ownName(e), Role: m.Role(e.Role).Short(), Use: use}
	if name.Label == "" && m.Role(e.Role).TakesValue() {
		name.Label = textBeside(elements, at)
	}
	if name.Role == "page" {
		name.Label = ""
	}
	for _, name.Within = range []string{in.Of(at), "", in.Around(at)} {
		if name.Within == name.Label {
			name.Within = ""
		}
		if slices.Equal(Find(elements, "", name, func(*surface.Element) bool { return true }).At, []int{at}) {
			return name, true
		}
	}
	return Name{}, false
}

// Landmark returns a text by which to know a screen again, or "": a page's first heading, its
// own part of its title or its first text, or the part of a window's title that stays. It leaves
// out numbers, and what varies says is no constant.
func Landmark(elements []surface.Element, title string, isDialog bool, varies func(string) bool) string {
	const longest = 60
	var candidates []string
	for _, role := range []string{"heading", surface.RoleStatic} {
		for i := range elements {
			if e := &elements[i]; e.InPage && e.Role == role && e.Row == 0 && e.Zone != surface.InToolbar && len(e.Label) <= longest {
				candidates = append(candidates, e.Label)
			}
		}
		if role == "heading" { // Mere text may be data, or a footer that every page has.
			candidates = append(candidates, pageName(elements, title))
		}
	}
	if !slices.ContainsFunc(elements, func(e surface.Element) bool { return e.InPage }) {
		if candidates = titleBreak.Split(title, -1); !isDialog { // A document's name comes before its app's.
			candidates = candidates[len(candidates)-1:]
		}
	}
	for _, text := range candidates {
		if strings.ContainsFunc(text, unicode.IsLetter) && !strings.ContainsFunc(text, unicode.IsDigit) && !varies(text) {
			return strings.TrimSpace(text)
		}
	}
	return ""
}

var titleBreak = regexp.MustCompile(` [-–—] `)

// pageName returns what a browser's title has before the names of the site and the
// browser, or "". It does not stand for a dialog that is over the page.
func pageName(elements []surface.Element, title string) string {
	parts := titleBreak.Split(title, 3)
	if len(parts) < 3 || slices.ContainsFunc(elements, func(e surface.Element) bool { return m.Role(e.Role).Short() == "dialog" }) {
		return ""
	}
	return parts[0]
}

// Shows reports whether a window has a text, in its title or in an element. Of a browser's title, only the page's name counts.
func Shows(elements []surface.Element, title, text string) bool {
	want, isPage := newWords(text), false
	for i := range elements {
		e := &elements[i]
		if isPage = isPage || e.InPage; canBeSeen(e) && standingOf(e, ToRead) == plainText && want.fit(e.Label) <= butForCase {
			return true
		}
	}
	if isPage {
		return want.fit(pageName(elements, title)) <= butForCase
	}
	return want.fit(title) != notAtAll
}

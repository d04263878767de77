package apps

import (
	_ "embed"
	"slices"
	"strings"
)

const firefoxProfile = ".mozilla/deskhand"

//go:embed firefox.prefs
var firefoxSettings string

func hasFirefoxProfile(argv []string, home string) bool {
	return exists(home+"/.mozilla/firefox/profiles.ini") || exists(home+"/.config/mozilla/firefox/profiles.ini") ||
		slices.ContainsFunc(argv[1:], func(arg string) bool {
			name := strings.ToLower(strings.TrimLeft(arg, "-"))
			return name != strings.ToLower(arg) && (name == "p" || strings.HasPrefix(name, "profile"))
		})
}

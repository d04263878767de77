package settings

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/messages"
)

// Private reports whether sessions get private desktops, which any setting that describes one implies.
func (s *Settings) Private() bool {
	return s.PrivateDesktop || s.Desktop != messages.DesktopOptions{}
}

func desktopSize(options *messages.DesktopOptions) value {
	return value{set: func(g given) (string, error) {
		var size messages.DesktopOptions
		shown, err := scalar(&size, parseSize).set(g)
		options.Width, options.Height = size.Width, size.Height
		return shown, err
	}}
}

func parseSize(word string) (size messages.DesktopOptions, err error) {
	width, height, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(word), "×", "x"), "x")
	size.Width, _ = strconv.Atoi(strings.TrimSpace(width))
	size.Height, _ = strconv.Atoi(strings.TrimSpace(height))
	if size.Width == 0 || size.Height == 0 {
		return size, fmt.Errorf("%q is not a size like 1280x800", word)
	}
	return size, desktop.Validate(size)
}

func desktopHome(field *string) value {
	return value{choices: []string{messages.FreshHome}, set: func(g given) (string, error) {
		_, err := scalar(field, func(word string) (string, error) {
			if strings.EqualFold(word, messages.FreshHome) {
				return messages.FreshHome, nil
			}
			return g.resolve(word)
		}).set(g)
		return *field, err
	}}
}

// confinement leaves the field zero for none, which says nothing of whether desktops are private.
func confinement(field *messages.Confinement) value {
	return choice(field, []option[messages.Confinement]{{"none", ""}, {"files", messages.ConfineFiles}, {"network", messages.ConfineNetwork}})
}

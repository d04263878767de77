package settings

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/messages"
)

// Private reports whether sessions get private desktops, which any setting that describes one implies.
func (s *Settings) Private() bool {
	return s.PrivateDesktop || !s.Desktop.IsZero() && !s.Desktop.Equal(messages.DesktopOptions{Confine: messages.ConfineNone})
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

func confinement(field *messages.Confinement) value {
	return choice(field, []option[messages.Confinement]{{"none", messages.ConfineNone}, {"files", messages.ConfineFiles}, {"network", messages.ConfineNetwork}})
}

// desktopHosts takes a list that was given empty to allow nothing, which is the safe reading.
func desktopHosts(field *[]string) value {
	return value{set: func(g given) (string, error) {
		*field = []string{}
		return commaList(field, nil, func(host string) (string, error) {
			return host, desktop.Validate(messages.DesktopOptions{Hosts: []string{host}})
		}).set(g)
	}}
}

var sizeWord = regexp.MustCompile(`^(\d{1,7}(?:\.\d+)?) ?([mg])(?:i?b?)$`)

// byteSize counts in powers of two, however the unit is spelt.
func byteSize(field *int64) value {
	return scalar(field, func(word string) (int64, error) {
		parts := sizeWord.FindStringSubmatch(strings.ToLower(word))
		if parts != nil {
			number, _ := strconv.ParseFloat(parts[1], 64)
			if size := int64(number * map[string]float64{"m": 1 << 20, "g": 1 << 30}[parts[2]]); size > 0 {
				return size, nil
			}
		}
		return 0, fmt.Errorf("%q is not a size above zero, such as 512MiB or 4GiB", word)
	})
}

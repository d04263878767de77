package chromium

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"strings"

	"github.com/chromedp/cdproto/extensions"
)

// PreferencesFile is the file, within a profile's folder, that WithoutPrompts rewrites.
const PreferencesFile = "Default/Preferences"

// NoPromptsFlags are for a profile that the engine must not write to. They turn off what could come
// before Quieten has done the rest. The first adds a bar above the page.
func NoPromptsFlags() []string {
	return []string{"--enable-automation", "--disable-translate-trigger", "--enable-unsafe-extension-debugging"}
}

//go:embed quiet
var quietExtension embed.FS

// WriteExtension gives write the files of the extension that Quieten loads.
func WriteExtension(write func(name string, content []byte) error) error {
	files, err := quietExtension.ReadDir("quiet")
	for _, file := range files {
		content, unread := quietExtension.ReadFile("quiet/" + file.Name())
		err = errors.Join(err, unread, write(file.Name(), content))
	}
	return err
}

// Quieten loads that extension from a folder, until the browser ends.
func (b *Browser) Quieten(ctx context.Context, folder string) error {
	_, err := call(ctx, b.own(), extensions.LoadUnpacked, extensions.LoadUnpackedParams{Path: folder})
	return err
}

// quietSettings turn off all that the browser would offer, remember or ask by itself. No flag does.
var quietSettings = map[string]any{
	"credentials_enable_service":              false,
	"credentials_enable_autosignin":           false,
	"profile.password_manager_leak_detection": false,
	"autofill.profile_enabled":                false,
	"autofill.credit_card_enabled":            false,
	"search.suggest_enabled":                  false,
	"browser.enable_spellchecking":            false,
	"spellcheck.dictionaries":                 []string{}, // It would download them.
	"spellcheck.dictionary":                   "",
	"translate.enabled":                       false,
	"signin.allowed_on_next_startup":          false,
	"download.prompt_for_download":            false,
	"download_bubble.partial_view_enabled":    false,

	"profile.default_content_setting_values.automatic_downloads": 1,
}

// WithoutPrompts returns a profile's preferences with those settings. It starts
// afresh from ones that are empty or broken, as the browser would.
func WithoutPrompts(preferences []byte) ([]byte, error) {
	var all map[string]any
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(preferences, []byte("\uFEFF"))))
	decoder.UseNumber()
	if decoder.Decode(&all) != nil || all == nil {
		all = map[string]any{}
	}
	for path, value := range quietSettings {
		group, names := all, strings.Split(path, ".")
		for _, name := range names[:len(names)-1] {
			inner, isGroup := group[name].(map[string]any)
			if !isGroup {
				inner = map[string]any{}
			}
			group[name], group = inner, inner
		}
		group[names[len(names)-1]] = value
	}
	return json.Marshal(all)
}

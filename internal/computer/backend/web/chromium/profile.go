package chromium

import (
	"bytes"
	"encoding/json"
	"strings"
)

// PreferencesFile is the file, within a profile's folder, that WithoutPrompts rewrites.
const PreferencesFile = "Default/Preferences"

// NoPromptsFlag turns the password manager off in a profile that the engine cannot write to. It adds a bar above the page.
const NoPromptsFlag = "--enable-automation"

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

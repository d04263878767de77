package computer

import (
	"maps"
	"slices"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

// imageLimit is both a setting and an argument of a capture.
const imageLimit = "max_image_dimension"

// StartSession declares a session label, or revives it.
func StartSession(label string) Request {
	return Request{Tool: "start_session", Args: func(a *Args) { a.Text("session", label) }}
}

// SetUp returns the calls that prepare a new driver. cursor is nil to leave the
// agent cursor alone. A setting that is not JSON is sent as a string.
func SetUp(catalog *driverio.Catalog, cursor *bool, settings map[string]string) (calls []Request) {
	// set_config rewrites the user's own config file, so the limit is passed
	// with each capture where the driver allows that.
	if catalog.Has("set_config") && !catalog.Accepts("get_window_state", imageLimit) {
		calls = append(calls, Request{Tool: "set_config", Args: func(a *Args) { a.Int(imageLimit, picture.MaxSide) }})
	}
	if cursor != nil && catalog.Has("set_agent_cursor_enabled") {
		calls = append(calls, Request{Tool: "set_agent_cursor_enabled", Args: func(a *Args) { a.Bool("enabled", *cursor) }})
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		calls = append(calls, Request{Tool: "set_config", Args: func(a *Args) {
			a.Text("key", name)
			if value, err := jsonscan.Parse([]byte(settings[name])); err == nil {
				a.Raw("value", value)
			} else {
				a.Text("value", settings[name])
			}
		}})
	}
	return calls
}

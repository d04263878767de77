package driver

import (
	"maps"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

// ImageLimit is both a setting and an argument of a capture.
const ImageLimit = "max_image_dimension"

// StartSession declares a session label, or revives it. An empty label stands
// for the implicit session, to which the driver assigns calls that have none.
func StartSession(label string) Request {
	return Request{Tool: "start_session", Args: func(a *Args) {
		if label != "" {
			a.Set("session", label)
		}
	}}
}

// LabelTaken reports whether start_session failed because the label belongs to another connection.
func LabelTaken(reply driverclient.Reply) bool {
	return reply.IsError && Structure(reply).Get("code").Text() == "session_unavailable"
}

// SetUp returns the calls that prepare a new driver. cursor is nil to leave the
// agent cursor alone. A setting that is not JSON is sent as a string.
func SetUp(catalog *driverclient.Catalog, cursor *bool, settings map[string]string) (calls []Request) {
	// set_config rewrites the user's own config file, so the limit is passed
	// with each capture where the driver allows that.
	if catalog.Has("set_config") && !catalog.Accepts("get_window_state", ImageLimit) {
		calls = append(calls, Request{Tool: "set_config", Args: func(a *Args) { a.Set(ImageLimit, picture.MaxSide) }})
	}
	if cursor != nil && catalog.Has("set_agent_cursor_enabled") {
		calls = append(calls, Request{Tool: "set_agent_cursor_enabled", Args: func(a *Args) { a.Set("enabled", *cursor) }})
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		calls = append(calls, setConfig(name, settings[name]))
	}
	return calls
}

// setConfig gives a setting as a key and a value, or as an argument of its own
// name, which is all that 0.37 lists.
func setConfig(name, value string) Request {
	return Request{Tool: "set_config", Args: func(a *Args) {
		argument := name
		if a.catalog == nil || a.Accepts("key") {
			a.Set("key", name)
			argument = "value"
		}
		if parsed, err := jsonscan.Parse([]byte(value)); err == nil {
			a.Raw(argument, parsed)
		} else {
			a.Set(argument, value)
		}
	}}
}

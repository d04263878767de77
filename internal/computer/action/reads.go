package action

import "slices"

// The driver's tools that only read. The lists are fixed, because a tool's own
// annotations are not worth a second click. clipboard_read is left out: it can
// show a password that is on no screen, so it needs a grant.
var (
	// freeReads show what the actions that look can show, and no rule stops them.
	freeReads = []string{
		"get_cursor_position", "get_displays", "get_screen_size", "get_window_state", "list_apps", "list_windows",
		"get_desktop_state", "screenshot", "zoom", "verify_state", "get_config", "health_report",
	}
	// deniableReads need no grant either, but a deny rule can name them.
	deniableReads = []string{
		"get_browser_state", "get_accessibility_tree", "parse_visual_regions", "check_permissions",
		"get_agent_cursor_state", "get_recording_state", "get_session", "get_session_state", "list_sessions",
	}
	// savingReads write a file if they are given screenshot_out_file, and then need a grant.
	savingReads = []string{"get_window_state", "get_desktop_state", "screenshot"}
)

// IsRead reports whether a driver tool only reads.
func IsRead(tool string) bool { return IsFreeRead(tool) || slices.Contains(deniableReads, tool) }

// IsFreeRead reports whether a driver tool is a read that no deny rule stops.
func IsFreeRead(tool string) bool { return slices.Contains(freeReads, tool) }

// HasToolKey reports whether a raw call of a driver tool can meet a rule on the
// tool's own key.
func HasToolKey(tool string) bool {
	return OfRawTool(tool) == nil && tool != string(Raise) && (!IsFreeRead(tool) || slices.Contains(savingReads, tool))
}

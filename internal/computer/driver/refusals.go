package driver

import (
	"regexp"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file lists the driver's errors that prove that nothing was done. Any other
// leaves an input's outcome unknown, even one that the driver calls a refusal:
// browser_click says so of a click whose answer was late, and invoke_menu after
// it has opened the first menus of a path.

const (
	codeArguments m.Code = "invalid_arguments"

	unknownArgument, unknownTool = "unknown argument ", "Unknown tool: "
)

// refusalCodes are raised by checks that the driver makes before it acts.
var refusalCodes = []m.Code{
	// The call is malformed.
	codeArguments, m.CodeUnsupported, "invalid_action_target", "conflicting_element_target", "element_index_required",
	"config_key_retired", "invalid_capture_scope", "desktop_coordinate_scope_required", "type_text_synthesis_budget_exceeded",
	// Its target is missing or out of date.
	surface.CodeStaleToken, surface.CodeBadToken, surface.CodeNoScreenshot, "snapshot_id_required", "invalid_snapshot_id", "element_not_visible",
	m.CodeWindowNotFound, "window_id_not_found", "window_minimized", "window_owner_pid_mismatch", "ambiguous_window_target",
	"window_target_mismatch", "window_target_not_found", "window_target_resolution_failed",
	"px_capture_unavailable", "px_frame_mismatch", "px_window_not_found",
	"bring_to_front_pid_not_found", "bring_to_front_window_not_found", "bring_to_front_window_not_ordinary", "bring_to_front_window_pid_mismatch",
	"browser_requires_setup", "browser_binding_ambiguous", "browser_binding_stale", "browser_wrong_target_refused",
	"browser_tab_required", "browser_tab_not_found", "browser_ref_stale", "browser_endpoint_owner_mismatch",
	// There is no route.
	surface.CodeBackground, surface.CodeWindowChord, "foreground_unavailable", "input_delivery_unavailable", "input_busy", "launch_failed",
	// It is not permitted.
	codeSessionEnded, "session_required", "session_not_started", "session_unavailable", "session_policy_conflict",
	"permission_denied", "authorization_revoked", "authorization_suspended", "authorization_host_failed",
	"bounded_resource_outside_manifest", "protected_resource_scope_invalid", "protected_resource_scope_stale",
	"desktop_scope_disabled", "window_scope_disabled", "foreign_process_termination_denied", "unbounded_operation_requires_unrestricted",
	"os_permission_prompt_requires_trusted_host", "browser_consent_required", "browser_origin_outside_scope",
}

// refusalTexts give a code to the refusals that have none, or that lost theirs on
// the way through a daemon. Each must start the message, because further on a
// message can quote what was typed.
var refusalTexts = []struct {
	code   m.Code
	starts []string
}{
	{surface.CodeBackground, []string{"Background delivery is not available"}},
	{surface.CodeStaleToken, []string{"element_token is stale"}},
	{surface.CodeNoScreenshot, []string{"No current snapshot for this window"}},
	{codeSessionEnded, []string{"this session has ended"}},
	{"foreground_unavailable", []string{"foreground_unavailable"}},
	{surface.CodeWindowChord, []string{"wm_chord_unavailable"}},
	{surface.CodeBadToken, []string{"invalid element_token"}},
	{"snapshot_id_required", []string{"bare element_index is not accepted"}},
	{"permission_denied", []string{"Permission denied: "}},
	{"bounded_resource_outside_manifest", []string{"protected resource is outside"}},
	{"launch_failed", []string{"Failed to launch: "}},
	{m.CodeUnsupported, []string{unknownTool}},
	{m.CodeWindowNotFound, []string{"Window target pid ", "No windows found for pid ", "no window_id given"}},
	{codeArguments, []string{
		unknownArgument, "Unknown key: ", "Unknown config key ", "unknown button ", "keys must include at least one non-modifier key",
		"Missing required ", "missing required ", "Missing: ", "Provide ", "Pass both ", "Pass either ",
		"Chromium remote-debugging flags ", "cdp_debugging_port moved ", "from_zoom=true but ", "window_id is required",
		"click.count must ", "hotkey.keys must ", "set_value requires ", "`pid` must ", "x/y must ",
		"No mouse button is currently held", "drags[] is required", "each drag item requires ", "parallel_mouse_drag requires ",
	}},
}

var (
	namedRefusal = regexp.MustCompile(`^refused \((\w+)\): `) // as the browser tools word theirs
	timedOut     = regexp.MustCompile(`(?i)\btimed out\b`)
)

// readRefusal returns the code of a failure, and whether it proves that nothing was done.
func readRefusal(tool string, code m.Code, reply driverclient.Reply) (_ m.Code, didNothing bool) {
	if code == "" {
		code = codeOfText(strings.TrimPrefix(reply.Text(), tool+": "))
	}
	account := Structure(reply)
	gaveUp := timedOut.MatchString(reply.Text()) || timedOut.Match(account)
	return code, slices.Contains(refusalCodes, code) && !gaveUp && !hasSideEffects(account)
}

func codeOfText(text string) m.Code {
	if named := namedRefusal.FindStringSubmatch(text); named != nil && slices.Contains(refusalCodes, m.Code(named[1])) {
		return m.Code(named[1])
	}
	for _, known := range refusalTexts {
		if slices.ContainsFunc(known.starts, func(start string) bool { return strings.HasPrefix(text, start) }) {
			return known.code
		}
	}
	return ""
}

// hasSideEffects reports whether the account of a failure admits to a change.
func hasSideEffects(account jsonscan.Value) (found bool) {
	for item := range account.Get("evidence").Elements() {
		found = found || item.Get("kind").Text() == surface.EvidenceOfWindows
	}
	for _, part := range []jsonscan.Value{account, account.Get("refusal"), account.Get("error")} {
		for _, holder := range []jsonscan.Value{part, part.Get("detail")} {
			for _, name := range []string{"side_effects", "setup_side_effects"} {
				for _, effect := range holder.Get(name).Members() {
					found = found || effect.True()
				}
			}
		}
	}
	return found
}

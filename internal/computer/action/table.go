package action

import (
	"context"
	"slices"

	m "github.com/deskhand-engine/deskhand/messages"
)

// Performer carries actions out, and is where each meets the driver. Package
// computer implements it, so a row whose method is missing does not compile.
type Performer interface {
	Capture(context.Context, *Plan) (m.Result, error)
	ListWindows(context.Context, *Plan) (m.Result, error)
	ListApps(context.Context, *Plan) (m.Result, error)
	Zoom(context.Context, *Plan) (m.Result, error)
	Read(context.Context, *Plan) (m.Result, error)
	Wait(context.Context, *Plan) (m.Result, error)
	WaitFor(context.Context, *Plan) (m.Result, error)

	// Input performs every input that has no method of its own.
	Input(context.Context, *Plan) (m.Result, error)
	FocusApp(context.Context, *Plan) (m.Result, error)
	Navigate(context.Context, *Plan) (m.Result, error)
	GetClipboard(context.Context, *Plan) (m.Result, error)

	CursorPosition(context.Context, *Plan) (m.Result, error)
	Confirm(context.Context, *Plan) (m.Result, error)
	AskPerson(context.Context, *Plan) (m.Result, error)

	Batch(context.Context, *Plan) (m.Result, error)
}

// table is the only list of actions. To add an input, add its row here and teach
// the routes to send it. A read also needs a method above, in package computer. The
// schema, the parser, the valid approval rules, the fingerprint and the metric
// label all follow from the row.
var table = []Row{
	{
		Kind: m.Capture, Effect: Looks, Target: ChoosesTarget, Perform: Performer.Capture,
		aliases: []m.Kind{"screenshot", "take_screenshot", "snapshot"}, hints: []m.Kind{"get_window_state"},
		params: slices.Concat(windowParams, captureParams, []string{"title", "max_pixels"}),
		checks: []check{preferIDs, needsBothIDs},
	},
	{
		Kind: m.ListWindows, Effect: Looks, Target: NoTarget, Perform: Performer.ListWindows,
		params: []string{"pid"},
	},
	{
		Kind: m.ListApps, Effect: Looks, Target: NoTarget, Perform: Performer.ListApps,
	},
	{
		Kind: m.Zoom, Effect: Looks, Target: UsesTarget, Perform: Performer.Zoom,
		params: with(windowParams, "region"),
		checks: []check{needs("region, as [x, y, width, height] with a positive size", func(p *Plan) bool {
			return p.Region != nil && !p.Region.Empty()
		})},
	},
	{
		Kind: m.Read, Effect: Looks, Target: UsesTarget, Perform: Performer.Read,
		aliases:     []m.Kind{"get_text", "get_page_text"},
		params:      with(slices.Concat(windowParams, elementParams), "range", "source", "file", "page", "query"),
		zeroIsUnset: []string{"element"},
		checks:      []check{checkSource},
	},
	{
		Kind: m.Wait, Effect: Looks, Target: NoTarget, Perform: Performer.Wait,
		aliases: []m.Kind{"sleep"},
		params:  with(captureAfterParams, "seconds"),
		checks:  []check{clampSeconds(defaultWait)},
	},
	{
		Kind: m.WaitFor, Effect: Looks, Target: UsesTarget, Perform: Performer.WaitFor,
		params:      with(followedParams, "value", "seconds", "role", "label", "until", "title"),
		zeroIsUnset: []string{"value", "seconds"},
		checks: []check{
			needs("role or label, to know which element to watch", func(p *Plan) bool {
				return p.Role != "" || p.Label != "" || p.Value == nil && p.Until != "enabled" && p.Until != "selected"
			}),
			needs(`either value or until "gone", not both`, func(p *Plan) bool { return p.Until != "gone" || p.Value == nil }),
			needs("either title, for a window, or role and label, for an element of the target", func(p *Plan) bool { return p.Title == "" || p.Role+p.Label == "" }),
			clampSeconds(defaultWaitFor),
		},
	},

	{
		Kind: m.Click, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		aliases: []m.Kind{"left_click", "tap", "click_at"}, rawTools: []string{"click"},
		params: clickParams,
		checks: []check{needsSpot},
		Key:    keyOfButton, AmountsTo: nothingElse, Describe: describePointer,
	},
	{
		Kind: m.DoubleClick, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		rawTools: []string{"double_click"},
		params:   clickParams,
		checks:   []check{needsSpot},
		Key:      ownKey, AmountsTo: clicksOfButton, Describe: describePointer,
	},
	{
		Kind: m.RightClick, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		rawTools: []string{"right_click"},
		params:   clickParams,
		checks:   []check{impliesButton("right"), needsSpot},
		Key:      ownKey, AmountsTo: nothingElse, Describe: describePointer,
	},
	{
		Kind: m.MiddleClick, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		rawTools: []string{"middle_click"},
		params:   clickParams,
		checks:   []check{impliesButton("middle"), needsSpot},
		Key:      ownKey, AmountsTo: nothingElse, Describe: describePointer,
	},
	{
		Kind: m.TripleClick, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		params: clickParams,
		checks: []check{needsSpot},
		Key:    ownKey, AmountsTo: clicksOfTriple, Describe: describePointer,
	},
	{
		Kind: m.Hover, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		aliases: []m.Kind{"mouse_move", "move", "hover_at"},
		params:  with(spotParams, "modifiers"),
		checks:  []check{needsSpot},
		Key:     ownKey, AmountsTo: nothingElse, Describe: describeNothingMore,
	},
	{
		Kind: m.Scroll, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		rawTools:    []string{"scroll"},
		params:      with(spotParams, "modifiers", "direction", "amount"),
		zeroIsUnset: []string{"element"},
		checks:      []check{clampAmount},
		Key:         ownKey, AmountsTo: nothingElse, Describe: describeScroll,
	},
	{
		Kind: m.Type, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		aliases: []m.Kind{"write", "type_text"}, rawTools: []string{"type_text"},
		params:      with(spotParams, "text"),
		zeroIsUnset: []string{"element"},
		checks:      []check{needs("text", func(p *Plan) bool { return p.Text != "" })},
		Key:         ownKey, AmountsTo: keysOfText, Describe: describeNothingMore,
	},
	{
		Kind: m.Key, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		aliases: []m.Kind{"hotkey", "press", "press_key", "keypress", "key_combination"}, rawTools: []string{"press_key", "hotkey"},
		params:      with(spotParams, "modifiers", "keys", "repeat"),
		zeroIsUnset: []string{"element"},
		checks:      []check{parseChord, clampRepeat},
		Key:         ownKey, AmountsTo: textOfKeys, Describe: describeKeys,
	},
	{
		Kind: m.Drag, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		aliases: []m.Kind{"left_click_drag", "drag_and_drop"}, rawTools: []string{"drag"},
		params: with(inputParams, "button", "modifiers", "from_element", "to_element", "from_coordinate", "to_coordinate", "waypoints",
			"label", "role", "within", "to_label"),
		checks: []check{needs("label, from_element or from_coordinate, and to_label, to_element or to_coordinate", func(p *Plan) bool {
			return (p.Label+p.Role != "" || p.FromElement != nil || p.FromCoordinate != nil || MeansScreen(p.App)) &&
				(p.ToLabel != "" || p.ToElement != nil || p.ToCoordinate != nil)
		}), checkWaypoints},
		Key: ownKey, AmountsTo: clickOfDrag, Describe: describeDrag,
	},
	{
		Kind: m.SetValue, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		aliases: []m.Kind{"fill", "select_option"}, rawTools: []string{"set_value"},
		params: with(slices.Concat(inputParams, elementParams), "range", "value"),
		checks: []check{preferRange, needs("label or element, and value", func(p *Plan) bool {
			return (p.Element != nil || p.HasName() || p.Range != "") && p.Value != nil
		})},
		Key: ownKey, AmountsTo: always(m.Type), Describe: describeValue,
	},
	{
		Kind: m.Menu, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		params: with(inputParams, "path"),
		checks: []check{splitPath},
		Key:    ownKey, AmountsTo: always(m.Click), Describe: describeMenu,
	},
	{
		Kind: m.GetClipboard, Effect: Changes, Target: NoTarget, Perform: Performer.GetClipboard,
		params: []string{"page"},
		Key:    ownKey, AmountsTo: nothingElse, Describe: describeNothingMore,
	},
	{
		Kind: m.SetClipboard, Effect: Changes, Target: NoTarget, Perform: Performer.Input,
		params: []string{"text"},
		checks: []check{needs("text", func(p *Plan) bool { return p.Text != "" })},
		Key:    ownKey, AmountsTo: nothingElse, Describe: describeNothingMore,
	},

	{
		Kind: m.FocusApp, Effect: Changes, Target: ChoosesTarget, Perform: Performer.FocusApp,
		hints:  []m.Kind{Raise},
		params: with(followedParams, "raise_window", "title"),
		checks: []check{needsBothIDs, needs("app or title", func(p *Plan) bool { return p.App != "" || p.Title != "" || p.PID != 0 })},
		Key:    ownKey, AmountsTo: nothingElse, Describe: describeNothingMore,
	},
	{
		Kind: m.LaunchApp, Effect: Changes, Target: NoTarget, MovesFocus: true, Perform: Performer.Input,
		aliases: []m.Kind{"open_app"}, hints: []m.Kind{"open"}, rawTools: []string{"launch_app"},
		params: with(captureAfterParams, "app", "name", "bundle_id", "urls", "arguments", "new_instance"),
		checks: []check{preferBundleID, needs("app or bundle_id", func(p *Plan) bool { return p.App != "" || p.BundleID != "" })},
		Key:    ownKey, AmountsTo: nothingElse, Describe: describeLaunch,
	},
	{
		Kind: m.Navigate, Effect: Changes, Target: NoTarget, MovesFocus: true, Perform: Performer.Navigate,
		aliases: []m.Kind{"goto", "go_to", "open_url", m.Back, m.Forward, m.Reload, "go_back", "go_forward", "refresh"},
		params:  with(captureAfterParams, "url", "new_tab"),
		checks:  []check{checkDestination},
		Key:     ownKey, AmountsTo: nothingElse, Describe: describeNavigation,
	},
	{
		Kind: m.CloseWindow, Effect: Changes, Target: UsesTarget, MovesFocus: true, Perform: Performer.Input,
		params: followedParams,
		Key:    ownKey, AmountsTo: nothingElse, Describe: describeNothingMore,
	},
	{
		Kind: m.MoveWindow, Effect: Changes, Target: UsesTarget, MovesFocus: true, Perform: Performer.Input,
		aliases: []m.Kind{"resize_window"},
		params:  with(followedParams, "coordinate", "region"),
		checks:  []check{placeAsRegion},
		Key:     ownKey, AmountsTo: nothingElse, Describe: describeMove,
	},

	{
		Kind: m.MouseDown, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		params: with(inputParams, "coordinate", "button"),
		Key:    ownKey, AmountsTo: clicksAndDrag, Describe: describePointer,
	},
	{
		Kind: m.MouseUp, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		params: with(inputParams, "coordinate", "button"),
		Key:    ownKey, AmountsTo: clicksAndDrag, Describe: describePointer,
	},
	{
		Kind: m.KeyDown, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		params:      with(inputParams, "keys", "seconds"),
		zeroIsUnset: []string{"seconds"},
		checks:      []check{parseChord, clampHold},
		Key:         ownKey, AmountsTo: pressOfKeys, Describe: describeKeys,
	},
	{
		Kind: m.KeyUp, Effect: Changes, Target: UsesTarget, Perform: Performer.Input,
		params: with(inputParams, "keys"),
		checks: []check{parseChord},
		Key:    ownKey, AmountsTo: nothingElse, Describe: describeKeys,
	},
	{
		Kind: m.CursorPosition, Effect: Looks, Target: UsesTarget, Perform: Performer.CursorPosition,
		params: []string{"app"},
	},
	{
		Kind: m.Confirm, Effect: Changes, Target: NoTarget, Perform: Performer.Confirm, unlisted: true,
		params: []string{"text"},
		checks: []check{needs("text", func(p *Plan) bool { return p.Text != "" })},
		Key:    ownKey, AmountsTo: nothingElse, Describe: describeNothingMore,
	},
	{
		Kind: m.AskPerson, Effect: Looks, Target: NoTarget, Perform: Performer.AskPerson,
		aliases:     []m.Kind{"ask_human", "call_user", "request_takeover"},
		params:      []string{"text", "seconds", "label", "role", "within"}, // Not element, which a model may fill with 0 and mean nothing.
		zeroIsUnset: []string{"seconds"},
		checks:      []check{needs("text, which tells the person what to do", func(p *Plan) bool { return p.Text != "" }), clampPatience},
	},

	{
		Kind: m.Batch, Effect: RunsSteps, Target: NoTarget, Perform: Performer.Batch,
		params: with(captureAfterParams, stepsParam),
		checks: []check{needs("steps", func(p *Plan) bool { return len(p.Steps) > 0 })},
	},
}

package action

import (
	"context"

	m "github.com/deskhand-engine/deskhand/messages"
)

// Performer carries actions out, and is where each meets the driver. Package
// computer implements it, so a row whose method is missing does not compile.
type Performer interface {
	Capture(context.Context, *Plan) (m.Result, error)
	ListWindows(context.Context, *Plan) (m.Result, error)
	ListApps(context.Context, *Plan) (m.Result, error)
	Zoom(context.Context, *Plan) (m.Result, error)
	Wait(context.Context, *Plan) (m.Result, error)
	WaitFor(context.Context, *Plan) (m.Result, error)

	Click(context.Context, *Plan) (m.Result, error)
	DoubleClick(context.Context, *Plan) (m.Result, error)
	Scroll(context.Context, *Plan) (m.Result, error)
	Drag(context.Context, *Plan) (m.Result, error)

	Type(context.Context, *Plan) (m.Result, error)
	Key(context.Context, *Plan) (m.Result, error)
	SetValue(context.Context, *Plan) (m.Result, error)

	FocusApp(context.Context, *Plan) (m.Result, error)
	LaunchApp(context.Context, *Plan) (m.Result, error)

	Batch(context.Context, *Plan) (m.Result, error)
}

// table is the only list of actions. To add one, add its row here and its
// method above, and implement the method in a file of package computer. The
// schema, the parser, the valid approval rules, the fingerprint and the metric
// label all follow from the row.
var table = []Row{
	{
		Kind: m.Capture, Effect: Looks, Target: ChoosesTarget, Perform: Performer.Capture,
		hints:  []m.Kind{"screenshot", "get_window_state"},
		params: with(windowParams, captureParams...),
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
		Kind: m.Wait, Effect: Looks, Target: NoTarget, Perform: Performer.Wait,
		hints:  []m.Kind{"sleep"},
		params: with(captureAfterParams, "seconds"),
		checks: []check{clampSeconds(defaultWait)},
	},
	{
		Kind: m.WaitFor, Effect: Looks, Target: UsesTarget, Perform: Performer.WaitFor,
		params:      with(followedParams, "value", "seconds", "role", "label", "until"),
		zeroIsUnset: []string{"value", "seconds"},
		checks: []check{
			needs("role or label, to know which element to watch", func(p *Plan) bool {
				return p.Role != "" || p.Label != "" || p.Value == nil && p.Until != "enabled" && p.Until != "selected"
			}),
			needs(`either value or until "gone", not both`, func(p *Plan) bool { return p.Until != "gone" || p.Value == nil }),
			clampSeconds(defaultWaitFor),
		},
	},

	{
		Kind: m.Click, Effect: Changes, Target: UsesTarget, Perform: Performer.Click,
		hints: []m.Kind{"left_click", "tap"}, rawTools: []string{"click"},
		params: clickParams,
		checks: []check{needsSpot},
		Key:    keyOfButton, AmountsTo: nothingElse, Describe: describePointer,
	},
	{
		Kind: m.DoubleClick, Effect: Changes, Target: UsesTarget, Perform: Performer.DoubleClick,
		rawTools: []string{"double_click"},
		params:   clickParams,
		checks:   []check{needsSpot},
		Key:      ownKey, AmountsTo: clicksOfButton, Describe: describePointer,
	},
	{
		Kind: m.RightClick, Effect: Changes, Target: UsesTarget, Perform: Performer.Click,
		rawTools: []string{"right_click"},
		params:   clickParams,
		checks:   []check{impliesButton("right"), needsSpot},
		Key:      ownKey, AmountsTo: nothingElse, Describe: describePointer,
	},
	{
		Kind: m.MiddleClick, Effect: Changes, Target: UsesTarget, Perform: Performer.Click,
		rawTools: []string{"middle_click"},
		params:   clickParams,
		checks:   []check{impliesButton("middle"), needsSpot},
		Key:      ownKey, AmountsTo: nothingElse, Describe: describePointer,
	},
	{
		Kind: m.Scroll, Effect: Changes, Target: UsesTarget, Perform: Performer.Scroll,
		rawTools:    []string{"scroll"},
		params:      with(spotParams, "modifiers", "direction", "amount"),
		zeroIsUnset: []string{"element"},
		checks:      []check{clampAmount},
		Key:         ownKey, AmountsTo: nothingElse, Describe: describeScroll,
	},
	{
		Kind: m.Type, Effect: Changes, Target: UsesTarget, Perform: Performer.Type,
		hints: []m.Kind{"write"}, rawTools: []string{"type_text"},
		params:      with(spotParams, "text"),
		zeroIsUnset: []string{"element"},
		checks:      []check{needs("text", func(p *Plan) bool { return p.Text != "" })},
		Key:         ownKey, AmountsTo: keysOfText, Describe: describeNothingMore,
	},
	{
		Kind: m.Key, Effect: Changes, Target: UsesTarget, Perform: Performer.Key,
		hints: []m.Kind{"hotkey", "press"}, rawTools: []string{"press_key", "hotkey"},
		params:      with(spotParams, "modifiers", "keys"),
		zeroIsUnset: []string{"element"},
		checks:      []check{parseChord},
		Key:         ownKey, AmountsTo: textOfKeys, Describe: func(p *Plan) []string { return []string{p.Keys} },
	},
	{
		Kind: m.Drag, Effect: Changes, Target: UsesTarget, Perform: Performer.Drag,
		rawTools: []string{"drag"},
		params:   with(inputParams, "button", "modifiers", "from_element", "to_element", "from_coordinate", "to_coordinate"),
		checks: []check{needs("from_element or from_coordinate, and to_element or to_coordinate", func(p *Plan) bool {
			return (p.FromElement != nil || p.FromCoordinate != nil) && (p.ToElement != nil || p.ToCoordinate != nil)
		})},
		Key: ownKey, AmountsTo: clickOfDrag, Describe: describeDrag,
	},
	{
		Kind: m.SetValue, Effect: Changes, Target: UsesTarget, Perform: Performer.SetValue,
		hints: []m.Kind{"fill"}, rawTools: []string{"set_value"},
		params: with(inputParams, "element", "value"),
		checks: []check{needs("element and value", func(p *Plan) bool { return p.Element != nil && p.Value != nil })},
		Key:    ownKey, AmountsTo: always(m.Type), Describe: describeNothingMore,
	},

	{
		Kind: m.FocusApp, Effect: Changes, Target: ChoosesTarget, Perform: Performer.FocusApp,
		hints:  []m.Kind{Raise},
		params: with(followedParams, "raise_window"),
		checks: []check{needsBothIDs, needs("app", func(p *Plan) bool { return p.App != "" || p.PID != 0 })},
		Key:    ownKey, AmountsTo: nothingElse, Describe: describeNothingMore,
	},
	{
		Kind: m.LaunchApp, Effect: Changes, Target: NoTarget, MovesFocus: true, Perform: Performer.LaunchApp,
		hints: []m.Kind{"open", "open_app"}, rawTools: []string{"launch_app"},
		params: with(captureAfterParams, "app", "name", "bundle_id", "urls", "arguments", "new_instance"),
		checks: []check{preferBundleID, needs("app or bundle_id", func(p *Plan) bool { return p.App != "" || p.BundleID != "" })},
		Key:    ownKey, AmountsTo: nothingElse, Describe: describeLaunch,
	},

	{
		Kind: m.Batch, Effect: RunsSteps, Target: NoTarget, Perform: Performer.Batch,
		params: with(captureAfterParams, stepsParam),
		checks: []check{needs("steps", func(p *Plan) bool { return len(p.Steps) > 0 })},
	},
}

package action

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	m "github.com/deskhand-engine/deskhand/messages"
)

// A parameter that an action does not take is dropped, with a note, if the action
// is still the one that was meant. Any other is an error, since a click that lacks
// its count, or a wait that lacks its condition, would succeed at the wrong thing.

// harmlessParams say how to show a result or how to deliver an input, and never what to do.
var harmlessParams = with(captureAfterParams, "max_pixels", "delivery_mode", "bring_to_front", "raise_window", "button")

// remarks are the fields in which models explain themselves.
var remarks = strings.Fields("comment description explanation goal intent note purpose rationale reason reasoning summary thought thoughts")

func (r *Row) canDrop(param string) bool {
	entersText := r.Kind == m.Type || r.Kind == m.SetValue // Hermes Agent offers modifiers on these, and ignores them.
	return r.onlyReports() || slices.Contains(harmlessParams, param) || entersText && param == "modifiers"
}

// onlyReports says that the result shows all that came of the action.
func (r *Row) onlyReports() bool { return r.Effect == Looks && r.Kind != m.WaitFor }

func (r *Row) dropExtras(p *Plan) error {
	for _, param := range params {
		if !param.field.meant(&p.Action) || r.Takes(param.name) {
			continue
		}
		if !r.canDrop(param.name) {
			return invalid("%s does not take %s, which is for %s", p.Kind, param.name, strings.Join(names(takersOf(param.name)), ", "))
		}
		param.field.clear(&p.Action)
		p.note(fmt.Sprintf("%s was ignored, since %s does not take it", param.name, p.Kind))
	}
	return nil
}

// dropUnusedCapture drops the parameters of a capture where they would do nothing.
func (r *Row) dropUnusedCapture(p *Plan) error {
	var unused []string
	for _, param := range params {
		if r.Takes("capture_after") && !p.CaptureAfter && slices.Contains(captureParams, param.name) && param.field.meant(&p.Action) {
			param.field.clear(&p.Action)
			unused = append(unused, param.name)
		}
	}
	if unused != nil {
		p.Mode = modes[0]
		p.note("without capture_after, these were ignored: " + strings.Join(unused, ", "))
	}
	if p.Mode == m.ModeVision && p.Query != "" {
		p.Query = ""
		p.note("query was ignored, since it needs mode som or ax")
	}
	return nil
}

// dropUnknown returns the note for fields that no action has, or the error for the
// first that may matter. row is nil if the action is missing.
func dropUnknown(row *Row, fields []string) (notes []string, err error) {
	for _, field := range fields {
		name := wordBreaks.Replace(fold(field))
		if row == nil || !slices.Contains(remarks, name) && (!row.onlyReports() || isSlip(name)) {
			return nil, unknownField(field)
		}
	}
	if fields == nil {
		return nil, nil
	}
	return []string{fmt.Sprintf("these fields are unknown, and were ignored: %.200q", strings.Join(fields, ", "))}, nil
}

// isSlip reports whether name is another tool's word for a parameter, or a misspelling of one.
func isSlip(name string) bool {
	const longest = 32 // A longer name is near none, and is costly to compare.
	return fieldHints[name] != "" || len(name) < longest && slices.ContainsFunc(params, func(p param) bool {
		return levenshtein.ComputeDistance(name, wordBreaks.Replace(p.name)) <= max(1, len(p.name)/4)
	})
}

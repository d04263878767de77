package cua

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

const (
	satisfied   = "satisfied"
	unsatisfied = "unsatisfied"
	unknown     = "unknown"
)

// verify takes one sample. Result.Patience asks for more.
func (c *call) verify() Result {
	expect := c.args["expect"].Array()
	if len(expect) < 1 || len(expect) > 8 {
		return refusal("invalid_arguments", "verify_state: expect takes 1 to 8 predicates")
	}
	if c.int("timeout_ms") > 10_000 {
		return failure("verify_state: timeout_ms is at most 10000")
	}
	overall, w := satisfied, c.window()
	var predicates []Object
	for i, predicate := range expect {
		if !expected(predicate.Get("element.exists")) {
			return failure("verify_state: an element's absence cannot be verified")
		}
		status, reason := c.judge(w, predicate)
		row := Object{"index": i, "status": status, "unknown_reason": nil}
		if status == unknown {
			row["unknown_reason"] = reason
		}
		predicates = append(predicates, row)
		if status != satisfied && overall != unsatisfied {
			overall = status
		}
	}
	r := success(Object{"status": overall, "stable": overall == satisfied, "predicates": predicates}, "verify_state: %s", overall)
	if w != nil && c.args["include_screenshot"].Bool() {
		r = c.withPicture(r, w)
	}
	if overall != satisfied {
		r.Patience = 5 * time.Second
		if c.has("timeout_ms") {
			r.Patience = time.Duration(c.int("timeout_ms")) * time.Millisecond
		}
	}
	return r
}

func (t Traits) judge(w *desktop.Window, predicate gjson.Result) (status, reason string) {
	if window := predicate.Get("window"); window.IsObject() {
		if window.Get("bounds").IsObject() {
			return unknown, "unsupported_predicate"
		}
		return verdict((w != nil) == expected(window.Get("exists"))), ""
	}
	element := predicate.Get("element")
	switch {
	case !element.IsObject():
		return unknown, "invalid_predicate"
	case w == nil:
		return unknown, "target_missing"
	}
	role, label := element.Get("selector.role").Str, element.Get("selector.label_contains").Str
	matches := slices.DeleteFunc(slices.Clone(w.Controls), func(c desktop.Control) bool {
		return role != "" && role != t.role(c.Role) || !strings.Contains(cmp.Or(c.Shown(), c.Label), label)
	})
	value := element.Get("value_equals")
	switch {
	case len(matches) == 0 && t.Old():
		return unknown, "observation_unavailable"
	case len(matches) == 0 || !expected(element.Get("enabled")) || element.Get("selected").Bool():
		return unsatisfied, ""
	case value.Type != gjson.String:
		return satisfied, ""
	case len(matches) > 1:
		return unknown, "multi_match"
	}
	return verdict(matches[0].Shown() == value.Str), ""
}

// expected reads a flag that is true unless it says otherwise.
func expected(flag gjson.Result) bool { return flag.Type != gjson.False }

func verdict(holds bool) string {
	if holds {
		return satisfied
	}
	return unsatisfied
}

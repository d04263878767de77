package action

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Plan is a valid action in canonical form, with its defaults filled in. It is
// plain data that shares no memory with what it was made from, so it can outlive
// its caller, and JSON carries it to another node unchanged.
type Plan struct {
	m.Action
	// DeliveryUnset says that Delivery is only the default.
	DeliveryUnset bool `json:"delivery_unset,omitempty"`
	// AskedDelivery is what Delivery was before Via replaced it, or empty.
	AskedDelivery m.DeliveryMode `json:"asked_delivery,omitempty"`
	// Chord is Keys and Modifiers, parsed, for a Key action.
	Chord keyboard.Chord `json:"chord,omitzero"`
	// Plans are the Steps, checked.
	Plans []Plan `json:"plans,omitempty"`
	// Notes tell the caller what was adjusted.
	Notes []string `json:"notes,omitempty"`
}

func (p *Plan) note(text string) { p.Notes = append(p.Notes, text) }

// HasName reports whether the plan names an element to act on or to read by its label or role.
func (p *Plan) HasName() bool { return p.Label+p.Role+p.ToLabel != "" && p.Kind != m.WaitFor }

// WithoutDefaults returns the action less what Check has filled in.
func (p *Plan) WithoutDefaults() m.Action {
	a := p.copyWith(func(s string) string { return s }).Action
	if a.Until = ""; a.Button == buttons[0] {
		a.Button = ""
	}
	if a.Kind != m.Scroll {
		a.Direction = ""
	}
	if p.DeliveryUnset {
		a.Delivery = ""
	}
	return a
}

// Via returns the plan with the delivery mode that the engine has picked for it.
// Its fingerprint stays that of what was asked for. It may be p itself.
func (p *Plan) Via(mode m.DeliveryMode) *Plan {
	if mode == p.Delivery {
		return p
	}
	routed := *p
	routed.AskedDelivery, routed.Delivery = cmp.Or(p.AskedDelivery, p.Delivery), mode
	return &routed
}

// plainPlan is a Plan without its JSON methods.
type plainPlan Plan

// MarshalJSON writes a string that is not UTF-8 as a Go literal. JSON would
// replace its bytes, which would change the plan's fingerprint or idempotency key.
func (p Plan) MarshalJSON() ([]byte, error) {
	return json.Marshal(plainPlan(p.copyWith(func(s string) string {
		if utf8.ValidString(s) && !strings.HasPrefix(s, `"`) {
			return s
		}
		return strconv.Quote(s)
	})))
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *Plan) UnmarshalJSON(data []byte) error {
	var quoted plainPlan
	if err := json.Unmarshal(data, &quoted); err != nil {
		return err
	}
	*p = Plan(quoted).copyWith(func(s string) string {
		if unquoted, err := strconv.Unquote(s); err == nil && s[0] == '"' {
			return unquoted
		}
		return s
	})
	return nil
}

// copyWith returns a deep copy in which every string has passed through convert.
// It uses reflection so that a new field of Action cannot be forgotten.
func (p Plan) copyWith(convert func(string) string) Plan {
	detach(reflect.ValueOf(&p).Elem(), convert)
	return p
}

// detach replaces all that v points to with copies. An empty slice becomes nil,
// as it would in JSON.
func detach(v reflect.Value, convert func(string) string) {
	switch kind := v.Kind(); {
	case kind == reflect.String && v.Len() > 0:
		v.SetString(convert(v.String()))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			detach(v.Field(i), convert)
		}
	case kind == reflect.Pointer && !v.IsNil():
		own := reflect.New(v.Type().Elem())
		own.Elem().Set(v.Elem())
		detach(own.Elem(), convert)
		v.Set(own)
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			detach(v.Index(i), convert)
		}
	}
}

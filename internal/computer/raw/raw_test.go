package raw

import (
	"testing"

	m "github.com/deskhand-engine/deskhand/messages"
)

// Stores keep a hash of this. A change would make each stored key a conflict.
func TestFingerprintsOfRawCallsNeverChange(t *testing.T) {
	call, _ := Parse(&m.RawCall{Tool: "click", Arguments: []byte(`{"y": 2, "x": 1, "button": null}`)})
	if got := string(call.Canonical()); got != `click {"x":1,"y":2}` {
		t.Errorf("a raw call: %s", got)
	}
}

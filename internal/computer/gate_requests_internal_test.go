package computer

import (
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

func TestWhichRequestsShareAQuestion(t *testing.T) {
	// Each is its site, its page's site and its route. The route "x" was shown with a press.
	for held, want := range map[string]int{
		"ss1 ss2 ss3":                         3,
		"ss1 ss2 ss1":                         2,
		"ss1 ts2 ss3":                         1,
		"ss1 st2":                             1,
		"ss1 ssx ss2":                         1,
		"ss1 ss2 ss3 ss4 ss5 ss6 ss7 ss8 ss9": mostTogether,
	} {
		var requests []*surface.Request
		for r := range strings.FieldsSeq(held) {
			requests = append(requests, &surface.Request{Site: r[:1], From: r[1:2], Route: r[2:], Digest: uint64(r[2])})
		}
		if got := len(together(requests, &surface.Request{Digest: 'x'})); got != want {
			t.Errorf("%s: %d share the first question, want %d", held, got, want)
		}
	}
}

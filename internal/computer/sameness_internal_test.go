package computer

import "testing"

func TestOnlyANumberThatKeepsMovingAndIsNoMoneyTicks(t *testing.T) {
	for _, c := range []struct {
		told, first, latest string
		same, mayTick       bool
	}{
		{`"Pay"`, `"Pay"`, `"Pay"`, true, true},
		{`"Saving."`, `"Saving..."`, `"Saving..."`, true, true},
		{`"Elm"`, `"Oak"`, `"Oak"`, false, false},
		{`"Resend in 29"`, `"Resend in 25"`, `"Resend in 25"`, false, true},
		{`"Resend in 29"`, `"Resend in 25"`, `"Resend in 24"`, true, true},
		{`"Stop 0:59"`, `"Stop 1:04"`, `"Stop 1:05"`, true, true},
		{`"Delete 3 files"`, `"Delete 300 files"`, `"Delete 300 files"`, false, true},
		{`"Delete 3 files (9)"`, `"Delete 300 files (8)"`, `"Delete 300 files (7)"`, false, true},
		{`"Pay 10 EUR"`, `"Pay 990 EUR"`, `"Pay 991 EUR"`, false, false},
		{`"Bid $10.50"`, `"Bid $11.00"`, `"Bid $11.50"`, false, false},
		{`"Pay 10 EUR (30 s)"`, `"Pay 10 EUR (21 s)"`, `"Pay 10 EUR (20 s)"`, true, true},
		{`"Pay 10 EUR (30 s)"`, `"Pay 990 EUR (21 s)"`, `"Pay 990 EUR (20 s)"`, false, false},
	} {
		if same, mayTick := sameButForTicks(c.told, c.first, c.latest); same != c.same || mayTick != c.mayTick {
			t.Errorf("%+v: got %t, %t", c, same, mayTick)
		}
	}
}

package computer

import "testing"

func TestOnlyTextThatADocumentLacksCountsAsCorrected(t *testing.T) {
	for _, c := range []struct {
		typed, document string
		isSheet         bool
		want            int
	}{
		{"One\ttwo  three\n\n", "One | two three", false, 0},
		{"Fine\nteh end", "Fine\nThe end", false, 2},
		{"1/2", "½", false, 1},
		{"1.50\tJan 2\t=SUM(A1)\ttrue\t'007", "1.5\t02/01\t3\tTRUE\t007", true, 0},
		{"9\tteh 2 cats", "9\tthe 2 cats", true, 1},
	} {
		if got := firstChanged(c.typed, c.document, c.isSheet); got != c.want {
			t.Errorf("%q in %q: line %d, want %d", c.typed, c.document, got, c.want)
		}
	}
}

package computer

import "testing"

func TestAScriptHoldsNoEnteredText(t *testing.T) {
	var v View
	for _, c := range [][2]string{
		{v.parameterFor("City: *", "Oslo\n", nil), "{{set:City}}\n"},
		{v.parameterFor("City", "Bergen", nil), "{{set:City 2}}"},
		{v.parameterFor("City", "Oslo", nil), "{{set:City}}"},
		{v.parameterFor("Word", "{{secret:shop}}", nil), "{{secret:shop}}"},
		{v.withParameters("From Oslo to Bergen, not Osloer"), "From {{set:City}} to {{set:City 2}}, not Osloer"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

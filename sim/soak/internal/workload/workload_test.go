package workload

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

func TestExtraCapturesDoNotShiftTheSteps(t *testing.T) {
	plain, looking := New(rand.New(rand.NewPCG(1, 0)), Desktop, "s"), New(rand.New(rand.NewPCG(1, 0)), Desktop, "s")
	for i := range 1000 {
		looking.Recapture()
		if a, b := plain.Next(), looking.Next(); !reflect.DeepEqual(a, b) {
			t.Fatalf("step %d: %+v, and %+v", i, a, b)
		}
	}
}

func TestEveryIDSurvivesItsJourney(t *testing.T) {
	for id := range history.IDs {
		in := history.Input{ID: id}
		if text, pixel := history.IDInText("before "+in.Text()+" after"), history.IDAtPixel(in.Pixel().X, in.Pixel().Y); text != id || pixel != id {
			t.Fatalf("%d came back as %d in text and %d as a pixel", id, text, pixel)
		}
	}
}

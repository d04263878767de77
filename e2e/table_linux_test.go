package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestEveryRowOfAGTKTableIsReadAndReached(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		argv := []string{"zenity", "--list", "--column=Order", "--column=Note", "--column=City"}
		for i := range 40 {
			argv = append(argv, fmt.Sprint("Order ", i), strings.Repeat("late", i%2), fmt.Sprint("City ", i))
		}
		app := realtest.StartApp(r.T, r.desk, argv...)
		r.capture(m.Window{PID: app.PID(), WindowID: int64(app.WaitWindow(r.T))}, "City 1")
		r.contains(r.readWhole(""), "Order 3 | late | City 3\n", "Order 39 | late | City 39")
		r.do(`{"action":"click","label":"City 37","delivery_mode":"foreground"}`)
		r.do(`{"action":"click","label":"OK"}`)
		r.submitted(app, "Order 37")
	})
}

package fleet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet"
)

// An embedder becomes a fleet's gate by one field of its Config.
func ExampleOpenGate() {
	ctx := context.Background()
	gate, err := fleet.OpenGate(ctx, fleet.GateOptions{Certs: "certs", EtcdDir: "etcd"})
	if err != nil {
		log.Print(err)
		return
	}
	defer gate.Close()
	engine, err := deskhand.New(deskhand.Config{Fleet: gate, PrivateDesktop: true})
	if err != nil {
		log.Print(err)
		return
	}
	defer engine.Close()

	// After a restart, the same id leads to the same desktop.
	if session, err := engine.Session("invoice-17"); err == nil {
		result, _ := session.DoJSON(ctx, []byte(`{"action":"capture","app":"screen"}`))
		fmt.Println(result.Text())
	}
}

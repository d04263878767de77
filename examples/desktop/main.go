// Desktop is an agent loop in miniature: it passes a model's computer_use calls
// to a session, and approves each input. It runs on the simulated driver; leave
// Config.Driver out to work the real desktop.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// What a model might send, once it has been given deskhand.ComputerTool().
var toolCalls = []string{
	`{"action":"capture","app":"zenity"}`,
	`{"action":"set_value","element":"0","value":"Ada Lovelace"}`,
	`{"action":"click","element":3}`,
	`{"action":"click","element":4}`,
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	desktop := sim.NewDriver(sim.DriverOptions{})
	eng, err := deskhand.New(deskhand.Config{Approver: approval.Func(ask), Driver: driverio.Config{InProcess: desktop.Run}})
	if err != nil {
		return err
	}
	defer eng.Close()
	session, err := eng.Session("chat-42")
	if err != nil {
		return err
	}
	for _, arguments := range toolCalls {
		// A failure is an answer too: the result tells the model what to do next.
		result, _ := session.DoJSON(ctx, []byte(arguments))
		fmt.Println(result.Text()) // A model also gets result.Image, if there is one.
	}
	fmt.Printf("submitted: %q\n", desktop.Submitted())
	return nil
}

// ask stands in for a prompt to the user.
func ask(_ context.Context, req deskhand.ApprovalRequest) (deskhand.Decision, error) {
	if req.Element != nil && req.Element.Label == "Cancel" {
		return deskhand.Decision{Answer: messages.AnswerDeny, Reason: "keep the form"}, nil
	}
	return deskhand.Decision{Answer: messages.AnswerOnce}, nil
}

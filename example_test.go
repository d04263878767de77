package deskhand_test

import (
	"context"
	"fmt"
	"log"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

func Example() {
	ctx := context.Background()
	ask := func(_ context.Context, req deskhand.ApprovalRequest) (deskhand.Decision, error) {
		return deskhand.Decision{Answer: messages.AnswerOnce}, nil // Show req to your user instead.
	}
	policy := approval.Policy{Allow: []string{"cua:prepare"}} // Ask only before it sends, saves or deletes.
	eng, err := deskhand.New(deskhand.Config{Policy: policy, Approver: approval.Func(ask)})
	if err != nil {
		log.Fatal(err)
	}
	defer eng.Close()
	s, _ := eng.Session("chat-42")                          // The driver starts on first use.
	res, _ := s.DoJSON(ctx, []byte(`{"action":"capture"}`)) // The model's arguments, as they came.
	fmt.Println(res.Text())                                 // Give the model this, even after an error,
	if res.Image != nil {                                   // and the picture, when there is a new one.
		fmt.Println(res.Image.DataURL())
	}
}

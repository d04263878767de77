// Package host is what the three examples share: a private desktop with an app on it.
package host

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

// A Loop lets a model do a task, and returns its last words.
type Loop func(ctx context.Context, session *deskhand.Session, model, task string) (string, error)

// Main runs loop on the task that the command line gives.
func Main(loop Loop) {
	model, app := flag.String("model", "", "the `name` of a model that has the computer tool"), flag.String("app", "mousepad", "the `program` to start")
	flag.Parse()
	if *model == "" || flag.NArg() != 1 {
		log.Fatalf("usage: %s -model NAME [-app PROGRAM] TASK", os.Args[0])
	}
	if err := run(loop, *model, *app, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(loop Loop, model, app, task string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	// All input is allowed, so the approver is asked only about the vendor's safety checks.
	engine, err := deskhand.New(deskhand.Config{Policy: approval.Policy{Allow: []string{"cua:*"}}, Approver: approval.Func(ask)})
	if err != nil {
		return err
	}
	defer engine.Close()
	session, err := engine.Session("example")
	if err != nil {
		return err
	}
	if err := session.Configure(ctx, deskhand.SessionOptions{PrivateDesktop: true}); err != nil {
		return err
	}
	if _, err := session.Do(ctx, deskhand.Action{Kind: messages.LaunchApp, App: app}); err != nil {
		return err
	}
	answer, err := loop(ctx, session, model, task)
	fmt.Println(answer)
	return err
}

func ask(_ context.Context, request deskhand.ApprovalRequest) (deskhand.Decision, error) {
	fmt.Printf("%s\nGo on? [y/N] ", request.Detail)
	var word string
	if _, err := fmt.Scanln(&word); err == nil && word == "y" {
		return deskhand.Decision{Answer: messages.AnswerOnce}, nil
	}
	return deskhand.Decision{Answer: messages.AnswerDeny}, nil
}

package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/faultlink"
	"github.com/deskhand-engine/deskhand/messages"
)

// partition is the demo of a fleet.
type partition struct {
	*narrator
	fleet   smallFleet
	app     *counter
	session *deskhand.Session
	// meant has the clicks that the app should have got so far.
	meant []messages.Point
}

// RunFleet clicks through a fleet while the link to its node is cut, first one way
// and then the other. It returns nil only if the app got each click exactly once.
// It uses neither options.Form nor options.Screenshot.
func RunFleet(ctx context.Context, options Options) (err error) {
	p := &partition{narrator: &narrator{out: options.Out, color: options.Color}}
	if p.app, err = openCounter(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.fleet.close(), p.app.close()) }()
	config := options.Engine
	config.Policy.Allow = []string{"cua:click:foreground"}
	config.Driver.Env = slices.Concat(config.Driver.Env, p.app.desktop.Env())
	if err := p.fleet.start(ctx, config); err != nil {
		return err
	}
	if p.session, err = p.fleet.engine.Session("demo"); err != nil {
		return err
	}
	for _, scene := range []func(context.Context) error{p.begin, p.loseReply, p.holdCommand} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	p.line("\n%s", p.paint(green, "Correct: each click landed once."))
	return p.failure
}

func (p *partition) begin(ctx context.Context) error {
	p.scene("Click through the gate")
	if err := p.capture(ctx); err != nil {
		return err
	}
	if _, err := p.click(ctx, p.nextClick()); err != nil {
		return err
	}
	return p.count(ctx)
}

// loseReply's click has no idempotency key, about which the node would first have to ask the gate.
func (p *partition) loseReply(ctx context.Context) error {
	p.scene("Cut the link from the node to the gate, and click")
	if err := p.across(ctx, &p.fleet.toGate, "node -> gate", p.nextClick()); err != nil {
		return err
	}
	return p.count(ctx)
}

func (p *partition) holdCommand(ctx context.Context) error {
	p.scene("Cut the link from the gate to the node, and click")
	click := p.nextClick()
	click.IdempotencyKey = "third-click"
	if err := p.across(ctx, &p.fleet.toNode, "gate -> node", click); err != nil {
		return err
	}
	p.remark("A blind retry has the same idempotency key:")
	if result, err := p.click(ctx, click); !result.Replayed {
		return unexpected("a replayed outcome", err)
	}
	return p.count(ctx)
}

// across clicks while a path is cut, and again once it has healed if the click was not sent.
func (p *partition) across(ctx context.Context, path *faultlink.Path, name string, click deskhand.Action) error {
	heal := path.Cut()
	defer heal()
	p.fault("cut %s", name)
	result, _ := p.click(ctx, click)
	switch result.Outcome {
	case messages.Delivered:
		p.remark("No reply came. The gate fenced the connection, and read the outcome in etcd.")
	case messages.NotSent:
		p.remark("The command is stuck in the network. The gate has fenced it, so it can never land.")
	default:
		p.remark("No reply came, and etcd has an intent with no outcome yet.")
	}
	heal()
	p.fault("heal %s", name)
	if err := p.fleet.awaitNode(ctx); err != nil {
		return err
	}
	if err := p.capture(ctx); err != nil || result.Outcome != messages.NotSent {
		return err
	}
	p.remark("It was not sent, so it is safe to click again:")
	_, err := p.click(ctx, click)
	return err
}

func (p *partition) nextClick() deskhand.Action {
	at := messages.Point{X: 100 * (len(p.meant) + 1), Y: 100}
	p.meant = append(p.meant, at)
	return deskhand.Action{Kind: messages.Click, Coordinate: &at, Delivery: messages.Foreground}
}

func (p *partition) click(ctx context.Context, click deskhand.Action) (deskhand.Result, error) {
	began := time.Now()
	result, err := p.session.Do(ctx, click)
	detail := cmp.Or(string(result.Code), "ok")
	if result.Replayed {
		detail = "replayed: nothing was sent"
	}
	p.result(fmt.Sprint("click at ", *click.Coordinate), result, fmt.Sprintf("%s, after %.1f s", detail, time.Since(began).Seconds()))
	return result, err
}

// capture tries again while the window is still appearing.
func (p *partition) capture(ctx context.Context) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		result, err := p.session.Do(ctx, deskhand.Action{Kind: messages.Capture, App: counterTitle, Mode: messages.ModeVision})
		if err == nil {
			p.result("capture", result, counterTitle)
		}
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// count asks the app itself.
func (p *partition) count(ctx context.Context) error {
	received, err := p.app.until(ctx, p.meant[len(p.meant)-1])
	if err != nil {
		return err
	}
	p.line("   xev received: %s", p.paint(bold, fmt.Sprint(received)))
	if !slices.Equal(received, p.meant) {
		return fmt.Errorf("xev should have received %v", p.meant)
	}
	return nil
}

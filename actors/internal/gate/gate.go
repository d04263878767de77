// Package gate takes a worker's question through the policy, the store and the
// Approval actor. It also holds the rules by which that actor decides.
package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// Gate is the workers' side of the Approval actor. Its refusals are *messages.Error.
type Gate struct {
	Tree   *tree.Tree
	Actor  *actor.PID
	Policy *approval.Policy
	Store  store.Store
	Tracer trace.Tracer
	// Open ends when the engine begins to close.
	Open context.Context
}

// Approve returns nil if q is allowed. It blocks, so no actor may call it.
//
// describe is called only if no standing rule allows the key. asked reports
// that a request was pending, during which the world may have changed.
func (g *Gate) Approve(ctx context.Context, q Question, describe func() messages.ApprovalRequest) (asked bool, err error) {
	ctx, span := g.Tracer.Start(ctx, "deskhand.approval")
	defer func() {
		if span.IsRecording() {
			span.SetAttributes(attribute.String("deskhand.key", q.Key), attribute.Bool("deskhand.asked", asked), attribute.Bool("deskhand.allowed", err == nil))
		}
		span.End()
	}()
	r, err := g.standing(ctx, q)
	if err != nil || r.Ruling == Allow {
		return false, err
	}
	shown := printable(describe())
	shown.ID, shown.CallID, shown.Owner = strings.ToLower(rand.Text()[:12]), q.CallID, q.Owner
	shown.Key, shown.Session, shown.Site = visible.Text(q.Key), visible.Text(shown.Session), visible.Text(q.site())
	shown.Summary, shown.Offers = cmp.Or(shown.Summary, plainSummary(&shown)), q.offers(g.Policy)
	if r.Ruling == Undecided {
		r, err = g.ask(ctx, q, new(shown))
		if err != nil || r.Ruling == Allow && !r.Asked {
			return false, err
		}
	}
	refusal, unrecorded := r.refusal(q.Key), g.record(ctx, q, &shown, r)
	switch {
	case ctx.Err() != nil && !errors.Is(context.Cause(ctx), callerr.ErrClosed):
		return r.Asked, callerr.Ended(ctx)
	case refusal != nil:
		return r.Asked, refusal
	case unrecorded != nil:
		return r.Asked, callerr.Store(unrecorded)
	}
	return r.Asked, nil
}

// Precheck returns the refusal that Approve is sure to give, without asking anyone.
func (g *Gate) Precheck(ctx context.Context, q Question) error {
	q.anyApp = true
	r, err := g.standing(ctx, q)
	if err != nil || r.Ruling == Allow || r.Ruling == Undecided {
		return err
	}
	return r.refusal(q.Key)
}

// Allows reports whether q is allowed without asking anyone.
func (g *Gate) Allows(ctx context.Context, q Question) bool {
	r, err := g.standing(ctx, q)
	return err == nil && r.Ruling == Allow
}

// ForgetScope drops a closed session's grants and withdraws its requests. It does not block.
func (g *Gate) ForgetScope(scope string) { g.Tree.Send(g.Actor, ForgetScope{scope}) }

// standing rules without asking anyone. It tries the cheapest source first: the
// policy, which never changes, then the session's grants, then the store's.
func (g *Gate) standing(ctx context.Context, q Question) (Resolution, error) {
	if ruling := StandingRule(g.Policy, q); ruling != Undecided {
		return Resolution{Ruling: ruling}, nil
	}
	check := Check{tree.NewRequest[Resolution](), q}
	g.Tree.Send(g.Actor, check)
	r, err := check.Await(ctx, g.Open)
	if err != nil || r.Ruling != Undecided {
		return r, err
	}
	return g.ask(ctx, q, nil)
}

func (g *Gate) ask(ctx context.Context, q Question, shown *messages.ApprovalRequest) (Resolution, error) {
	// They are read each time, so that a revocation by another process takes hold at once.
	stored, err := g.Store.Grants(ctx)
	if ctx.Err() != nil {
		return Resolution{}, callerr.Ended(ctx)
	}
	if err != nil {
		return Resolution{}, callerr.Store(err)
	}
	msg := Ask{tree.NewRequest[Resolution](), q, ctx, stored, shown}
	g.Tree.Send(g.Actor, msg)
	r, err := msg.Await(ctx, g.Open)
	if err != nil && shown != nil {
		g.Tree.Send(g.Actor, Withdraw{shown.ID})
	}
	if errors.Is(err, messages.CodeClosed) {
		return Withdrawal("the session was closed"), nil
	}
	return r, err
}

// record journals a resolution, and stores the grant that "always" makes.
func (g *Gate) record(ctx context.Context, q Question, shown *messages.ApprovalRequest, r Resolution) error {
	entry := messages.JournalEntry{
		Time: time.Now(), Kind: messages.EntryApproval, Session: shown.Session, CallID: q.CallID, Action: shown.Action,
		Owner: q.Owner, Key: q.Key, App: cmp.Or(shown.Agent, q.App), Answer: r.Answer(), OK: true,
	}
	if shown.Action == string(messages.LaunchApp) { // A model wrote the program's name, so it may be any text.
		entry.App = ""
	}
	if refusal := r.refusal(q.Key); refusal != nil {
		entry.OK, entry.Code = false, refusal.Code
	}
	if err := g.Store.Record(ctx, entry); err != nil || r.Decision.Answer != messages.AnswerAlways {
		return err
	}
	for _, grant := range q.GrantsFor(r.Decision.Scope) {
		grant.Created = entry.Time
		if err := g.Store.Grant(ctx, grant); err != nil {
			return err
		}
	}
	return nil
}

// plainSummary is for a request that is about no input.
func plainSummary(r *messages.ApprovalRequest) string {
	if r.Agent != "" {
		return "Use its own “" + r.Action + "” tool"
	}
	return "Use “" + r.Action + "”"
}

// printable is applied here, where every request passes, so that no approver
// can be made to print an escape sequence.
func printable(r messages.ApprovalRequest) messages.ApprovalRequest {
	fields := []*string{&r.Action, &r.Agent, &r.App, &r.WindowTitle, &r.Text, &r.Unmasked, &r.Detail, &r.Summary, &r.Address, &r.Download, &r.After}
	r.Requests = slices.Clone(r.Requests)
	for i := range r.Requests {
		request := &r.Requests[i]
		request.Fields, fields = slices.Clone(request.Fields), append(fields, &request.Method, &request.URL)
		for j := range request.Fields {
			fields = append(fields, &request.Fields[j].Name, &request.Fields[j].Value)
		}
	}
	for _, element := range []**messages.Element{&r.Element, &r.ToElement} {
		if *element != nil {
			own := new(**element)
			*element, fields = own, append(fields, &own.Role, &own.Label, &own.Value)
		}
	}
	for _, field := range fields {
		*field = visible.Text(*field)
	}
	return r
}

package actors

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/person"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/secret"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// This file has the secrets that come from a person: those that they give when an
// agent asks, and those that they type while they have taken over.

const (
	// maxGiven is how many given secrets a session can still enter. Older ones stay masked.
	maxGiven = 32
	// lookLimit bounds how long a person's key waits for a look at the field that has the focus.
	lookLimit = 10 * time.Second
)

// fieldNamedBy is the same for two calls for a person that name the same field, and "" for one that names none.
func fieldNamedBy(p *action.Plan) string {
	if !p.HasName() {
		return ""
	}
	return fmt.Sprintf("%q %q %q", p.Label, p.Role, p.Within)
}

// findSecretField returns what a person is to be asked for, if the result is OK.
func (l *localSession) findSecretField(ctx context.Context, cmd port.Command) (*messages.SecretRequest, messages.Result) {
	wanted := &messages.SecretRequest{Name: "given-" + strings.ToLower(rand.Text()[:6])}
	res := l.enqueue(ctx, cmd, func(ctx context.Context, tool *computer.Tool) messages.Result {
		return tool.FindSecretField(ctx, cmd.Plan, wanted)
	}).Result
	if !res.OK { // The errand may still be running.
		return nil, res
	}
	wanted.Field, wanted.App = visible.Text(fmt.Sprintf("%.100s", wanted.Field)), visible.Text(wanted.App)
	return wanted, res
}

type giveSecret struct {
	tree.Request[struct{}]
	*messages.Secret
}

func (l *localSession) giveSecret(ctx context.Context, given *messages.Secret) error {
	msg := giveSecret{tree.NewRequest[struct{}](), given}
	l.engine.tree.Send(l.bridge, msg)
	_, err := msg.Await(ctx, l.open)
	return err
}

// giveSecret leaves the request pending if the value cannot be used.
func (b *bridge) giveSecret(msg giveSecret) {
	pending := b.person.Pending()
	if pending == nil || pending.Secret == nil || pending.Secret.Name != msg.Name {
		msg.Fail(callerr.NotSent(messages.CodeInvalidAction, "the session is not asking for that secret"))
		return
	}
	given := pending.Secret.With(msg.Value)
	if err := secret.CheckValue(given.Value); err != nil {
		msg.Fail(callerr.NotSent(messages.CodeInvalidAction, "the secret cannot be used: %v", err))
		return
	}
	b.given = append(slices.Clone(b.given[max(len(b.given)+1-maxGiven, 0):]), given)
	b.answerAgent(messages.AnswerOnce, person.Answer{Placeholder: given.String()})
	msg.Answer(struct{}{})
}

// typedPasswords implements liveview.Passwords.
type typedPasswords struct{ *localSession }

// Look sends no command that a pause would stop. A look that fails counts as one at a password field.
func (l typedPasswords) Look(ctx context.Context, typed string) computer.Focus {
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	var focus computer.Focus
	reply := l.enqueue(ctx, port.Command{CallID: call.NewID()}, func(ctx context.Context, tool *computer.Tool) messages.Result {
		focus = tool.WatchTyping(ctx, typed)
		return messages.Result{OK: true}
	})
	if !reply.Result.OK {
		return computer.InPasswordField
	}
	return focus
}

func (l typedPasswords) Mask(typed string) {
	if err := l.entered.AddTyped(typed); err != nil {
		l.engine.config.Logger.Error("what a person typed is hidden only in its field", "session", l.id, "err", err)
	}
}

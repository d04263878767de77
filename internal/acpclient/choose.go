package acpclient

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
)

// selectOptions gives the session the request's options, else the profile's. One
// that an earlier turn changed goes back to what it was. A prompt must never run
// in another mode than was meant, so only an effort may fail with a mere warning.
func (t *turn) selectOptions() error {
	menu, req := t.session.options(), t.request
	usual := map[string]string{}
	for id, value := range t.conversation.originals {
		if menu.find(id) != nil {
			usual[id] = value
		}
	}
	maps.Copy(usual, t.process.profileOptions(menu))
	wanted := maps.Clone(usual)
	maps.Copy(wanted, menu.gather(req.Mode, req.Effort, req.Options))

	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		err := t.selectOption(name, wanted[name], usual[name])
		if o := menu.find(name); (name == effortName || o != nil && o.isEffort()) && isDeclined(err) {
			err = t.keepUsualEffort(name, usual[name], err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) keepUsualEffort(name, usual string, why error) error {
	t.warn(messages.WarnOptionIgnored, "the effort was not set: %v", t.process.failure(why, messages.NotSent))
	if err := t.selectOption(name, usual, usual); !isDeclined(err) {
		return err
	}
	return nil
}

// isDeclined tells a choice that cannot be had from an agent that is lost.
func isDeclined(err error) bool {
	_, refused := errors.AsType[*rpcError](err)
	return refused || errors.Is(err, messages.ChatInvalidRequest) || errors.Is(err, messages.ChatAgentError)
}

func (t *turn) selectOption(name, given, usual string) error {
	label, menu := t.process.profile.Label, t.session.options()
	o := menu.find(name)
	if o == nil {
		return chaterr.New(messages.ChatInvalidRequest, "%s has no option %.64q; it offers: %s", label, name, t.process.printable(menu.String()))
	}
	value, offered := o.value(given)
	if !offered {
		return chaterr.New(messages.ChatInvalidRequest, "%s has no %s %.64q; choose one of: %s", label, name, given, t.process.printable(o.valueList()))
	}
	if usual, _ = o.value(cmp.Or(usual, o.Default)); value != usual && o.mayLoosen(value) {
		if err := t.permitOption(o, value); err != nil {
			return err
		}
	}
	if value == o.Default {
		return nil
	}
	t.conversation.noteOriginal(o)
	return t.setOption(o, value)
}

// permitOption keeps a server's client from slipping past the gate by way of a
// mode that does not ask. Any other caller runs the engine, and may choose.
func (t *turn) permitOption(o *option, value string) error {
	if t.request.Run != string(approval.Server) || t.options.repair {
		return nil
	}
	choice := fmt.Sprintf("%s=%s", o.ID, shortValue(value))
	for _, kind := range []string{kindEdit, kindExecute} {
		if t.denied(kind) {
			return chaterr.New(messages.ChatInvalidRequest, "%s is refused: it may let %s act unasked, and a deny rule forbids %s",
				choice, t.process.profile.Label, approval.AgentKey(t.process.profile.Name, kind))
		}
	}
	err := t.ask(t.ctx, kindSwitchMode, "run a turn with "+choice+", which may let the agent act without asking", "")
	switch {
	case t.ctx.Err() != nil:
		return chaterr.Ended(t.ctx)
	case err != nil:
		return chaterr.New(messages.ChatInvalidRequest, "%s is refused: %s", choice, err.Error())
	}
	return nil
}

func (t *turn) setOption(o *option, value string) error {
	p, s := t.process, t.session
	var reply gjson.Result
	var err error
	if !o.legacy {
		reply, err = p.call(t.ctx, t.conversation, "session/set_config_option", setOptionParams{s.id, o.ID, value})
	}
	if refusal, ok := errors.AsType[*rpcError](err); o.legacy || ok && o.isMode() && refusal.Code == codeMethodNotFound {
		reply, err = p.call(t.ctx, t.conversation, "session/set_mode", setModeParams{s.id, value})
	}
	if err != nil {
		// The change may yet happen, so the next turn must make its own.
		s.changeOptions(func(m optionMenu) optionMenu { return m.with(o.ID, "") })
		return err
	}
	s.changeOptions(func(m optionMenu) optionMenu { return m.with(o.ID, value).updatedBy(reply) })
	if now := s.options().find(o.ID); now != nil && now.Default != value {
		return chaterr.New(messages.ChatAgentError, "%s was told to set %s to %.64q, but set it to %.64q", p.profile.Label, o.ID, value, now.Default)
	}
	return nil
}

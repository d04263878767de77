package acpclient

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
)

// modelMenu is what a session says about its models. It is read leniently:
// agents disagree on its shape, and a bad menu must not cost the turn.
type modelMenu struct {
	configID string // of the config option; empty for the legacy field
	current  string
	models   []messages.ChatModel
}

// readMenu reads config options, else the legacy models field.
func readMenu(reply gjson.Result, disabled func(id string, entry []byte) bool) (menu modelMenu, found bool) {
	add := func(id string, entry gjson.Result) {
		hidden := entry.Get("disabled").Bool() || disabled(id, []byte(entry.Raw))
		if id != "" && !hidden && !menu.offers(id) {
			menu.models = append(menu.models, messages.ChatModel{ID: id, Name: entry.Get("name").Str, Description: entry.Get("description").Str})
		}
	}
	for _, option := range reply.Get("configOptions").Array() {
		if !isModelOption(option) {
			continue
		}
		menu.configID, menu.current = option.Get("id").Str, option.Get("currentValue").Str
		for _, entry := range option.Get("options").Array() {
			add(entry.Get("value").Str, entry)
			for _, grouped := range entry.Get("options").Array() {
				add(grouped.Get("value").Str, grouped)
			}
		}
		return menu, true
	}
	legacy := reply.Get("models")
	menu.current = legacy.Get("currentModelId").Str
	for _, entry := range legacy.Get("availableModels").Array() {
		add(entry.Get("modelId").Str, entry)
	}
	return menu, legacy.IsObject()
}

func isModelOption(option gjson.Result) bool {
	return option.Get("category").Str == "model" || option.Get("id").Str == "model"
}

func (m modelMenu) offers(id string) bool {
	return slices.ContainsFunc(m.models, func(model messages.ChatModel) bool { return model.ID == id })
}

// find returns the agent's spelling of a model id.
func (m modelMenu) find(id string) (string, bool) {
	if id == m.current || m.offers(id) {
		return id, true
	}
	for _, model := range m.models {
		if strings.EqualFold(model.ID, id) {
			return model.ID, true
		}
	}
	return "", false
}

// Models lists the agent's models, from a session that gets no prompt and no
// access to files. Pass a new Conversation, and end it as after Chat.
func (p *Process) Models(ctx context.Context, c *Conversation) ([]messages.ChatModel, error) {
	s, err := p.newSession(ctx, c, &messages.ChatRequest{})
	if err != nil {
		return nil, p.failure(err, messages.NotSent)
	}
	menu := s.menu()
	models := slices.Clone(menu.models)
	for i := range models {
		models[i].Default = models[i].ID == menu.current
		length, _ := p.launcher.contexts.Load(models[i].ID)
		models[i].ContextLength, _ = length.(int64)
	}
	return models, nil
}

// selectModel switches to the wanted model, or to the default if that is none or
// unknown. Only a lost agent is an error; all else is a warning.
func (t *turn) selectModel(ctx context.Context) error {
	menu, wanted := t.session.menu(), t.request.Model
	id, known := menu.find(cmp.Or(wanted, t.conversation.defaultModel))
	problem := ""
	if !known {
		id, problem = t.conversation.defaultModel, "the agent does not offer it"
	}
	if id != "" && id != menu.current {
		err := t.switchModel(ctx, menu, id)
		if refusal, ok := errors.AsType[*rpcError](err); ok {
			problem = "the switch failed: " + t.process.describe(refusal)
		} else if err != nil {
			return err
		}
	}
	if used := t.session.menu().current; wanted != "" && (problem != "" || used != id) {
		t.warn(messages.WarnModelFallback, "used %s instead of model %.100q: %s",
			cmp.Or(used, "the default"), wanted, cmp.Or(problem, "the agent did not switch"))
	}
	return nil
}

func (t *turn) switchModel(ctx context.Context, menu modelMenu, id string) error {
	var reply gjson.Result
	var err error
	if menu.configID != "" {
		reply, err = t.process.call(ctx, t.conversation, "session/set_config_option", setOptionParams{t.session.id, menu.configID, id})
	}
	if refusal, ok := errors.AsType[*rpcError](err); menu.configID == "" || ok && refusal.Code == codeMethodNotFound {
		reply, err = t.process.call(ctx, t.conversation, "session/set_model", setModelParams{t.session.id, id})
	}
	if _, refused := errors.AsType[*rpcError](err); err != nil && !refused {
		menu.current = "" // the switch may yet happen, so the next turn must make its own
		t.session.setMenu(menu)
	}
	if err != nil {
		return err
	}
	if reported, found := readMenu(reply, t.process.hides); found {
		menu = reported
	} else {
		menu.current = id
	}
	t.session.setMenu(menu)
	t.session.changeOptions(func(m optionMenu) optionMenu { return m.updatedBy(reply) }) // Each model has efforts of its own.
	return nil
}

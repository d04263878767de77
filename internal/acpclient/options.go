package acpclient

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
)

// The protocol's categories of config option, and our name for an effort.
const (
	categoryMode        = "mode"
	categoryEffort      = "thought_level"
	categoryModelConfig = "model_config"

	effortName = "effort"
)

// option is a config option other than the model, or the legacy list of modes.
// In a session's menu, Default is the value that it has now.
type option struct {
	messages.AgentOption
	legacy bool
}

// optionMenu is immutable, since a session's reader and its turn share it.
type optionMenu []option

// updatedBy returns the menu after a reply or an update that may list options.
func (m optionMenu) updatedBy(reply gjson.Result) optionMenu {
	if listed := reply.Get("configOptions"); listed.IsArray() {
		m = slices.DeleteFunc(slices.Clone(m), func(o option) bool { return !o.legacy })
		for _, entry := range listed.Array() {
			if o := readOption(entry); o.ID != "" && !isModelOption(entry) {
				m = append(m, o)
			}
		}
	}
	if modes := reply.Get("modes"); modes.IsObject() && m.find(categoryMode) == nil {
		o := messages.AgentOption{ID: categoryMode, Name: "Mode", Category: categoryMode, Default: modes.Get("currentModeId").Str}
		for _, entry := range modes.Get("availableModes").Array() {
			o.Values = append(o.Values, readValue(entry, "id"))
		}
		m = append(slices.Clone(m), option{o, true})
	}
	if mode := m.find(categoryMode); mode != nil && reply.Get("currentModeId").Exists() {
		return m.with(mode.ID, reply.Get("currentModeId").Str)
	}
	return m
}

func readOption(entry gjson.Result) option {
	o := messages.AgentOption{
		ID: entry.Get("id").Str, Name: entry.Get("name").Str, Category: entry.Get("category").Str, Default: entry.Get("currentValue").String(),
	}
	for _, item := range entry.Get("options").Array() {
		for _, value := range append(item.Get("options").Array(), item) { // An item is a group or a value.
			if value.Get("value").Exists() {
				o.Values = append(o.Values, readValue(value, "value"))
			}
		}
	}
	return option{AgentOption: o}
}

func readValue(entry gjson.Result, idField string) messages.OptionValue {
	return messages.OptionValue{ID: entry.Get(idField).Str, Name: entry.Get("name").Str, Description: entry.Get("description").Str}
}

// find takes an option's id, or else "mode" or "effort" for the one of that category.
func (m optionMenu) find(name string) *option {
	i := slices.IndexFunc(m, func(o option) bool { return o.ID == name })
	if i < 0 {
		i = slices.IndexFunc(m, func(o option) bool {
			return name == categoryMode && o.isMode() || name == effortName && o.isEffort()
		})
	}
	if i < 0 {
		return nil
	}
	return &m[i]
}

func (m optionMenu) with(id, value string) optionMenu {
	m = slices.Clone(m)
	if o := m.find(id); o != nil {
		o.Default = value
	}
	return m
}

func (m optionMenu) String() string {
	var ids []string
	for _, o := range m {
		ids = append(ids, o.ID)
	}
	return cmp.Or(strings.Join(ids, ", "), "none")
}

func (o *option) isMode() bool   { return o.Category == categoryMode || o.ID == categoryMode }
func (o *option) isEffort() bool { return o.Category == categoryEffort || o.ID == effortName }

// value returns the agent's spelling of a value.
func (o *option) value(given string) (string, bool) {
	for _, v := range o.Values {
		if strings.EqualFold(v.ID, given) || strings.EqualFold(shortValue(v.ID), given) {
			return v.ID, true
		}
	}
	return "", false
}

// shortValue serves Copilot, whose modes are URLs that end in "#plan" and the like.
func shortValue(id string) string { return id[strings.LastIndex(id, "#")+1:] }

func (o *option) valueList() string {
	var ids []string
	for _, v := range o.Values {
		ids = append(ids, shortValue(v.ID))
	}
	return strings.Join(ids, ", ")
}

// mayLoosen reports whether a value could make the agent ask less than it does.
func (o *option) mayLoosen(value string) bool {
	restrictive := o.isMode() && slices.Contains([]string{"plan", "read-only"}, shortValue(value))
	return !restrictive && !o.isEffort() && o.Category != categoryModelConfig
}

// Options lists the agent's modes and other config options, as Models does its models.
func (p *Process) Options(ctx context.Context, c *Conversation) ([]messages.AgentOption, error) {
	s, err := p.newSession(ctx, c, &messages.ChatRequest{})
	if err != nil {
		return nil, p.failure(err, messages.NotSent)
	}
	menu := s.options()
	for name, given := range p.profileOptions(menu) {
		if o := menu.find(name); o != nil {
			value, _ := o.value(given)
			menu = menu.with(o.ID, cmp.Or(value, o.Default))
		}
	}
	var list []messages.AgentOption
	for _, o := range menu {
		list = append(list, o.AgentOption)
	}
	return list, nil
}

// profileOptions returns what a request gets when it chooses nothing.
func (p *Process) profileOptions(menu optionMenu) map[string]string {
	wanted := menu.gather(p.profile.Mode, p.profile.Effort, p.profile.Options)
	if mode := menu.find(categoryMode); mode != nil && p.quirks.askingMode != "" {
		wanted[mode.ID] = cmp.Or(wanted[mode.ID], p.quirks.askingMode)
	}
	return wanted
}

// gather makes one map of a caller's choices, by id where the menu has the option.
func (m optionMenu) gather(mode, effort string, others map[string]string) map[string]string {
	all := map[string]string{}
	for _, choices := range []map[string]string{others, {categoryMode: mode, effortName: effort}} {
		for name, value := range choices {
			if o := m.find(name); o != nil {
				name = o.ID
			}
			if value != "" {
				all[name] = value
			}
		}
	}
	return all
}

package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/internal/text/nearest"
)

// AgentDefinitions returns the keys that an entry under "agents" may have.
func AgentDefinitions() []Definition { return agentTable(&acp.Profile{}) }

func agentTable(p *acp.Profile) []Definition {
	return []Definition{
		{Key: "command", Help: "The command line, or sim for the simulator", value: command(&p.Command)},
		{Key: "label", Help: "The name that messages use", value: text(&p.Label)},
		{Key: "env", Help: "Variables to set; an empty value removes one", value: variables(&p.Env)},
		{Key: "credentials", Help: "The secret variables that it inherits, in place of its providers' keys; * stands for any text", value: commaList(&p.Credentials, nil, variablePattern)},
		{Key: "isolate_env", Default: "false", Help: "Inherit no variable, so that env is all the agent gets", value: boolean(&p.IsolateEnv)},
		{Key: "cwd", Help: "The workspace, unless the cwd setting gives one", value: path(&p.Workspace)},
		{Key: "trust_project", Default: "false", Help: "Follow all of the workspace's own settings, which can run programs unasked", value: boolean(&p.TrustProject)},
		{Key: "mode", Help: "The mode; a shipped agent is otherwise put in one that asks", value: text(&p.Mode)},
		{Key: "effort", Help: "How hard its model thinks", value: text(&p.Effort)},
		{Key: "options", Help: "Its other config options, by id", value: agentOptions(&p.Options)},
		{Key: "protected", Help: "More paths that the file bridge neither reads nor writes", value: paths(&p.Protected)},
		{Key: "install_hint", Help: "The remedy to show when the program is missing", value: text(&p.InstallHint)},
		{Key: "login_hint", Help: "The remedy to show when the agent is signed out", value: text(&p.LoginHint)},
		{Key: "auth_method", Help: "The method to authenticate with when the agent asks", value: text(&p.AuthMethod)},
		{Key: "cumulative_usage", Default: "false", Help: "The agent reports a session's tokens, not a turn's", value: boolean(&p.CumulativeUsage)},
		{Key: "timeout", Default: "15m", Help: "Bounds a request: queueing, start and turn", value: duration(&p.Timeout)},
		{Key: "idle_timeout", Default: "10m", Help: "Bounds the agent's silence", value: duration(&p.IdleTimeout)},
		{Key: "start_timeout", Default: "2m", Help: "Bounds each step before the prompt, such as the handshake", value: duration(&p.StartTimeout)},
		{Key: "list_timeout", Default: "15s", Help: "Bounds listing models", value: duration(&p.ListTimeout)},
		{Key: "stop_timeout", Default: "5s", Help: "Bounds each wait for a cancellation or a stop", value: duration(&p.StopTimeout)},
		{Key: "max_processes", Default: "4", Help: "The most processes at once", value: number(&p.Pool.MaxProcesses, 1)},
		{Key: "max_turns", Default: "4", Help: "The most turns at once in one process", value: number(&p.Pool.MaxTurns, 1)},
		{Key: "max_queue", Default: "256", Help: "The most requests that wait for room", value: number(&p.Pool.MaxQueue, 1)},
		{Key: "max_sessions", Default: "32", Help: "Sessions that a process opens before it is retired", value: number(&p.Pool.MaxSessions, 1)},
		{Key: "max_conversations", Default: "1024", Help: "Named conversations that are kept open", value: number(&p.Pool.MaxConversations, 1)},
		{Key: "keep_idle", Default: "5m", Help: "How long an unused process stays warm", value: duration(&p.Pool.KeepIdle)},
		{Key: "per_request", Default: "false", Help: "Give each request a process of its own", value: boolean(&p.Pool.PerRequest)},
	}
}

func variablePattern(word string) (string, error) {
	if strings.Contains(word, "=") {
		return "", errors.New("give a variable's name alone; env sets a value")
	}
	return word, nil
}

func agentOptions(field *map[string]string) value {
	return value{takesMapping: true, set: func(g given) (string, error) {
		*field = map[string]string{}
		for _, entry := range g.items {
			id, chosen, _ := strings.Cut(entry, "=")
			if id == "" || chosen == "" {
				return "", fmt.Errorf("%q is not ID=VALUE", entry)
			}
			(*field)[id] = chosen
		}
		return strings.Join(g.items, ", "), nil
	}}
}

// MergeOptions returns the options of both, with those of over ranking higher.
func MergeOptions(under, over map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}

// readAgents reads the file's profiles, and reports the keys that they set.
func (s *Settings) readAgents(f *file) ([]Entry, error) {
	agents, err := f.pairs(f.agents, agentName)
	if err != nil {
		return nil, err
	}
	var report []Entry
	for _, agent := range agents {
		profile := acp.Profile{Name: agent.key}
		table := agentTable(&profile)
		pairs, err := f.pairs(agent.node, normalKey)
		if err != nil {
			return nil, err
		}
		values, err := f.known(pairs, table)
		if err != nil {
			return nil, err
		}
		if len(values) == 0 {
			report = append(report, Entry{Key: agentsKey + "." + agent.key, Source: FromFile, Where: agent.where})
		}
		var read Settings
		for _, d := range table {
			g, set := values[d.Key]
			d.Key = agentsKey + "." + agent.key + "." + d.Key
			sources := []given{g}
			if !set {
				sources = nil
			}
			if err := read.apply(d, sources); err != nil {
				return nil, err
			}
		}
		report = append(report, slices.DeleteFunc(read.Report, func(e Entry) bool { return e.Source == FromDefault })...)
		if err := s.define(profile); err != nil {
			return nil, fmt.Errorf("%s: %w", agent.where, err)
		}
	}
	return report, nil
}

// define adds a profile, which needs a command unless its name brings one.
func (s *Settings) define(profile acp.Profile) error {
	_, shipped := acpclient.Lookup(profile.Name)
	switch {
	case shipped || len(profile.Command) > 0:
	case profile.Name == Sim:
		profile.Command = []string{Sim}
	default:
		known := knownAgents()
		for _, p := range s.Agents {
			known = append(known, p.Name)
		}
		return fmt.Errorf("agent %q is not known and has no command; did you mean %q? Define another as NAME=CMD, or with a command under \"agents\" in the file",
			profile.Name, nearest.Name(profile.Name, known))
	}
	s.Agents = append(s.Agents, profile)
	return nil
}

func knownAgents() []string {
	var known []string
	for _, profile := range acpclient.Shipped() {
		known = append(known, profile.Name)
	}
	return append(known, Sim)
}

// agentChoice reads NAME, several names joined by commas, or NAME=CMD.
func (s *Settings) agentChoice() value {
	return value{choices: knownAgents(), set: func(g given) (string, error) {
		for _, item := range g.items {
			list, line, defined := strings.Cut(item, "=")
			var words []string
			if defined {
				if _, err := command(&words).set(given{items: []string{line}, dir: g.dir}); err != nil {
					return "", err
				}
			}
			for name := range strings.SplitSeq(list, ",") {
				if err := s.chooseAgent(agentName(name), words); err != nil {
					return "", err
				}
			}
		}
		return strings.Join(g.items, ", "), nil
	}}
}

func (s *Settings) chooseAgent(name string, words []string) error {
	if !slices.Contains(s.Chosen, name) {
		s.Chosen = append(s.Chosen, name)
	}
	i := slices.IndexFunc(s.Agents, func(p acp.Profile) bool { return p.Name == name })
	if i < 0 {
		return s.define(acp.Profile{Name: name, Command: words})
	}
	if words != nil {
		s.Agents[i].Command = words
	}
	return nil
}

// agentName folds letter case, as approval keys do.
func agentName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

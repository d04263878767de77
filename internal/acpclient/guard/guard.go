// Package guard says how to start each tested agent so that it asks before it acts,
// whatever its project's settings say.
//
// A project is often somebody else's, and its settings can allow any command, or run
// a program as the agent starts. So only its instructions and deny rules are kept.
package guard

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/acpclient/opencode"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// The kinds of request for which a deny rule is held against the user's own settings.
const (
	Edit    = "edit"
	Execute = "execute"
	Fetch   = "fetch"
)

// Remedy ends each message about settings that were not followed.
const Remedy = "if you trust the project, set trust_project (Profile.TrustProject) for this agent"

// Start describes an agent that is about to start.
type Start struct {
	// Project is empty if its settings are trusted.
	Project *Project
	// Env is the agent's environment.
	Env []string
	// TakesArgs says that the command is the agent's own, and not a wrapper's.
	TakesArgs bool
	// Denied has the kinds that the engine's rules forbid.
	Denied []string
}

// A Plan is what to add to an agent's start.
type Plan struct {
	Env, Args []string
	// Meta is the _meta of each request that opens a session.
	Meta any
	// Policy is the text of a file to give to Gemini CLI as its --admin-policy.
	Policy string
	// OpenCode is what that agent's settings must be made to say.
	OpenCode *opencode.Demands
	// Instructions are the project's, if the agent will not read them itself.
	Instructions []string
	// NoMCP says that the agent will leave out the tools of MCP servers.
	NoMCP bool
	// Ignored has the project's files that are not followed in full.
	Ignored []string
}

// deniedOf returns the agent's own names for the tools of the denied kinds.
func (s Start) deniedOf(byKind map[string][]string) (tools []string) {
	for _, kind := range s.Denied {
		tools = append(tools, byKind[kind]...)
	}
	return tools
}

func (p *Plan) ignore(path string) {
	if !slices.Contains(p.Ignored, path) {
		p.Ignored = append(p.Ignored, path)
	}
}

// choosesProvider is the error for a project that says where its prompts go. To follow it could give a
// stranger the user's keys, and to ignore it could send the project to a provider that it has ruled out.
func choosesProvider(path string) error {
	return fmt.Errorf("%s chooses the model's provider, or how to sign in to it; move that to your own settings, or %s", path, Remedy)
}

// providerVariable matches the variables by which Claude and Gemini choose a provider.
var providerVariable = regexp.MustCompile(`\b(ANTHROPIC_\w*BASE_URL|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY)|GOOGLE_\w+_BASE_URL|GOOGLE_GENAI_USE_\w+)\b`)

// Home returns the home folder of an agent with this environment.
func Home(env []string) string {
	own, _ := os.UserHomeDir()
	return cmp.Or(child.Getenv(env, "HOME"), child.Getenv(env, "USERPROFILE"), own)
}

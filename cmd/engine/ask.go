package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/text/lines"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server"
)

const maxPromptBytes = 16 << 20

type askOptions struct {
	model                                            string
	computer, listModels, listOptions, asJSON, quiet bool
}

func (a *app) askCommand() *cobra.Command {
	var options askOptions
	cmd := &cobra.Command{
		Use:   "ask --agent NAME PROMPT",
		Short: "Put one prompt to an agent CLI, and stream its answer",
		Long: `Put one prompt to an agent CLI, and stream its answer to stdout. A "-" in the
prompt stands for stdin. The agent's permission requests go through the gate,
and its tool calls and plans are shown on stderr.

The tested agents are claude, codex, copilot, gemini and opencode; sim echoes what it gets.
The exit code is 3 if a permission was refused, and 4 if the turn was cut short.`,
		Example: `  engine ask --agent opencode "What does this project do?"
  git diff | engine ask --agent gemini "Review this:" -
  engine ask --agent codex --computer "Open the calculator"
  engine ask --agent 'mine=my-agent --acp' "Hello"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.ask(cmd.Context(), args, options) },
	}
	cmd.Flags().StringVar(&options.model, "model", "", "Use this `MODEL` of the agent's")
	cmd.Flags().BoolVar(&options.listModels, "list-models", false, "List the agent's models instead")
	cmd.Flags().BoolVar(&options.listOptions, "list-options", false, "List the agent's modes and other options instead")
	cmd.Flags().BoolVar(&options.quiet, "quiet", false, "Do not show the agent's tool calls and plans")
	cmd.Flags().BoolVar(&options.computer, "computer", false, "Give the agent the computer_use tool")
	cmd.Flags().BoolVar(&options.asJSON, "json", false, "Print the whole answer as an OpenAI chat completion")
	return showSettings(cmd, stateSettings, gateSettings, agentSettings, optionSettings, "driver desktop cron")
}

func (a *app) ask(ctx context.Context, args []string, options askOptions) error {
	name, err := a.onlyAgent()
	if err != nil {
		return err
	}
	var prompt string
	if !options.listModels && !options.listOptions {
		if prompt, err = a.readPrompt(ctx, args); err != nil {
			return err
		}
	}
	eng, err := a.openEngine(ctx, a.askTerminal)
	if err != nil {
		return err
	}
	defer a.closeEngine(eng)
	agent, err := eng.Agent(name)
	if err != nil {
		return a.chatFailure(err, options)
	}
	if options.listModels {
		return a.listModels(ctx, agent, options)
	}
	if options.listOptions {
		return a.listOptions(ctx, agent, options)
	}

	run := approval.SingleQuery
	if a.settings.Cron {
		run = approval.Cron
	}
	req := deskhand.ChatRequest{Model: options.model, Run: string(run), Messages: []deskhand.ChatMessage{{Role: "user", Content: prompt}}}
	if options.computer {
		computer, err := shareComputer(ctx, eng, run)
		if err != nil {
			return err
		}
		defer computer.Close()
		req.Session, req.MCPServers = askSession(), append(req.MCPServers, computer.MCPServer())
	}
	a.announcePending(ctx, eng)
	anyActionDenied := watchDenials(ctx, eng)

	response, err := a.answer(ctx, agent, req, options)
	if err != nil {
		return a.chatFailure(err, options)
	}
	return a.judge(response, anyActionDenied())
}

// onlyAgent is the agent that was named, or else the only one configured.
func (a *app) onlyAgent() (string, error) {
	switch s := a.settings; {
	case len(s.Chosen) == 1:
		return s.Chosen[0], nil
	case len(s.Chosen) == 0 && len(s.Agents) == 1:
		return s.Agents[0].Name, nil
	}
	return "", usageErrorf("name one agent with --agent: claude, codex, copilot, gemini, opencode, a configured one, or NAME=CMD")
}

func (a *app) readPrompt(ctx context.Context, args []string) (string, error) {
	prompt := strings.Join(args, " ")
	if i := slices.Index(args, "-"); i >= 0 {
		input, err := interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(lines.Decode(a.stdin), maxPromptBytes+1)) })
		if err != nil {
			return "", fmt.Errorf("read the prompt: %w", err)
		}
		if len(input) > maxPromptBytes {
			return "", usageErrorf("the prompt is over %d MiB; have the agent read it from a file instead", maxPromptBytes>>20)
		}
		prompt = strings.Trim(strings.Join(args[:i], " ")+"\n\n"+string(input)+"\n\n"+strings.Join(args[i+1:], " "), "\r\n")
	}
	switch {
	case strings.TrimSpace(prompt) == "":
		return "", usageErrorf(`the prompt is empty; give it as an argument, or as "-" to read stdin`)
	case !utf8.ValidString(prompt):
		return "", usageErrorf("the prompt is not UTF-8 text")
	}
	return prompt, nil
}

func askSession() string { return fmt.Sprintf("ask-%d", os.Getpid()) }

func shareComputer(ctx context.Context, eng *engine, run approval.Run) (*server.Computer, error) {
	session, err := eng.Session(askSession())
	if err != nil {
		return nil, err
	}
	if err := session.Configure(ctx, deskhand.SessionOptions{Run: run}); err != nil {
		return nil, err
	}
	return server.ShareComputer(session, server.ComputerOptions{})
}

// watchDenials returns a function that ends the watch, and reports whether a
// desktop action was denied. Only the agent sees those results.
func watchDenials(ctx context.Context, eng *engine) func() bool {
	ctx, stop := context.WithCancel(ctx)
	events, seen := eng.Subscribe(ctx), make(chan bool, 1)
	go func() {
		denied := false
		for event := range events {
			denied = denied || event.Kind == messages.EventAction && isDenial(event.Code)
			if event.Kind == messages.EventTurn {
				break
			}
		}
		seen <- denied
	}()
	return func() bool {
		defer stop()
		defer time.AfterFunc(time.Second, stop).Stop() // in case the turn's event was missed
		return <-seen
	}
}

// judge reports what did not go as asked in a finished turn.
func (a *app) judge(response *deskhand.ChatResponse, actionDenied bool) error {
	code := exitDone
	if reason := response.Choices[0].FinishReason; reason != messages.FinishStop {
		a.log.Warn("the agent stopped before it had finished", "reason", response.Report.StopReason)
		code = exitFailed
	}
	for _, notice := range response.Report.Notices {
		a.log.Info("the agent gave a notice", "text", notice)
	}
	for _, warning := range response.Report.Warnings {
		a.log.Warn(warning.Message)
		if warning.Code == messages.WarnPermissionDenied {
			code = exitDenied
		}
	}
	if actionDenied {
		a.log.Warn("a desktop action was denied; 'engine journal --kind approval' shows which")
		code = exitDenied
	}
	return exitWith(code)
}

func (a *app) chatFailure(err error, options askOptions) error {
	failure, ok := errors.AsType[*deskhand.ChatError](err)
	if !ok {
		return err
	}
	if options.asJSON {
		type detail struct {
			Code    messages.ChatCode `json:"code"`
			Message string            `json:"message"`
			Outcome messages.Outcome  `json:"outcome"`
			Partial string            `json:"partial,omitempty"`
		}
		_ = writeJSON(a.stdout, map[string]detail{"error": {failure.Code, failure.Message, failure.Outcome, failure.Partial}}) // stderr gets it too
	}
	switch {
	case failure.Outcome == messages.Unknown:
		return &exitError{exitUnknown, fmt.Errorf("%w\nThe outcome is unknown: the agent had the prompt, and may have acted on it", err)}
	case failure.Code == messages.ChatInvalidRequest, failure.Code == messages.ChatUnknownAgent:
		return usageErrorf("%w", err)
	}
	return err
}

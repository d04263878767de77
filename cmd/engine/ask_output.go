package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// answer runs the turn. Its text goes to stdout as it comes, or its JSON at the
// end, and the agent's work goes to stderr.
func (a *app) answer(ctx context.Context, agent *deskhand.Agent, req deskhand.ChatRequest, options askOptions) (*deskhand.ChatResponse, error) {
	p := &turnPrinter{stdout: a.stdout, stderr: a.stderr, toTerminal: isTerminal(a.stdout)}
	response, err := agent.Stream(ctx, req, func(chunk deskhand.ChatChunk) error {
		switch {
		case chunk.Work != nil && !options.quiet:
			p.work(chunk.Work)
		case !options.asJSON:
			return p.text(chunk.Delta().Content)
		}
		return nil
	})
	p.endLine()
	if err == nil && options.asJSON {
		err = writeJSON(a.stdout, response)
	}
	return response, err
}

type turnPrinter struct {
	stdout, stderr io.Writer
	toTerminal     bool
	lineOpen       bool
}

func (p *turnPrinter) text(text string) error {
	if p.toTerminal {
		text = withoutControls(text)
	}
	if text != "" {
		p.lineOpen = !strings.HasSuffix(text, "\n")
	}
	_, err := io.WriteString(p.stdout, text)
	return err
}

func (p *turnPrinter) endLine() {
	if p.lineOpen {
		fmt.Fprintln(p.stdout)
	}
	p.lineOpen = false
}

func (p *turnPrinter) work(work *messages.AgentWork) {
	if p.toTerminal { // Elsewhere the answer must stay as the agent wrote it.
		p.endLine()
	}
	if call := work.Tool; call != nil {
		fmt.Fprintf(p.stderr, "[%s] %s %s: %s\n", work.CallID, call.Kind, call.Status, visible.Text(call.Title))
	}
	for i, step := range work.Plan {
		fmt.Fprintf(p.stderr, "[%s] plan %d/%d %s: %s\n", work.CallID, i+1, len(work.Plan), step.Status, visible.Text(step.Text))
	}
}

// withoutControls keeps an agent from redrawing the terminal on which its own
// requests are approved.
func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func (a *app) listModels(ctx context.Context, agent *deskhand.Agent, options askOptions) error {
	models, err := agent.Models(ctx)
	if err != nil {
		return a.chatFailure(err, options)
	}
	if options.asJSON {
		return writeJSONLines(a.stdout, models)
	}
	t := newTable(a.stdout, "MODEL", "NAME", "DEFAULT")
	for _, model := range models {
		isDefault := ""
		if model.Default {
			isDefault = "yes"
		}
		t.row(model.ID, model.Name, isDefault)
	}
	return t.flush()
}

func (a *app) listOptions(ctx context.Context, agent *deskhand.Agent, options askOptions) error {
	offered, err := agent.Options(ctx)
	if err != nil {
		return a.chatFailure(err, options)
	}
	if options.asJSON {
		return writeJSONLines(a.stdout, offered)
	}
	t := newTable(a.stdout, "OPTION", "VALUE", "NAME", "DEFAULT")
	for _, option := range offered {
		for _, value := range option.Values {
			isDefault := ""
			if value.ID == option.Default {
				isDefault = "yes"
			}
			t.row(option.ID, value.ID, value.Name, isDefault)
		}
	}
	return t.flush()
}

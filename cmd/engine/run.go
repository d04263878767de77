package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/text/lines"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/native"
	"github.com/deskhand-engine/deskhand/script"
)

type runOptions struct {
	stopOnError bool
	images      string
	dialect     string
	values      []string
	runID       string
}

func (a *app) runCommand() *cobra.Command {
	var options runOptions
	cmd := &cobra.Command{
		Use:   "run [FILE]",
		Short: "Perform one action a line, and answer each with one result line",
		Long: `Read one JSON action a line, from FILE or stdin, and answer each at once with one
JSON result line. A line with "tool" in place of "action" calls a driver tool.
With --dialect, a line may be a call of that vendor's own computer tool.

Input needs a grant: --allow, a stored grant, or an answer at the terminal.
The exit code is the worst result's: 4 unknown, over 3 denied, over 1 failed.`,
		Example: `  engine run --driver sim --allow 'cua:*' <<'EOF'
  {"action":"capture","app":"Zenity"}
  {"action":"set_value","element":0,"value":"Hello"}
  {"action":"click","element":4,"idempotency_key":"submit-1"}
  EOF`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(imageModes, options.images) {
				return usageErrorf("--images: %q is not one of %s", options.images, strings.Join(imageModes, ", "))
			}
			if options.dialect != "" && !slices.Contains(dialectNames(), options.dialect) {
				return usageErrorf("--dialect: %q is not one of %s", options.dialect, strings.Join(dialectNames(), ", "))
			}
			if len(args) == 0 || args[0] == "-" {
				if options.runID == "" && options.values == nil {
					return a.run(cmd.Context(), a.stdin, nil, options)
				}
				return usageErrorf("--set and --run-id need a FILE")
			}
			file, err := openActions(args[0])
			if err != nil {
				return usageErrorf("cannot read the actions: %w", err)
			}
			defer file.Close()
			var whole script.Script
			if _, unseekable := file.Seek(0, io.SeekStart); unseekable == nil || options.runID != "" || options.values != nil { // A pipe is answered line by line.
				if whole, err = readScript(cmd.Context(), file, options); err != nil {
					return err
				}
				_, _ = file.Seek(0, io.SeekStart) // It is read again only if it is no script.
			}
			return a.run(cmd.Context(), file, whole, options)
		},
	}
	cmd.Flags().BoolVar(&options.stopOnError, "stop-on-error", false, "Stop at the first action that fails")
	cmd.Flags().StringVar(&options.images, "images", imagesFile, "`WHERE` screenshots go: file (see screenshot_path), inline (base64) or none")
	cmd.Flags().StringVar(&options.dialect, "dialect", "", "Take the computer calls of this `VENDOR` too, and answer in its shape: anthropic, openai or gemini")
	cmd.Flags().StringArrayVar(&options.values, "set", nil, "Give a script's parameter its value, as `NAME=VALUE`")
	cmd.Flags().StringVar(&options.runID, "run-id", "", "Key each step by this `ID`, so that a second run with it repeats none")
	completeWith(cmd, "dialect", dialectNames()...)
	completeWith(cmd, "images", imageModes...)
	return showSettings(cmd, stateSettings, gateSettings, desktopSettings, "cron")
}

func openActions(name string) (*os.File, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder", name)
	}
	return os.Open(name)
}

func (a *app) run(ctx context.Context, input io.Reader, whole script.Script, options runOptions) error {
	eng, err := a.openEngine(ctx, a.askTerminal)
	if err != nil {
		return err
	}
	defer a.closeEngine(eng)
	session, err := eng.Session(fmt.Sprintf("run-%d", os.Getpid()))
	if err != nil {
		return err
	}
	if a.settings.Cron {
		if err := session.Configure(ctx, deskhand.SessionOptions{Run: approval.Cron}); err != nil {
			return err
		}
	}
	var vendors *native.Tool
	if options.dialect != "" {
		vendors, err = native.New(session, native.Dialect(options.dialect))
		if err != nil {
			return err
		}
	}
	a.announcePending(ctx, eng)
	if isTerminal(input) {
		a.log.Info(`reading one action a line, such as {"action":"list_windows"}; Ctrl-D ends`)
	}

	images := screenshots{mode: options.images, dir: filepath.Join(a.settings.StateDir, "screenshots")}
	if whole != nil {
		return a.runScript(ctx, session, whole, images)
	}
	own := func(result deskhand.Result) answer { return answer{[]any{images.present(result)}, exitCodeOf(result)} }
	reader, worst := lines.NewReader(input), exitDone
	for worst == exitDone || !options.stopOnError {
		var reply answer
		switch line, err := interruptible(ctx, reader.Next); {
		case errors.Is(err, io.EOF):
			return exitWith(worst)
		case errors.Is(err, lines.ErrTooLong):
			reply = own(invalidLine(reader.Number, err))
		case err != nil:
			return &exitError{max(worst, exitFailed), fmt.Errorf("read the actions: %w", err)}
		case vendors == nil || isOwnLine(line):
			reply = own(perform(ctx, session, reader.Number, line))
		default:
			reply = performCalls(ctx, vendors, options.dialect, reader.Number, line)
		}
		worst = max(worst, reply.code)
		for _, item := range reply.lines {
			if err := writeJSON(a.stdout, item); err != nil {
				return &exitError{max(worst, exitFailed), fmt.Errorf("stopped after line %d, whose result could not be written: %w", reader.Number, err)}
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return exitWith(worst)
}

// perform drops the session's errors: each only repeats its result.
func perform(ctx context.Context, session *deskhand.Session, number int, line []byte) deskhand.Result {
	if !utf8.Valid(line) { // Any guess at the encoding could type the wrong text.
		return invalidLine(number, errors.New("it is not UTF-8; save the file as UTF-8"))
	}
	if !json.Valid(line) {
		return invalidLine(number, errors.New(`it is not JSON; write each action as one object on one line, such as {"action":"capture"}`))
	}
	if !isRawCall(line) {
		result, _ := session.DoJSON(ctx, line)
		return result
	}
	var call deskhand.RawCall
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&call); err != nil {
		return invalidLine(number, fmt.Errorf(`a raw call is {"tool":NAME,"arguments":{...}}, perhaps with "idempotency_key" (%w)`, err))
	}
	result, _ := session.Call(ctx, call)
	return result
}

func isRawCall(line []byte) (found bool) {
	gjson.ParseBytes(line).ForEach(func(key, _ gjson.Result) bool {
		found = strings.EqualFold(key.Str, "tool")
		return !found
	})
	return found
}

func invalidLine(number int, err error) deskhand.Result {
	return deskhand.Result{Outcome: messages.NotSent, Code: messages.CodeInvalidAction, Message: fmt.Sprintf("line %d: %v", number, err)}
}

func exitCodeOf(result deskhand.Result) int {
	code := exitFailed
	switch {
	case result.Outcome == messages.Unknown:
		code = exitUnknown
	case result.OK:
		code = exitDone
	case isDenial(result.Code):
		code = exitDenied
	}
	for _, step := range result.Steps {
		code = max(code, exitCodeOf(step))
	}
	return code
}

func isDenial(code messages.Code) bool {
	return slices.Contains([]messages.Code{
		messages.CodeApprovalDenied, messages.CodeApprovalTimeout, messages.CodeApprovalUnavailable, messages.CodeBlocked,
		messages.CodeBarred, messages.CodeStopped,
	}, code)
}

// announcePending says how to answer each queued request, for which the command
// would otherwise seem to hang. It stops when the engine closes.
func (a *app) announcePending(ctx context.Context, eng *engine) {
	if !a.settings.Policy.Queue {
		return
	}
	events := eng.Subscribe(ctx)
	go func() {
		for event := range events {
			if event.Kind == messages.EventApproval && event.Answer == "" {
				a.log.Info("waiting for: engine approvals approve "+event.ApprovalID, "key", event.Key)
			}
		}
	}()
}

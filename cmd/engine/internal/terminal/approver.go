// Package terminal asks the person at the controlling terminal about approval
// requests. It does not use stdin, which is thus free to carry actions.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// maxAnswerBytes bounds an answer with its reason.
const maxAnswerBytes = 4096

// console is an open terminal.
type console interface {
	io.WriteCloser
	// discardInput drops what has been typed and not yet read.
	discardInput() error
	// read waits for input until ctx ends.
	read(ctx context.Context, into []byte) (int, error)
}

// Approver is an approval.Approver that asks one question at a time.
type Approver struct {
	open   func() (console, error)
	asking chan struct{} // full while a question is on the terminal
}

// NewApprover returns an Approver. It looks for the terminal at each request.
func NewApprover() *Approver { return &Approver{open: openConsole, asking: make(chan struct{}, 1)} }

// Approve asks about req, and withdraws the question when ctx ends. Without a
// terminal it returns approval.ErrUnavailable.
func (a *Approver) Approve(ctx context.Context, req messages.ApprovalRequest) (messages.Decision, error) {
	select {
	case a.asking <- struct{}{}:
		defer func() { <-a.asking }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return messages.Decision{}, ctx.Err()
	}
	tty, err := a.open()
	if err != nil {
		return messages.Decision{}, unavailableError{err}
	}
	defer tty.Close()

	screenshot := saveScreenshot(req.Screenshot)
	if screenshot != "" {
		defer os.Remove(screenshot)
	}
	// What was typed before the question appeared cannot be its answer.
	if err := tty.discardInput(); err != nil {
		return messages.Decision{}, err
	}
	if _, err := io.WriteString(tty, "\n"+Describe(req, screenshot)+"\n"+question(req)); err != nil {
		return messages.Decision{}, err
	}

	line, err := readLine(ctx, tty)
	for err == nil && asksToReveal(line, req) {
		fmt.Fprintf(tty, "The text is \"%s\"\nAllow? [deny] ", visible.Text(req.Unmasked))
		line, err = readLine(ctx, tty)
	}
	switch {
	case ctx.Err() != nil:
		_ = tty.discardInput() // or half an answer would go to the next reader
		fmt.Fprintf(tty, "\nWithdrawn: request %s was answered elsewhere, timed out or was cancelled.\n", req.ID)
		return messages.Decision{}, ctx.Err()
	case err != nil:
		fmt.Fprintln(tty, "\nDenied: no answer.")
		return messages.Decision{Answer: messages.AnswerDeny}, nil //nolint:nilerr // end of input is how a person declines
	}
	decision, confirmation := interpret(line, req)
	fmt.Fprintln(tty, confirmation)
	return decision, nil
}

// unavailableError says why in a few words, since the refusal quotes it.
type unavailableError struct{ error }

func (unavailableError) Is(target error) bool { return target == approval.ErrUnavailable }

var errNoTerminal = errors.New("no terminal")

func readLine(ctx context.Context, tty console) (string, error) {
	buffer := make([]byte, maxAnswerBytes)
	for filled := 0; filled < len(buffer); {
		n, err := tty.read(ctx, buffer[filled:])
		if err != nil {
			return "", err
		}
		filled += n
		text := string(buffer[:filled])
		if end := strings.IndexAny(text, "\r\n"); end >= 0 {
			return text[:end], nil
		}
	}
	return "", errors.New("the answer is too long")
}

// saveScreenshot returns the name of a private file, or "" if there is none:
// the question can be asked without it.
func saveScreenshot(image *messages.Image) string {
	if image == nil {
		return ""
	}
	content, err := image.Bytes()
	if err != nil {
		return ""
	}
	pattern := "deskhand-approval-*.png"
	if image.MIMEType == "image/jpeg" {
		pattern = "deskhand-approval-*.jpg"
	}
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return ""
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(file.Name())
		return ""
	}
	return file.Name()
}

package terminal

import (
	"bufio"
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const asked = "Allow? [deny] "

// person sits at the other side of a pseudo-terminal.
type person struct {
	t        *testing.T
	approver *Approver
	keyboard *os.File
	screen   *bufio.Reader
}

func newPerson(t *testing.T) *person {
	keyboard, device, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { keyboard.Close(); device.Close() })
	approver := NewApprover()
	approver.open = func() (console, error) { return openTTY(device.Name()) }
	return &person{t, approver, keyboard, bufio.NewReader(keyboard)}
}

func (p *person) sees(text string) string {
	p.t.Helper()
	var shown []byte
	for !strings.HasSuffix(string(shown), text) {
		b, err := p.screen.ReadByte()
		if err != nil {
			p.t.Fatalf("%v after %q", err, shown)
		}
		shown = append(shown, b)
	}
	return string(shown)
}

type reply struct {
	messages.Decision
	err error
}

func (p *person) ask(ctx context.Context, req messages.ApprovalRequest) <-chan reply {
	done := make(chan reply, 1)
	go func() {
		decision, err := p.approver.Approve(ctx, req)
		done <- reply{decision, err}
	}()
	return done
}

func TestAnswers(t *testing.T) {
	p := newPerson(t)
	confused := messages.Decision{Answer: messages.AnswerDeny, Reason: "the answer was not understood"}
	for typed, want := range map[string]messages.Decision{
		"o\n":               {Answer: messages.AnswerOnce},
		" YES \r":           {Answer: messages.AnswerOnce},
		"p\n":               {Answer: messages.AnswerSession, Scope: messages.ScopePrepare},
		"a prepare\n":       {Answer: messages.AnswerAlways, Scope: messages.ScopePrepare},
		"s\n":               {Answer: messages.AnswerSession, Scope: messages.ScopeAnywhere},
		"s here\n":          {Answer: messages.AnswerSession, Scope: messages.ScopeHere},
		"always\n":          {Answer: messages.AnswerAlways, Scope: messages.ScopeAnywhere},
		"a App\n":           {Answer: messages.AnswerAlways, Scope: messages.ScopeHere},
		"s this\n":          confused,
		"\n":                {Answer: messages.AnswerDeny},
		"\x04":              {Answer: messages.AnswerDeny},
		"y\x04\x04":         {Answer: messages.AnswerDeny},
		"No, Wrong one\n":   {Answer: messages.AnswerDeny, Reason: "Wrong one"},
		"a moment please\n": confused,
		"yes but later\n":   confused,
		"hunter2\n":         confused,
	} {
		done := p.ask(t.Context(), messages.ApprovalRequest{Offers: []messages.Offer{{Scope: messages.ScopePrepare}, {Scope: messages.ScopeHere}, {Scope: messages.ScopeAnywhere}}})
		if shown := p.sees(asked); !regexp.MustCompile(`(?s)\[p]repare.*\[o]nce`).MatchString(shown) {
			t.Errorf("the question is %q", shown)
		}
		p.keyboard.WriteString(typed)
		if got := <-done; got != (reply{Decision: want}) {
			t.Errorf("%q: got %+v, want %+v", typed, got, want)
		}
	}
}

func TestMaskedTextIsShownOnlyOnRequest(t *testing.T) {
	p := newPerson(t)
	done := p.ask(t.Context(), messages.ApprovalRequest{Text: "•••", Unmasked: "Ada"})
	if shown := p.sees(asked); strings.Contains(shown, "Ada") || !strings.Contains(shown, "[r]eveal") {
		t.Errorf("the question is %q", shown)
	}
	p.keyboard.WriteString("r\n")
	if shown := p.sees(asked); !strings.Contains(shown, `"Ada"`) {
		t.Errorf("revealed %q", shown)
	}
	p.keyboard.WriteString("o\n")
	if got := <-done; got.Answer != messages.AnswerOnce {
		t.Errorf("got %+v", got)
	}
}

func TestTypeAheadIsNoAnswer(t *testing.T) {
	p := newPerson(t)
	p.keyboard.WriteString("always\nye")
	p.sees("ye") // The echo shows that the terminal has it.
	done := p.ask(t.Context(), messages.ApprovalRequest{})
	p.sees(asked)
	p.keyboard.WriteString("n\n")
	if got := <-done; got != (reply{Decision: messages.Decision{Answer: messages.AnswerDeny}}) {
		t.Errorf("got %+v", got)
	}
}

func TestQuestionsTakeTurnsAndWithdraw(t *testing.T) {
	p := newPerson(t)
	ctx, withdraw := context.WithCancel(t.Context())
	first := p.ask(ctx, messages.ApprovalRequest{ID: "first", Screenshot: &messages.Image{Base64: []byte("aW1hZ2U=")}})
	screenshot := regexp.MustCompile(`Screenshot +(\S+)`).FindStringSubmatch(p.sees(asked))[1]
	if content, err := os.ReadFile(screenshot); string(content) != "image" {
		t.Errorf("the screenshot holds %q: %v", content, err)
	}
	neverShown := p.ask(ctx, messages.ApprovalRequest{ID: "never"})
	second := p.ask(t.Context(), messages.ApprovalRequest{ID: "second"})
	p.keyboard.WriteString("always")
	shown := p.sees("always")
	withdraw()

	shown += p.sees(asked)
	if !regexp.MustCompile(`(?s)Withdrawn: request first.*second`).MatchString(shown) || strings.Contains(shown, "never") {
		t.Errorf("the terminal shows:\n%s", shown)
	}
	p.keyboard.WriteString("\n")
	if got := <-second; got.Answer != messages.AnswerDeny {
		t.Errorf("half an answer to the first question settled the second: %+v", got)
	}
	for _, done := range []<-chan reply{first, neverShown} {
		if got := <-done; !errors.Is(got.err, context.Canceled) {
			t.Errorf("got %+v", got)
		}
	}
	if _, err := os.Stat(screenshot); err == nil {
		t.Error("the screenshot was left behind")
	}
}

func TestWithoutATerminalNobodyCanBeAsked(t *testing.T) {
	approver := NewApprover()
	approver.open = func() (console, error) { return nil, errNoTerminal }
	if _, err := approver.Approve(t.Context(), messages.ApprovalRequest{}); !errors.Is(err, approval.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestDescribeShowsEveryFieldAndNoControlCharacter(t *testing.T) {
	const escape = "\x1b[2J\n"
	shown := Describe(messages.ApprovalRequest{
		ID: "id", Session: "session" + escape, Key: "key" + escape, Action: "action", Agent: "agent", App: "app", WindowTitle: "title",
		Element:    &messages.Element{Index: 7, Role: "role", Label: "label", Value: "value", Bounds: messages.Rect{X: 1, Y: 2, Width: 3, Height: 4}},
		Coordinate: &messages.Point{X: 5, Y: 6}, Foreground: true, Text: " text ", Detail: "detail",
	}, "file.png")
	for _, part := range []string{
		"id, open until", `session\x1b[2J\n`, `key\x1b`, "action", "agent", "app", "title", `#7 role "label" at 1,2 size 3x4`, "value", "5,6", "foreground", `" text "`, "detail", "file.png",
	} {
		if !strings.Contains(shown, part) || strings.Contains(shown, "\x1b") {
			t.Errorf("want %q in:\n%s", part, shown)
		}
	}
}

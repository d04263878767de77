package acpclient

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/acpclient/toolcall"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
)

// maxAnswer bounds the text and reasoning of one turn.
const maxAnswer = 64 << 20

func errAnswerTooLong() error {
	return chaterr.New(messages.ChatOverloaded, "the answer grew beyond %d MiB, so the turn was cancelled", maxAnswer>>20)
}

// answer gathers a turn's output and passes on what is visible.
type answer struct {
	header  messages.ChatChunk
	scanner *toolcall.Scanner
	options TurnOptions
	begun   bool
	hasText bool // other than white space

	text, reasoning           strings.Builder
	textJoint, reasoningJoint joint
	size                      int
	overflowed                bool
}

func newAnswer(model string, scanner *toolcall.Scanner, options TurnOptions) answer {
	header := messages.ChatChunk{ID: options.answerID, Object: "chat.completion.chunk", Created: time.Now().Unix(), Model: model}
	return answer{header: header, scanner: scanner, options: options}
}

// begin tells that the prompt is written. The agent's first output may get here
// before the writer does.
func (a *answer) begin() {
	if !a.begun && a.options.OnWritten != nil {
		a.options.OnWritten(a.header)
	}
	a.begun = true
}

func (a *answer) admit(text string) bool {
	a.size += len(text)
	a.overflowed = a.size > maxAnswer
	return !a.overflowed
}

func (a *answer) addText(messageID, text string) {
	a.hasText = a.hasText || strings.TrimSpace(text) != ""
	if a.admit(text) {
		a.show(a.scanner.Write(a.textJoint.join(messageID, text)), "")
	}
}

func (a *answer) addReasoning(messageID, text string) {
	if text != "" && a.admit(text) {
		a.show("", a.reasoningJoint.join(messageID, text))
	}
}

// endMessage makes whatever follows a message of its own.
func (a *answer) endMessage() { a.textJoint.ended, a.reasoningJoint.ended = true, true }

func (a *answer) show(text, reasoning string) {
	a.text.WriteString(text)
	a.reasoning.WriteString(reasoning)
	if a.options.OnChunk != nil && (text != "" || reasoning != "") {
		chunk := a.header
		chunk.Choices = []messages.ChunkChoice{{Delta: messages.ChatDelta{Content: text, Reasoning: reasoning, ReasoningContent: reasoning}}}
		a.begin()
		a.options.OnChunk(chunk)
	}
}

func (a *answer) showWork(work messages.AgentWork) {
	if a.options.OnWork != nil {
		chunk := a.header
		chunk.Work = &work
		a.begin()
		a.options.OnWork(chunk)
	}
}

func (a *answer) finish() (messages.ChatMessage, []messages.ChatWarning) {
	rest, calls, warnings := a.scanner.End()
	a.show(rest, "")
	return messages.ChatMessage{Role: messages.RoleAssistant, Content: a.text.String(), Reasoning: a.reasoning.String(), ToolCalls: calls}, warnings
}

// joint puts a blank line between an agent's messages. A message ends when the
// chunks' id changes, or when a tool call begins.
type joint struct {
	messageID string
	ended     bool
	tail      string // the last two bytes so far
}

func (j *joint) join(messageID, text string) string {
	if messageID != "" && messageID != j.messageID {
		j.ended = j.ended || j.messageID != ""
		j.messageID = strings.Clone(messageID)
	}
	if j.ended && j.tail != "" {
		present := len(j.tail) - len(strings.TrimRight(j.tail, "\n")) + len(text) - len(strings.TrimLeft(text, "\n"))
		text = strings.Repeat("\n", max(2-present, 0)) + text
	}
	j.tail += text[max(len(text)-2, 0):]
	j.ended, j.tail = false, j.tail[max(len(j.tail)-2, 0):]
	return text
}

// contentText renders a content block, with whatever is not text as Markdown.
func contentText(block gjson.Result) string {
	if text := block.Get("text"); text.Exists() {
		return text.Str
	}
	switch kind := block.Get("type").Str; kind {
	case "image":
		return "!" + dataLink(kind, block.Get("mimeType").Str, block.Get("data").Str)
	case "audio":
		return dataLink(kind, block.Get("mimeType").Str, block.Get("data").Str)
	case "resource_link":
		return fmt.Sprintf("[%s](%s)", cmp.Or(block.Get("name").Str, "link"), block.Get("uri").Str)
	case "resource":
		if blob := block.Get("resource.blob").Str; blob != "" {
			return dataLink(kind, block.Get("resource.mimeType").Str, blob)
		}
		return block.Get("resource.text").Str
	}
	return ""
}

func dataLink(name, mimeType, data string) string {
	return fmt.Sprintf("[%s](data:%s;base64,%s)", name, mimeType, data)
}

package acpclient

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	maxNotices = 32
	// maxMessageIDs bounds the ids of past messages that a session remembers.
	maxMessageIDs = 1024
	errorPrefix   = "Error: "
)

var errSilence = errors.New("it ended the turn with no text and no work")

// speech is what a turn needs to tell its answer from the other things that
// agents send as message chunks: notices, errors, a subagent's words, and text of
// an earlier turn. It is guarded by the turn's mu.
type speech struct {
	notices []string
	ids     map[string]bool // of this turn's messages
	stale   []gjson.Result  // chunks with the id of an earlier turn's message

	// doubtful is a first chunk that may be the text of an error. It becomes a part
	// of the answer if anything else follows.
	doubtful gjson.Result

	// echo is an event's text, which Copilot is about to repeat as a chunk.
	echo string
	// failed says that the agent has reported a failure, and the model has not
	// spoken since. cause is what the agent said of it.
	failed bool
	cause  string
}

// hearText takes an agent_message_chunk.
func (t *turn) hearText(update gjson.Result) {
	s, text, id := &t.speech, contentText(update.Get("content")), update.Get("messageId").Str
	echo := s.echo
	s.echo = ""
	switch {
	case text == "", fromSubagent(update), echo != "" && strings.HasSuffix(strings.TrimSpace(text), echo):
	case t.process.isNotice(update):
		t.notice(text)
	case s.failed && s.cause == "" && id == "":
		s.cause = t.process.printable(strings.TrimSpace(text))
	case t.session.pastMessages[id]:
		if t.answer.admit(text) {
			s.stale = append(s.stale, gjson.Parse(strings.Clone(update.Raw)))
		}
	case !t.spoke && hasAnyPrefix(text, t.process.quirks.errorPrefixes):
		s.doubtful, t.spoke = gjson.Parse(strings.Clone(update.Raw)), true
	default:
		t.trustDoubtful()
		t.say(id, text)
	}
}

func (t *turn) say(id, text string) {
	s := &t.speech
	s.failed, s.cause, t.spoke = false, "", true
	if id != "" && len(s.ids) < maxMessageIDs && !s.ids[id] {
		s.ids[clip(id)] = true
	}
	t.answer.addText(id, text)
}

func (t *turn) trustDoubtful() {
	if held := t.speech.doubtful; held.Exists() {
		t.speech.doubtful = gjson.Result{}
		t.say(held.Get("messageId").Str, contentText(held.Get("content")))
	}
}

// hearThought takes an agent_thought_chunk. When its retries run out, Gemini CLI
// ends the turn as if it had gone well, so each stands as a failure until the model answers.
func (t *turn) hearThought(update gjson.Result) {
	text, retry := contentText(update.Get("content")), t.process.quirks.retryPrefix
	switch {
	case fromSubagent(update), update.Get("_meta.retry").Bool():
	case retry != "" && strings.HasPrefix(text, retry):
		t.notice(text)
		t.answer.endMessage()
		cause, _, _ := strings.Cut(text, ". Retrying in ")
		t.speech.failed, t.speech.cause = true, t.process.printable(cause)
	default:
		t.answer.addReasoning(update.Get("messageId").Str, text)
	}
}

func (p *Process) isNotice(chunk gjson.Result) bool {
	return chunk.Get("_meta.claudeCode.kind").Str == "informational" || hasAnyPrefix(chunk.Get("content.text").Str, p.quirks.noticePrefixes)
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func fromSubagent(update gjson.Result) bool {
	return update.Get("_meta.claudeCode.parentToolUseId").Str != "" || update.Get(`_meta.github\.com/copilot.agentId`).Str != ""
}

// hearNotice takes the protocol's own notice.
func (t *turn) hearNotice(update gjson.Result) {
	text := strings.TrimSuffix(update.Get("title").Str+": "+update.Get("description").Str, ": ")
	t.notice(text)
	if update.Get("severity").Str == "error" && !t.spoke {
		t.speech.failed, t.speech.cause = true, t.process.printable(text)
	}
}

// hearStatus takes a session_info_update. Codex ends a failed turn as if it had
// gone well, but says so here, and then sends the cause as text.
func (t *turn) hearStatus(update gjson.Result) {
	if update.Get("_meta.codex.threadStatus.type").Str == "systemError" {
		t.speech.failed = true
	}
}

// hearCopilotEvent takes one of the events that we subscribe to. They are all
// that tells Copilot's "Error: ..." from an answer that begins in the same way.
func (t *turn) hearCopilotEvent(event gjson.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over {
		return
	}
	text := strings.TrimSpace(event.Get("data.message").Str)
	t.speech.echo = strings.Clone(text)
	if event.Get("type").Str == copilotError && !event.Get("agentId").Exists() {
		t.speech.failed, t.speech.cause = true, t.process.printable(text)
	} else {
		t.notice(text)
	}
}

func (t *turn) notice(text string) {
	if text = strings.TrimSpace(text); text != "" && len(t.speech.notices) < maxNotices {
		t.speech.notices = append(t.speech.notices, t.process.printable(text))
	}
}

// settleSpeech follows the end of the turn. If all of its text bore old ids, the
// agent reuses them, and that text is the answer after all.
func (t *turn) settleSpeech() {
	s, stale := t.session, t.speech.stale
	switch {
	case len(stale) > 0 && !t.spoke:
		s.pastMessages = nil
		for _, update := range stale {
			t.hearText(update)
		}
	case len(stale) > 0:
		t.warn(messages.WarnLateText, "an earlier answer is incomplete: the agent sent more of it during this turn")
	}
	if s.pastMessages == nil {
		return
	}
	if len(s.pastMessages) > maxMessageIDs {
		clear(s.pastMessages)
	}
	for id := range t.speech.ids {
		s.pastMessages[id] = true
	}
}

// reportedFailure returns the failure of a turn whose result looks like success.
func (t *turn) reportedFailure(stop string, usage *messages.ChatUsage, waitedInFull bool) error {
	text, failed, cause := t.answer.text.String(), t.speech.failed, t.speech.cause
	switch {
	case failed:
	case stop == "error", stop == "failed":
		failed = true
	case t.process.quirks.errorsAsText && strings.HasPrefix(text, errorPrefix) && (usage == nil || usage.CompletionTokens == 0):
		// A Copilot that sends no events is found out by an answer that no model wrote.
		failed, cause = true, t.process.printable(strings.TrimPrefix(text, errorPrefix))
	case t.didNothing() && waitedInFull && !isDone(t.stopped) && !slices.Contains([]string{stopRefusal, stopCancelled, stopMaxTokens, stopMaxRequests}, stop):
		return chaterr.New(messages.ChatAgentError, "%s failed: %w", t.process.profile.Label, errSilence)
	}
	if !failed {
		return nil
	}
	return t.process.explain(classify(cause), cmp.Or(cause, "it gave no reason"))
}

// Package wire is what a gate and a node say to each other. A message's first
// part is JSON, and the rest are its pictures and file data. A change that an
// older release would misread needs a new link.Version.
package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// The kinds of message.
const (
	KindCommand  = "command"  // a Command from the gate; it gets an Answer
	KindList     = "list"     // from the gate; it gets an Answer with Held
	KindQuestion = "question" // a Question from a node; it gets an Answer with a Ruling
	KindKey      = "key"      // a Key from a node; it gets an Answer with a Claim
	KindEvent    = "event"    // a notice from a node, with a messages.Event
)

// Held names a session on its node.
type Held struct {
	ID string `json:"id"`
	// Scope is unique to the session, where ID may be used again.
	Scope string `json:"scope"`
}

// Command is a port's command on its way to a node.
type Command struct {
	Session Held `json:"session"`
	// Open has the node open the session first.
	Open    bool            `json:"open,omitempty"`
	Policy  approval.Policy `json:"policy"`
	Command port.Command    `json:"command"`
	// Free spares the node asking about the command's own idempotency key.
	Free *FreeKey `json:"free,omitempty"`
	// Trouble is why the gate can keep no record of an input now, so that none may be sent.
	Trouble string `json:"trouble,omitempty"`
}

// Question has beside it what an approval request keeps out of its JSON.
type Question struct {
	port.Question
	Screenshot *messages.Image `json:"screenshot,omitempty"`
	Unmasked   string          `json:"unmasked,omitempty"`
}

// FreeKey is an idempotency key that the gate's store did not have.
type FreeKey struct {
	Owner string        `json:"owner,omitempty"`
	Key   string        `json:"key"`
	Round records.Round `json:"round"`
	// Fresh says that the gate knows of no other call with it, so etcd is unlikely to have it either.
	Fresh bool `json:"fresh,omitempty"`
}

// Key asks who holds an idempotency key in the gate's store.
type Key struct {
	Owner string `json:"owner,omitempty"`
	Key   string `json:"key"`
	// The store knows an action by its Digest if a node sent it, and otherwise by its Fingerprint.
	Fingerprint []byte `json:"fingerprint"`
	Digest      []byte `json:"digest"`
}

// Claim answers a Key. With no holder and no conflict, the key was free in Round.
type Claim struct {
	Round  records.Round          `json:"round"`
	Holder *messages.JournalEntry `json:"holder,omitempty"`
	// Conflict and InDoubt stand for store.ErrKeyConflict and store.ErrKeyInDoubt.
	Conflict bool `json:"conflict,omitempty"`
	InDoubt  bool `json:"in_doubt,omitempty"`
}

// Answer is the reply to every request. Its Reply says whether that succeeded.
type Answer struct {
	Reply port.Reply `json:"reply"`
	// Entries are what a command has added to the journal.
	Entries []store.Finished `json:"entries,omitempty"`
	Held    []Held           `json:"held,omitempty"`
	Ruling  port.Ruling      `json:"ruling,omitzero"`
	Claim   Claim            `json:"claim,omitzero"`
}

// bulky is a message whose large fields travel outside its JSON.
type bulky interface {
	// bulk lists those fields. It first copies whatever they share with others.
	bulk() []*[]byte
}

func (c *Command) bulk() []*[]byte {
	if c.Command.File == nil {
		return nil
	}
	c.Command.File = new(*c.Command.File)
	return []*[]byte{&c.Command.File.Data}
}

func (q *Question) bulk() []*[]byte { return picture(&q.Screenshot) }

func (a *Answer) bulk() []*[]byte { return append(pictures(&a.Reply.Result), &a.Reply.Data) }

func pictures(res *messages.Result) []*[]byte {
	fields := picture(&res.Image)
	res.Steps = slices.Clone(res.Steps)
	for i := range res.Steps {
		fields = append(fields, pictures(&res.Steps[i])...)
	}
	return fields
}

func picture(image **messages.Image) []*[]byte {
	if *image == nil {
		return nil
	}
	*image = new(**image)
	return []*[]byte{&(*image).Base64}
}

// Encode makes a message of a request, an Answer or an event.
func Encode[T any](kind string, value T) (link.Message, error) {
	m := link.Message{Kind: kind, Parts: make([][]byte, 1)}
	if b, ok := any(&value).(bulky); ok {
		for _, field := range b.bulk() {
			m.Parts, *field = append(m.Parts, *field), nil
		}
	}
	var err error
	m.Parts[0], err = json.Marshal(&value)
	return m, err
}

// Decode undoes Encode.
func Decode[T any](m link.Message) (value T, err error) {
	if len(m.Parts) == 0 {
		return value, errors.New("a message is empty")
	}
	if err := json.Unmarshal(m.Parts[0], &value); err != nil {
		return value, fmt.Errorf("a message is malformed (%T)", err) // The error could quote typed text.
	}
	var fields []*[]byte
	if b, ok := any(&value).(bulky); ok {
		fields = b.bulk()
	}
	if len(fields) != len(m.Parts)-1 {
		return value, errors.New("a message has the wrong number of parts")
	}
	for i, field := range fields {
		if part := m.Parts[i+1]; len(part) > 0 {
			*field = part
		}
	}
	return value, nil
}

// Message encodes a. One that cannot be encoded comes out empty, and its reader counts it as lost.
func (a Answer) Message() link.Message {
	m, err := Encode("", a)
	if err != nil {
		return link.Message{}
	}
	return m
}

// NotSent returns an error that says that nothing reached the driver.
func NotSent(code messages.Code, format string, args ...any) *messages.Error {
	return &messages.Error{Outcome: messages.NotSent, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported answers a request that this release cannot read.
func Unsupported(m link.Message, cause error) link.Message {
	if cause == nil {
		cause = errors.New("it is unknown")
	}
	err := NotSent(messages.CodeUnsupported, "a peer could not take a request of kind %.32q: %v; run one release on all machines", m.Kind, cause)
	return Answer{Reply: port.Done(err)}.Message()
}

// Lost is the error of each call to a session that its node no longer holds.
func Lost(node string) *messages.Error {
	return NotSent(messages.CodeNodeLost, "this session's desktop was lost with its node %s, and so were its apps and files. Nothing replaces it: close the session, and open another", node)
}

// Blame names the true reason for a call that the fleet cancelled, where its
// result says that the caller did. What happened to an input is still told.
func Blame(res *messages.Result, reason *messages.Error) {
	if res.Code == messages.CodeCancelled && !res.Replayed {
		res.Code, res.Message, res.Cause = reason.Code, "the call was cut short: "+reason.Message, nil
		if res.MayStillLand {
			res.Cause = computer.ErrMayStillLand
		}
	}
}

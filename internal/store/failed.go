package store

import (
	"context"

	"github.com/deskhand-engine/deskhand/messages"
)

// Failed stands in for a store that could not be opened, and answers every call
// with the reason. An engine that has it can look, and can change nothing.
func Failed(reason error) Store { return failed{reason: reason} }

type failed struct {
	Sealed
	reason error
}

func (f failed) Begin(context.Context, Intent) (int64, *messages.JournalEntry, error) {
	return 0, nil, f.reason
}

func (f failed) Lookup(context.Context, string, string, []byte) (*messages.JournalEntry, error) {
	return nil, f.reason
}

func (f failed) Journal(context.Context, messages.JournalFilter) ([]messages.JournalEntry, error) {
	return nil, f.reason
}

func (f failed) Finish(context.Context, int64, Settlement) error       { return f.reason }
func (f failed) Record(context.Context, messages.JournalEntry) error   { return f.reason }
func (f failed) Import(context.Context, []Finished) error              { return f.reason }
func (f failed) TakenKeys(context.Context, []OwnedKey) ([]bool, error) { return nil, f.reason }
func (f failed) ForgetKeys(context.Context, string, string) error      { return f.reason }
func (f failed) Grants(context.Context) ([]messages.Grant, error)      { return nil, f.reason }
func (f failed) Grant(context.Context, messages.Grant) error           { return f.reason }
func (f failed) Revoke(context.Context, string, string, string) (bool, error) {
	return false, f.reason
}

func (f failed) Conversation(context.Context, ConversationID) ([]byte, bool, error) {
	return nil, false, f.reason
}
func (f failed) SaveConversation(context.Context, ConversationID, []byte) error { return f.reason }
func (f failed) DeleteConversation(context.Context, ConversationID) error       { return f.reason }

// Package store defines the engine's memory: the journal, idempotency keys
// and stored grants. It also holds the in-memory store.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// KeyLifetime is how long an idempotency key is remembered, however soon the
// journal forgets its entry.
const KeyLifetime = 7 * 24 * time.Hour

// Errors that every store shares.
var (
	ErrKeyConflict = errors.New("the idempotency key was used for another action")
	// ErrKeyInDoubt is a conflict that may be a true repeat.
	ErrKeyInDoubt = fmt.Errorf("%w, or for this one: the store has lost the means to compare them", ErrKeyConflict)
	ErrFull       = errors.New("the store is full")
)

const maxOwner = 256

// CheckOwner rejects a name that cannot own keys and grants.
func CheckOwner(owner string) error {
	if len(owner) > maxOwner || visible.Text(owner) != owner {
		return fmt.Errorf("an owner must be at most %d bytes of printable text", maxOwner)
	}
	return nil
}

// Intent is an input that is about to be written to a child.
type Intent struct {
	// Entry's ID and outcome fields are ignored.
	Entry messages.JournalEntry
	// Fingerprint identifies the action when Entry has an idempotency key. It
	// holds typed text, so a store keeps only a hash of it under a secret key.
	Fingerprint []byte
}

// OwnedKey is an idempotency key, with the owner who scopes it.
type OwnedKey struct{ Owner, Key string }

// Finished is an entry that has its outcome, from one of a fleet's nodes.
type Finished struct {
	Entry messages.JournalEntry
	// Fingerprint is as in Intent. Without it the entry claims no key.
	Fingerprint []byte
}

// HoldsKey reports whether f has used up an idempotency key.
func (f *Finished) HoldsKey() bool {
	return f.Entry.IdempotencyKey != "" && f.Fingerprint != nil && !Settlement{Outcome: f.Entry.Outcome}.FreesKey()
}

// Settlement is how an intent ended.
type Settlement struct {
	Outcome messages.Outcome
	OK      bool
	Code    messages.Code
	Effect  messages.Effect

	MayStillLand bool
}

// FreesKey reports whether nothing happened, so that the key may be used again.
func (s Settlement) FreesKey() bool {
	return s.Outcome == messages.NotSent || s.Outcome == messages.Refused
}

// Store is safe for concurrent use.
type Store interface {
	// Begin records an intent durably and claims its owner's key, in one step.
	// If the key is taken, it records nothing and answers as Lookup does.
	Begin(ctx context.Context, intent Intent) (id int64, prior *messages.JournalEntry, err error)
	// Finish records the outcome of the intent that Begin numbered. Like Record
	// and Grant, it is carried out even if ctx has ended, where the engine calls it.
	Finish(ctx context.Context, id int64, s Settlement) error
	// Lookup returns the entry that holds an owner's key, nil if the key is
	// free, or ErrKeyConflict if it is held for another fingerprint. A nil one matches any.
	Lookup(ctx context.Context, owner, key string, fingerprint []byte) (*messages.JournalEntry, error)
	// Record adds a finished entry that claims no key.
	Record(ctx context.Context, entry messages.JournalEntry) error
	// Import durably adds entries, all or none, with the keys that they hold. One
	// that holds its key here already is left out, so an Import may be repeated. One
	// that has an ID is in the journal already, and only gains its key.
	Import(ctx context.Context, finished []Finished) error
	// TakenKeys reports, for each key, whether Lookup might find it. It is quicker for many.
	TakenKeys(ctx context.Context, keys []OwnedKey) ([]bool, error)
	// ForgetKeys frees an owner's keys that start with prefix, unless they are pending.
	ForgetKeys(ctx context.Context, owner, prefix string) error
	// Journal returns the matching entries, oldest first.
	Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error)

	// Grants returns the stored grants, oldest first.
	Grants(ctx context.Context) ([]messages.Grant, error)
	// Grant stores a grant. There is one entry for each owner, key and app.
	Grant(ctx context.Context, grant messages.Grant) error
	// Revoke removes the grant for exactly this owner, key and app, and
	// reports whether there was one.
	Revoke(ctx context.Context, owner, key, app string) (bool, error)

	Chats
	Conversations
	AccessRules
	History

	sealed()
}

// Sealed is embedded by each store. Only this module can name it, which lets
// Store gain methods without breaking anyone.
type Sealed struct{}

func (Sealed) sealed() {}

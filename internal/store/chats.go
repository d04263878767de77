package store

import (
	"context"
	"crypto/hmac"
	"fmt"
	"maps"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
)

// Both times count from a record's last update.
const (
	// ChatKeyLifetime is how long a chat request's idempotency key is remembered.
	ChatKeyLifetime = 24 * time.Hour
	// RepeatWindow is how long an unanswered turn stands for identical requests
	// that have no key. LangChain's retries, the slowest known, span 126 s.
	RepeatWindow = 5 * time.Minute
)

// Chats remembers the chat requests that must not run again. It keeps no text
// of a prompt, an answer or an error.
type Chats interface {
	// ClaimChat durably records that a request is about to run, unless it repeats
	// an earlier one, whose record it then returns. A request with a key repeats
	// the one that holds the key, or fails with ErrKeyConflict. A request without
	// one repeats an identical one that went unanswered.
	ClaimChat(ctx context.Context, claim ChatClaim) (earlier *ChatRecord, err error)
	// UpdateChat records how a running request ended, or that it still runs. Where
	// the engine calls it, it is carried out even if ctx has ended.
	UpdateChat(ctx context.Context, record ChatRecord) error
}

// ChatClaim is a chat request that is about to run.
type ChatClaim struct {
	// ID is the caller's, and unique.
	ID         string
	Owner, Key string
	// Fingerprint is kept only as a hash under a secret key.
	Fingerprint []byte
}

// ChatRecord is what became of a claim.
type ChatRecord struct {
	ID string
	// Running lapses when the claim's process dies, or gives no update within
	// RepeatWindow. The outcome is then unknown.
	Running bool
	// Unanswered says that the turn failed, or that its client left.
	Unanswered bool
	Outcome    messages.Outcome
	Code       messages.ChatCode
	CallID     string
}

// Needless reports whether no later request could repeat r, which has this key.
func (r ChatRecord) Needless(key string) bool {
	return !r.Running && (r.Outcome == messages.NotSent || key == "" && !r.Unanswered)
}

// memoryChats is under Memory.mu.
type memoryChats struct {
	running    map[string]*memoryChat // by id
	keyed      map[OwnedKey]*memoryChat
	unanswered map[OwnedKey]*memoryChat // by owner and digest
	sweepAt    time.Time
}

type memoryChat struct {
	ChatRecord
	key     OwnedKey
	digest  []byte
	updated time.Time
}

func newMemoryChats() memoryChats {
	return memoryChats{running: map[string]*memoryChat{}, keyed: map[OwnedKey]*memoryChat{}, unanswered: map[OwnedKey]*memoryChat{}}
}

// ClaimChat implements Store.
func (m *Memory) ClaimChat(_ context.Context, claim ChatClaim) (*ChatRecord, error) {
	key, digest := OwnedKey{claim.Owner, claim.Key}, m.digest(claim.Fingerprint)
	m.mu.Lock()
	defer m.mu.Unlock()
	chats := &m.chats
	earlier, lifetime := chats.keyed[key], ChatKeyLifetime
	if claim.Key == "" {
		earlier, lifetime = chats.unanswered[OwnedKey{claim.Owner, string(digest)}], RepeatWindow
	}
	if earlier != nil && time.Since(earlier.updated) < lifetime {
		if !hmac.Equal(earlier.digest, digest) {
			return nil, ErrKeyConflict
		}
		return new(earlier.ChatRecord), nil
	}
	chats.sweep()
	if len(chats.keyed)+len(chats.unanswered) >= memoryKeys {
		return nil, fmt.Errorf("%w: it remembers %d chat requests; use sqlitestore", ErrFull, memoryKeys)
	}
	chat := &memoryChat{ChatRecord{ID: claim.ID, Running: true, Outcome: messages.Unknown}, key, digest, time.Now()}
	chats.running[claim.ID] = chat
	if claim.Key != "" {
		chats.keyed[key] = chat
	}
	return nil, nil
}

// UpdateChat implements Store.
func (m *Memory) UpdateChat(_ context.Context, record ChatRecord) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	chat := m.chats.running[record.ID]
	if chat == nil {
		return nil
	}
	chat.updated = time.Now()
	if record.Running {
		return nil
	}
	chat.ChatRecord = record
	delete(m.chats.running, record.ID)
	if record.Needless(chat.key.Key) {
		delete(m.chats.keyed, chat.key)
	} else if record.Unanswered {
		m.chats.unanswered[OwnedKey{chat.key.Owner, string(chat.digest)}] = chat
	}
	return nil
}

// sweep drops what has expired, at most once in a RepeatWindow.
func (c *memoryChats) sweep() {
	if time.Now().Before(c.sweepAt) {
		return
	}
	c.sweepAt = time.Now().Add(RepeatWindow)
	maps.DeleteFunc(c.keyed, func(_ OwnedKey, chat *memoryChat) bool { return time.Since(chat.updated) >= ChatKeyLifetime })
	maps.DeleteFunc(c.unanswered, func(_ OwnedKey, chat *memoryChat) bool { return time.Since(chat.updated) >= RepeatWindow })
}

func (f failed) ClaimChat(context.Context, ChatClaim) (*ChatRecord, error) { return nil, f.reason }
func (f failed) UpdateChat(context.Context, ChatRecord) error              { return f.reason }

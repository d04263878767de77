package store

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
)

const (
	memoryEntries = 10_000
	// A live key is never evicted, since its repeat would then be sent.
	memoryKeys = 1_000_000
)

// Memory is a Store that lasts as long as the process.
type Memory struct {
	Sealed
	secret []byte

	mu      sync.Mutex
	lastID  int64
	journal []messages.JournalEntry // a ring: entry n is at (n-1) % memoryEntries
	claims  map[OwnedKey]*claim
	open    map[int64]*claim // claims whose intent is unfinished
	sweepAt time.Time
	gauge   Gauge
	grants  []messages.Grant
	access  []AccessRule
	history []HistoryRecord // oldest first
	chats   memoryChats

	conversations memoryConversations
}

func keyOf(e *messages.JournalEntry) OwnedKey { return OwnedKey{e.Owner, e.IdempotencyKey} }

type claim struct {
	entry  messages.JournalEntry
	digest []byte
}

func (c *claim) expired(now time.Time) bool {
	return !c.entry.Pending && now.Sub(c.entry.Time) > KeyLifetime
}

// NewMemory returns an empty store.
func NewMemory() *Memory {
	return &Memory{secret: []byte(rand.Text()), claims: map[OwnedKey]*claim{}, open: map[int64]*claim{}, chats: newMemoryChats()}
}

// LogTo has the store warn there when it is nearly full.
func (m *Memory) LogTo(log *slog.Logger) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.gauge.Log = log
}

// Begin implements Store.
func (m *Memory) Begin(_ context.Context, intent Intent) (int64, *messages.JournalEntry, error) {
	entry, key := intent.Entry, keyOf(&intent.Entry)
	settle(&entry, Settlement{Outcome: messages.Unknown})
	entry.Pending = true

	m.mu.Lock()
	defer m.mu.Unlock()
	if entry.IdempotencyKey == "" {
		return m.add(entry).ID, nil, nil
	}
	digest := m.digest(intent.Fingerprint)
	if prior, err := m.holder(key, digest); prior != nil || err != nil {
		return 0, prior, err
	}
	if err := m.makeRoom(1); err != nil {
		return 0, nil, err
	}
	c := &claim{entry: m.add(entry), digest: digest}
	m.claims[key], m.open[c.entry.ID] = c, c
	return c.entry.ID, nil, nil
}

// Finish implements Store.
func (m *Memory) Finish(_ context.Context, id int64, s Settlement) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if id > 0 && id <= m.lastID && id > m.lastID-memoryEntries {
		settle(&m.journal[(id-1)%memoryEntries], s)
	}
	if c := m.open[id]; c != nil {
		delete(m.open, id)
		settle(&c.entry, s)
		if s.FreesKey() {
			delete(m.claims, keyOf(&c.entry))
		}
	}
	return nil
}

// Lookup implements Store.
func (m *Memory) Lookup(_ context.Context, owner, key string, fingerprint []byte) (*messages.JournalEntry, error) {
	var digest []byte
	if fingerprint != nil {
		digest = m.digest(fingerprint)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.holder(OwnedKey{owner, key}, digest)
}

// Record implements Store.
func (m *Memory) Record(_ context.Context, entry messages.JournalEntry) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(entry)
	return nil
}

// Import implements Store.
func (m *Memory) Import(_ context.Context, finished []Finished) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.makeRoom(len(finished)); err != nil {
		return err
	}
	for i := range finished {
		f := &finished[i]
		switch held := m.claims[keyOf(&f.Entry)]; {
		case f.Entry.ID != 0:
			if f.HoldsKey() && held == nil {
				m.claims[keyOf(&f.Entry)] = &claim{entry: f.Entry, digest: m.digest(f.Fingerprint)}
			}
		case !f.HoldsKey():
			m.add(f.Entry)
		case held == nil || held.expired(time.Now()):
			m.claims[keyOf(&f.Entry)] = &claim{entry: m.add(f.Entry), digest: m.digest(f.Fingerprint)}
		case held.entry.CallID != f.Entry.CallID || !held.entry.Time.Equal(f.Entry.Time):
			m.add(f.Entry)
		}
	}
	return nil
}

// TakenKeys implements Store.
func (m *Memory) TakenKeys(_ context.Context, keys []OwnedKey) ([]bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := make([]bool, len(keys))
	for i, key := range keys {
		taken[i] = m.claims[key] != nil
	}
	return taken, nil
}

// ForgetKeys implements Store.
func (m *Memory) ForgetKeys(_ context.Context, owner, prefix string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.claims, func(k OwnedKey, c *claim) bool {
		return k.Owner == owner && strings.HasPrefix(k.Key, prefix) && !c.entry.Pending
	})
	return nil
}

// Journal implements Store.
func (m *Memory) Journal(_ context.Context, f messages.JournalFilter) ([]messages.JournalEntry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var found []messages.JournalEntry
	for id := m.lastID; id > max(0, m.lastID-memoryEntries) && (f.Limit <= 0 || len(found) < f.Limit); id-- {
		e := m.journal[(id-1)%memoryEntries]
		if Selects(f, &e) {
			found = append(found, e)
		}
	}
	slices.Reverse(found)
	return found, nil
}

// Grants implements Store.
func (m *Memory) Grants(context.Context) ([]messages.Grant, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.grants), nil
}

// Grant implements Store.
func (m *Memory) Grant(_ context.Context, grant messages.Grant) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.grantIndex(grant.Owner, grant.Key, grant.App) < 0 {
		m.grants = append(m.grants, grant)
	}
	return nil
}

// Revoke implements Store.
func (m *Memory) Revoke(_ context.Context, owner, key, app string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := m.grantIndex(owner, key, app)
	if i >= 0 {
		m.grants = slices.Delete(m.grants, i, i+1)
	}
	return i >= 0, nil
}

func (m *Memory) grantIndex(owner, key, app string) int {
	return slices.IndexFunc(m.grants, func(g messages.Grant) bool { return g.Owner == owner && g.Key == key && g.App == app })
}

func (m *Memory) add(entry messages.JournalEntry) messages.JournalEntry {
	m.lastID++
	entry.ID = m.lastID
	if entry.Time.IsZero() {
		entry.Time = time.Now()
	}
	if len(m.journal) < memoryEntries {
		m.journal = append(m.journal, entry)
	} else {
		m.journal[(entry.ID-1)%memoryEntries] = entry
	}
	return entry
}

func (m *Memory) holder(key OwnedKey, digest []byte) (*messages.JournalEntry, error) {
	c := m.claims[key]
	if c == nil || c.expired(time.Now()) {
		return nil, nil
	}
	if digest != nil && !hmac.Equal(c.digest, digest) {
		return nil, ErrKeyConflict
	}
	return new(c.entry), nil
}

func (m *Memory) makeRoom(keys int) error {
	m.sweep()
	m.gauge.Read(int64(len(m.claims)), memoryKeys, "keys")
	if len(m.claims)+keys > memoryKeys {
		return fmt.Errorf("%w: it holds %d idempotency keys; use sqlitestore", ErrFull, len(m.claims))
	}
	return nil
}

// sweep drops expired keys, at most once an hour.
func (m *Memory) sweep() {
	now := time.Now()
	if now.Before(m.sweepAt) {
		return
	}
	m.sweepAt = now.Add(time.Hour)
	for key, c := range m.claims {
		if c.expired(now) {
			delete(m.claims, key)
		}
	}
}

func (m *Memory) digest(fingerprint []byte) []byte {
	mac := hmac.New(sha256.New, m.secret)
	mac.Write(fingerprint)
	return mac.Sum(nil)
}

func settle(e *messages.JournalEntry, s Settlement) {
	e.Outcome, e.OK, e.Code, e.Effect, e.Pending = s.Outcome, s.OK, s.Code, s.Effect, false
	e.MayStillLand = s.MayStillLand
}

// Selects reports whether e passes f, leaving f's Limit aside.
func Selects(f messages.JournalFilter, e *messages.JournalEntry) bool {
	return selects(f.Session, e.Session) && selects(f.Kind, e.Kind) && selects(f.Action, e.Action) &&
		selects(f.Outcome, e.Outcome) && selects(f.IdempotencyKey, e.IdempotencyKey) &&
		selects(f.CallID, e.CallID) && !e.Time.Before(f.Since)
}

func selects[T ~string](want, got T) bool { return want == "" || want == got }

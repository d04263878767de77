package sqlitestore

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"database/sql"
	"errors"

	"github.com/deskhand-engine/deskhand/internal/store"
)

// createConversations is a migration. A row is replaced at each save, so the
// ids give the order of use.
const createConversations = `CREATE TABLE conversations (
	id    INTEGER PRIMARY KEY,
	agent TEXT NOT NULL,
	name  TEXT NOT NULL,
	state BLOB NOT NULL,
	UNIQUE (agent, name)
) STRICT;`

// Conversation returns the state that was saved last. It is empty if the store's
// secret has been replaced since.
func (s *Store) Conversation(ctx context.Context, id store.ConversationID) (state []byte, found bool, err error) {
	var sealed []byte
	err = s.read(ctx, func() error {
		err := s.db.QueryRowContext(ctx, "SELECT state FROM conversations WHERE agent = ? AND name = ?", id.Agent, id.Name).Scan(&sealed)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	if err != nil || sealed == nil {
		return nil, false, err
	}
	box, err := s.conversationCipher()
	if err != nil {
		return nil, false, err
	}
	state, _ = box.Open(nil, nil, sealed, nil) // It gives nil for what it cannot open.
	return state, true, nil
}

// SaveConversation replaces a conversation's state.
func (s *Store) SaveConversation(ctx context.Context, id store.ConversationID, state []byte) error {
	box, err := s.conversationCipher()
	if err != nil {
		return err
	}
	sealed := box.Seal(nil, nil, state, nil) // The cipher draws its own nonce.
	return s.write(ctx, lazily, func() error {
		if err := s.exec("REPLACE INTO conversations (agent, name, state) VALUES (?, ?, ?)", id.Agent, id.Name, sealed); err != nil {
			return err
		}
		return s.exec(`DELETE FROM conversations WHERE id IN
			(SELECT id FROM conversations ORDER BY id LIMIT max(0, (SELECT count(*) FROM conversations) - ?))`, store.MaxConversations)
	})
}

// DeleteConversation removes a conversation, if it is there.
func (s *Store) DeleteConversation(ctx context.Context, id store.ConversationID) error {
	return s.write(ctx, durably, func() error {
		return s.exec("DELETE FROM conversations WHERE agent = ? AND name = ?", id.Agent, id.Name)
	})
}

// conversationCipher keeps a copy of the database alone from confirming a guess
// at a short message, which the digests in a state would allow.
func (s *Store) conversationCipher() (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, s.secret, nil, "conversations", secretBytes)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

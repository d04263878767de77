package sqlstore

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

// Conversation returns the state that was saved last. It is empty if the store's
// secret has been replaced since.
func (s *Store) Conversation(ctx context.Context, id store.ConversationID) (state []byte, found bool, err error) {
	var sealed []byte
	err = s.read(ctx, func(ctx context.Context, q Querier) error {
		err := q.QueryRowContext(ctx, "SELECT state FROM conversations WHERE agent = ? AND name = ?", id.Agent, id.Name).Scan(&sealed)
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
	return s.write(ctx, Lazily, func(ctx context.Context, q Querier) error {
		// The row is replaced, so that the ids give the order of use.
		if err := run(ctx, q, deleteConversation, id.Agent, id.Name); err != nil {
			return err
		}
		if err := run(ctx, q, "INSERT INTO conversations (agent, name, state) VALUES (?, ?, ?)", id.Agent, id.Name, sealed); err != nil {
			return err
		}
		return run(ctx, q, "DELETE FROM conversations WHERE id <= (SELECT id FROM conversations ORDER BY id DESC LIMIT 1 OFFSET ?)", store.MaxConversations)
	})
}

const deleteConversation = "DELETE FROM conversations WHERE agent = ? AND name = ?"

// DeleteConversation removes a conversation, if it is there.
func (s *Store) DeleteConversation(ctx context.Context, id store.ConversationID) error {
	_, err := s.exec(ctx, Durably, deleteConversation, id.Agent, id.Name)
	return err
}

// conversationCipher keeps a copy of the database alone from confirming a guess
// at a short message, which the digests in a state would allow.
func (s *Store) conversationCipher() (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, s.secret, nil, "conversations", sha256.Size)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

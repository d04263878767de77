package computer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Home is a private desktop's own home. Its errors are those of package desktop.
type Home interface {
	CheckPath(name string) error
	Open(name string) (*os.File, error)
	Write(name string, content io.Reader) error
}

// CheckUpload refuses an upload that is sure to fail, before any of it is sent.
// One with an idempotency key passes the gate later, since it may be a repeat.
func (t *Tool) CheckUpload(ctx context.Context, home Home, path, idempotencyKey string) error {
	if err := action.CheckKey(idempotencyKey); err != nil {
		return err
	}
	if err := home.CheckPath(path); err != nil {
		return fileError(path, err)
	}
	if idempotencyKey == "" && t.Host.Precheck(ctx, approval.PutFileKey) != nil {
		return t.approveFile(ctx, approval.PutFileKey, m.PutFile, fmt.Sprintf("write %q", path)) // This journals the refusal.
	}
	return nil
}

// PutFile writes content to a path in home, behind the gate and the journal.
func (t *Tool) PutFile(ctx context.Context, home Home, path, idempotencyKey string, content *io.SectionReader) (m.Result, error) {
	var fingerprint []byte
	if idempotencyKey != "" {
		hash := sha256.New()
		if _, err := io.Copy(hash, io.NewSectionReader(content, 0, content.Size())); err != nil {
			return m.Result{}, fileError(path, err)
		}
		fingerprint = fmt.Appendf(nil, "%q %q %x", m.PutFile, path, hash.Sum(nil))
		if res, err := t.earlier(ctx, idempotencyKey, fingerprint, aim{}); err != nil || res.Replayed {
			return res, err
		}
	}
	if err := t.approveFile(ctx, approval.PutFileKey, m.PutFile, fmt.Sprintf("write %d bytes to %q", content.Size(), path)); err != nil {
		return m.Result{}, err
	}
	entry := m.JournalEntry{Action: string(m.PutFile), Key: approval.PutFileKey, IdempotencyKey: idempotencyKey}
	return t.journaled(ctx, entry, fingerprint, aim{}, func() m.Result {
		if err := home.Write(path, content); err != nil {
			return Failed(m.PutFile, fileError(path, err))
		}
		return m.Result{OK: true, Outcome: m.Delivered, Effect: m.EffectConfirmed}
	})
}

// GetFile opens a file of home, once the gate allows it. Nobody is asked about
// a file that is not there.
func (t *Tool) GetFile(ctx context.Context, home Home, path string) (*os.File, error) {
	approve := func() error {
		return t.approveFile(ctx, approval.GetFileKey, m.GetFile, fmt.Sprintf("read %q", path))
	}
	if t.Host.Precheck(ctx, approval.GetFileKey) != nil {
		if err := approve(); err != nil {
			return nil, err
		}
	}
	file, err := home.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	if err := approve(); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func (t *Tool) approveFile(ctx context.Context, key string, kind m.Kind, detail string) error {
	_, err := t.Host.Approve(ctx, key, approval.Place{}, func() m.ApprovalRequest {
		return m.ApprovalRequest{Session: t.Session, Key: key, Action: string(kind), Detail: detail}
	})
	return err
}

func fileError(path string, err error) error {
	if typed, ok := errors.AsType[*m.Error](err); ok {
		return typed
	}
	switch {
	case errors.Is(err, desktop.ErrBadPath):
		return surface.NotSent(m.CodeInvalidAction, "%v", err)
	case errors.Is(err, fs.ErrNotExist):
		return surface.NotSent(m.CodeFileNotFound, "there is no file %.200q in the desktop's home", path)
	default:
		return surface.NotSent(m.CodeFileError, "%v", err)
	}
}

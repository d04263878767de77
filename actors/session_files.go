package actors

import (
	"context"
	"errors"
	"io"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// PutFile writes content to a path in the session's private desktop, which must
// have a home of its own. The path is relative to that home, with slashes, and
// cannot leave it. The file appears whole or not at all, and needs a grant of
// approval.PutFileKey. idempotencyKey may be empty; see Action.IdempotencyKey.
func (s *Session) PutFile(ctx context.Context, path string, content io.Reader, idempotencyKey string) (messages.Result, error) {
	file := port.File{Transfer: call.NewID(), Path: path, IdempotencyKey: idempotencyKey}
	defer s.endTransfer(ctx, file.Transfer)
	if res := s.sendIfAdmitted(ctx, port.Command{Op: port.BeginUpload, CallID: call.NewID(), File: new(file)}).Result; !res.OK {
		return withError(res)
	}
	size, err := s.upload(ctx, file.Transfer, content)
	if err != nil {
		return withError(computer.Failed(messages.PutFile, err))
	}
	file.Offset = size
	return withError(s.perform(ctx, port.Command{Op: port.PutFile, File: &file}).Result)
}

func (s *Session) upload(ctx context.Context, transfer string, content io.Reader) (size int64, err error) {
	for ctx.Err() == nil {
		data, err := io.ReadAll(io.LimitReader(content, port.MaxChunk))
		if err != nil {
			failure := callerr.NotSent(messages.CodeFileError, "nothing was written, because the content could not be read: %v", err)
			failure.Cause = err
			return 0, failure
		}
		if len(data) == 0 {
			return size, nil
		}
		reply := s.send(ctx, port.Command{Op: port.WriteChunk, File: &port.File{Transfer: transfer, Offset: size, Data: data}})
		if !reply.Result.OK {
			return 0, reply.Result.Err()
		}
		size += int64(len(data))
	}
	return 0, callerr.Ended(ctx)
}

// GetFile opens a file of that home, with a grant of approval.GetFileKey. The
// caller closes content.
func (s *Session) GetFile(ctx context.Context, path string) (content io.ReadCloser, size int64, err error) {
	transfer := call.NewID()
	reply := s.perform(ctx, port.Command{Op: port.GetFile, File: &port.File{Transfer: transfer, Path: path}})
	if !reply.Result.OK {
		s.endTransfer(ctx, transfer)
		return nil, 0, reply.Result.Err()
	}
	return &download{ctx: ctx, session: s, transfer: transfer, size: reply.Size}, reply.Size, nil
}

func (s *Session) endTransfer(ctx context.Context, transfer string) {
	s.send(context.WithoutCancel(ctx), port.Command{Op: port.EndTransfer, File: &port.File{Transfer: transfer}})
}

var errShrunk = errors.New("the file became shorter while it was read")

// download reads as many bytes as the file had when it was opened.
type download struct {
	ctx          context.Context
	session      *Session
	transfer     string
	offset, size int64
	chunk        []byte // fetched, and not yet read
}

func (d *download) Read(p []byte) (int, error) {
	if d.offset == d.size {
		return 0, io.EOF
	}
	if d.ctx.Err() != nil {
		return 0, callerr.Ended(d.ctx)
	}
	if len(d.chunk) == 0 {
		reply := d.session.send(d.ctx, port.Command{Op: port.ReadChunk, File: &port.File{Transfer: d.transfer, Offset: d.offset}})
		if !reply.Result.OK {
			return 0, reply.Result.Err()
		}
		if len(reply.Data) == 0 {
			return 0, errShrunk
		}
		d.chunk = reply.Data[:min(int64(len(reply.Data)), d.size-d.offset)]
	}
	n := copy(p, d.chunk)
	d.chunk, d.offset = d.chunk[n:], d.offset+int64(n)
	return n, nil
}

func (d *download) Close() error {
	d.session.endTransfer(d.ctx, d.transfer)
	return nil
}

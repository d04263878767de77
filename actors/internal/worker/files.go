package worker

import (
	"context"
	"io"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// moveFile runs the commands about files that pass the gate. They need no driver.
func (w *Worker) moveFile(ctx context.Context) port.Reply {
	reply := port.Reply{Result: messages.Result{OK: true, Outcome: messages.Delivered}}
	desk, err := w.Session.Desktop(ctx)
	switch {
	case err != nil:
	case w.Command.Op == port.BeginUpload:
		err = w.beginUpload(ctx, desk)
	case w.Command.Op == port.PutFile:
		reply.Result, err = w.putFile(ctx, desk)
	default:
		reply.Size, err = w.getFile(ctx, desk)
	}
	if err != nil {
		return w.Command.Failed(err)
	}
	reply.Result.Action = w.Command.Kind()
	return reply
}

// beginUpload gathers the content outside the home, which nothing may change before the gate.
func (w *Worker) beginUpload(ctx context.Context, desk *desktop.Desktop) error {
	request := w.Command.File
	if err := w.tool().CheckUpload(ctx, desk, request.Path, request.IdempotencyKey); err != nil {
		return err
	}
	scratch, err := desk.Scratch()
	if err != nil {
		return callerr.NotSent(messages.CodeFileError, "%v", err)
	}
	return w.Transfers.Add(request.Transfer, scratch)
}

func (w *Worker) putFile(ctx context.Context, desk *desktop.Desktop) (messages.Result, error) {
	request := w.Command.File
	scratch, err := w.Transfers.File(request.Transfer)
	if err != nil {
		return messages.Result{}, err
	}
	content := io.NewSectionReader(scratch, 0, request.Offset)
	return w.tool().PutFile(ctx, writtenHome{desk, w, ctx}, request.Path, request.IdempotencyKey, content)
}

func (w *Worker) getFile(ctx context.Context, desk *desktop.Desktop) (size int64, err error) {
	file, err := w.tool().GetFile(ctx, desk, w.Command.File.Path)
	if err != nil {
		return 0, err
	}
	if err := w.Transfers.Add(w.Command.File.Transfer, file); err != nil {
		return 0, err
	}
	return file.Seek(0, io.SeekEnd)
}

// writtenHome writes through the worker, as any input does.
type writtenHome struct {
	*desktop.Desktop
	worker *Worker
	ctx    context.Context
}

func (h writtenHome) Write(name string, content io.Reader) error {
	return h.worker.Write(h.ctx, func() (surface.Pending, error) { return nil, h.Desktop.Write(name, content) })
}

package wire

import (
	"context"
	"fmt"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
)

// Call sends a request once. Its errors match link.ErrNotSent or link.ErrNoReply.
func Call[T any](ctx context.Context, conn *link.Conn, kind string, request T) (Answer, error) {
	m, err := Encode(kind, request)
	if err != nil {
		return Answer{}, fmt.Errorf("%w: %w", ErrUnfit, err)
	}
	if m.Size() > link.MaxMessage {
		return Answer{}, fmt.Errorf("%w: it is over %d MiB", ErrUnfit, link.MaxMessage>>20)
	}
	if m, err = conn.Call(ctx, m); err != nil {
		return Answer{}, err
	}
	answer, err := Decode[Answer](m)
	if err != nil {
		return Answer{}, fmt.Errorf("%w that could be read: %w", link.ErrNoReply, err)
	}
	return answer, nil
}

// Serve answers a request that Call has sent.
func Serve[T any](m link.Message, handle func(T) Answer) link.Message {
	request, err := Decode[T](m)
	if err != nil {
		return Unsupported(m, err)
	}
	return handle(request).Message()
}

// ErrUnfit means that a request could never be sent.
var ErrUnfit = fmt.Errorf("%w, because it does not fit the wire", link.ErrNotSent)

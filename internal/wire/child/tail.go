package child

import (
	"strings"
	"sync"
)

const tailSize = 4 << 10

// tail keeps the last tailSize bytes written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fresh := data[max(0, len(data)-tailSize):]
	if excess := len(t.kept) + len(fresh) - tailSize; excess > 0 {
		t.kept = t.kept[:copy(t.kept, t.kept[excess:])]
	}
	t.kept = append(t.kept, fresh...)
	return len(data), nil
}

func (t *tail) Close() error { return nil }

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), ""))
}

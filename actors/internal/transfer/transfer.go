// Package transfer holds the files that are on their way into or out of a
// session's desktop. A port carries only plain commands, so a file crosses it in
// chunks, each of which names its transfer.
package transfer

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	maxOpen = 32
	// abandonedAfter frees the place of a transfer whose caller vanished without ending it.
	abandonedAfter = 15 * time.Minute
)

// Table is one session's transfers. The zero Table is ready to use.
type Table struct {
	mu   sync.Mutex
	open map[string]*transfer
}

type transfer struct {
	file *os.File
	used time.Time
}

// Add takes file over, even if it fails.
func (t *Table) Add(id string, file *os.File) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for other, entry := range t.open {
		if time.Since(entry.used) > abandonedAfter {
			t.end(other)
		}
	}
	if len(t.open) >= maxOpen {
		_ = file.Close()
		return callerr.NotSent(messages.CodeOverloaded, "%d files are already on their way to or from this desktop; move fewer at once", maxOpen)
	}
	if t.open == nil {
		t.open = map[string]*transfer{}
	}
	t.open[id] = &transfer{file, time.Now()}
	return nil
}

// File returns a transfer's file, which stays the table's.
func (t *Table) File(id string) (*os.File, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry := t.open[id]
	if entry == nil {
		return nil, callerr.NotSent(messages.CodeClosed, "the transfer has ended, or its session has")
	}
	entry.used = time.Now()
	return entry.file, nil
}

// Write adds a chunk to an upload.
func (t *Table) Write(chunk *port.File) error {
	file, err := t.File(chunk.Transfer)
	if err != nil {
		return err
	}
	if _, err := file.WriteAt(chunk.Data, chunk.Offset); err != nil {
		return callerr.NotSent(messages.CodeFileError, "%v", err)
	}
	return nil
}

// Read returns the chunk of a download that starts at an offset. At the file's end it is empty.
func (t *Table) Read(chunk *port.File) ([]byte, error) {
	file, err := t.File(chunk.Transfer)
	if err != nil {
		return nil, err
	}
	data := make([]byte, port.MaxChunk)
	n, err := file.ReadAt(data, chunk.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, callerr.NotSent(messages.CodeFileError, "%v", err)
	}
	return data[:n], nil
}

// End closes a transfer, if it is open.
func (t *Table) End(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end(id)
}

// EndAll closes every transfer.
func (t *Table) EndAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id := range t.open {
		t.end(id)
	}
}

func (t *Table) end(id string) {
	if entry := t.open[id]; entry != nil {
		_ = entry.file.Close() // It was only read, or is a scratch copy.
		delete(t.open, id)
	}
}

package mcptool

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

const (
	maxLine = 4 << 20
	// lastWords bounds the wait for answers that are due when the input ends.
	lastWords = 2 * time.Second
)

// wire stands between the streams and the SDK, which would end the session at
// one bad line, would drop the answers to requests just before the end, and would
// answer a request that has been cancelled.
type wire struct {
	writing sync.Mutex
	out     io.Writer

	mu        sync.Mutex
	due       map[string]bool // the ids of unanswered requests
	cancelled map[string]bool // the ids whose answers are to be dropped
	answered  chan struct{}
}

func newWire(out io.Writer) *wire {
	return &wire{out: out, due: map[string]bool{}, cancelled: map[string]bool{}, answered: make(chan struct{}, 1)}
}

// screen passes on the lines that are JSON-RPC messages, and answers the rest
// with an error, until in ends.
func (w *wire) screen(in io.Reader, valid io.Writer) error {
	lines := bufio.NewReader(in)
	for {
		line, tooLong, readErr := readLine(lines)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		var err error
		switch {
		case tooLong:
			err = w.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the line is longer than %d bytes", maxLine))
		case len(line) == 0:
		case !json.Valid(line):
			err = w.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
		case !w.accept(line):
			err = w.refuse(line, jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
		default:
			_, err = valid.Write(append(line, '\n'))
		}
		if err != nil {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}

func readLine(r *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		part, err := r.ReadSlice('\n')
		tooLong = tooLong || len(line)+len(part) > maxLine
		if !tooLong {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tooLong, err
		}
	}
}

// accept reports whether line is a message, and notes if an answer is due.
func (w *wire) accept(line []byte) bool {
	message, err := jsonrpc.DecodeMessage(line)
	switch req, ok := message.(*jsonrpc.Request); {
	case ok && req.IsCall():
		w.mu.Lock()
		defer w.mu.Unlock()
		w.due[fmt.Sprint(req.ID.Raw())] = true
	case ok && req.Method == "notifications/cancelled":
		w.cancel(gjson.GetBytes(req.Params, "requestId").String())
	}
	return err == nil
}

func (w *wire) cancel(id string) {
	w.mu.Lock()
	if w.due[id] {
		w.cancelled[id] = true
	}
	w.mu.Unlock()
	w.settle(id)
}

// takeCancelled reports whether the answer to id is to be dropped.
func (w *wire) takeCancelled(id string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	cancelled := w.cancelled[id]
	delete(w.cancelled, id)
	return cancelled
}

func (w *wire) settle(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.due, id)
	select {
	case w.answered <- struct{}{}:
	default:
	}
}

func (w *wire) awaitAnswers() {
	limit := time.After(lastWords)
	for w.anyDue() {
		select {
		case <-w.answered:
		case <-limit:
			return
		}
	}
}

func (w *wire) anyDue() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.due) > 0
}

// refuse answers with the id of line, or with none: MCP forbids a null id.
func (w *wire) refuse(line []byte, code int, message string) error {
	idField := ""
	if id := gjson.GetBytes(line, "id"); id.Type == gjson.String || id.Type == gjson.Number {
		idField = `"id":` + id.Raw + ","
	}
	_, err := fmt.Fprintf(w, `{"jsonrpc":"2.0",%s"error":{"code":%d,"message":%q}}`+"\n", idField, code, message)
	return err
}

// Write takes one whole message.
func (w *wire) Write(line []byte) (int, error) {
	if id := gjson.GetBytes(line, "id"); id.Exists() && !gjson.GetBytes(line, "method").Exists() {
		if w.takeCancelled(id.String()) {
			return len(line), nil
		}
		defer w.settle(id.String())
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.out.Write(line)
}

// Close leaves the stream to its owner.
func (*wire) Close() error { return nil }

package chromium

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

const (
	// maxFrame bounds what one message can make the engine hold. A larger one is skipped.
	maxFrame = 16 << 20
	// writeLimit ends a write to a browser that has been stopped.
	writeLimit = 5 * time.Second
)

// A page's text may hold half a surrogate pair.
var lenient = jsonv2.AllowInvalidUTF8(true)

// errRejected is the browser's answer to a command that it did not carry out.
var errRejected = errors.New("the browser rejected the command")

// errSwapping is its answer while one page takes another's place. The same command works a moment later.
var errSwapping = fmt.Errorf("%w while it was changing pages", errRejected)

// errTooLarge stands for an answer of more than maxFrame.
var errTooLarge = errors.New("the browser's answer is too large")

// message is a command, a reply or an event.
type message struct {
	ID      int64            `json:"id,omitzero"`
	Session target.SessionID `json:"sessionId,omitzero"`
	Method  string           `json:"method,omitzero"`
	Params  jsonv2.Value     `json:"params,omitzero"`
	Result  jsonv2.Value     `json:"result,omitzero"`
	Error   *struct {
		Message string `json:"message"`
	} `json:"error,omitzero"`

	tooLarge bool
}

// conn carries messages over the browser's two pipes, each ended by a zero byte.
// The protocol's types are cdproto's. Its client, chromedp, is not used, because
// it queues without bound and cannot tell an unwritten command from an unanswered one.
type conn struct {
	in, out *os.File

	writing sync.Mutex
	torn    bool // the last write stopped in mid-message

	lastID atomic.Int64

	mu      sync.Mutex
	waiting map[int64]chan<- message
	// inOrder has the methods of the commands whose replies are handled as events.
	inOrder map[int64]string
}

// start sends a command. Its reply arrives on the channel, until forget. If it fails, the id is 0.
func (c *conn) start(session target.SessionID, method string, params any) (id int64, reply <-chan message, err error) {
	id, arrival := c.lastID.Add(1), make(chan message, 1)
	c.mu.Lock()
	c.waiting[id] = arrival
	c.mu.Unlock()
	if err := c.write(id, session, method, params); err != nil {
		c.forget(id)
		return 0, nil, err
	}
	return id, arrival, nil
}

func (c *conn) forget(id int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.waiting, id)
}

// awaits reports whether a command has had no reply, and has not been forgotten.
func (c *conn) awaits(id int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.waiting[id] != nil
}

// write sends a command. If it fails, the browser will not carry the command out.
func (c *conn) write(id int64, session target.SessionID, method string, params any) error {
	encoded, err := jsonv2.Marshal(params, lenient)
	if err != nil {
		return err
	}
	frame, err := jsonv2.Marshal(message{ID: id, Session: session, Method: method, Params: encoded}, lenient)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.torn { // Spoil and end the fragment, so that the browser drops it.
		frame = append([]byte("!\x00"), frame...)
	}
	_ = c.out.SetWriteDeadline(time.Now().Add(writeLimit)) // It fails only on a closed pipe, as the write then does.
	n, err := c.out.Write(append(frame, 0))
	c.torn = err != nil && (c.torn || n > 0)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return ErrFrozen
	case err != nil:
		return ErrClosed
	}
	return nil
}

// post sends a command whose reply, or failure, is of no use.
func (c *conn) post(session target.SessionID, method string, params any) {
	_ = c.write(c.lastID.Add(1), session, method, params)
}

// postInOrder sends a command whose reply is handled as an event with the command's name, and so in order with the others.
func (c *conn) postInOrder(session target.SessionID, method string, params any) {
	id := c.lastID.Add(1)
	c.mu.Lock()
	c.inOrder[id] = method
	c.mu.Unlock()
	_ = c.write(id, session, method, params) // The browser has gone.
}

// serve delivers replies, and gives events to handle, until the browser has gone.
func (c *conn) serve(handle func(message)) error {
	for frames := bufio.NewReaderSize(c.in, 64<<10); ; {
		msg, err := readMessage(frames)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		c.mu.Lock()
		arrival, method := c.waiting[msg.ID], c.inOrder[msg.ID]
		delete(c.waiting, msg.ID)
		delete(c.inOrder, msg.ID)
		c.mu.Unlock()
		switch {
		case msg.Method != "":
			handle(msg)
		case method != "":
			handle(message{Session: msg.Session, Method: method, Params: msg.resultOrEmpty()})
		case arrival != nil:
			arrival <- msg
		}
	}
}

// What is used of a message that is too large to decode: its start, and its end.
var (
	startOfMessage = regexp.MustCompile(`^\{(?:"id":(\d+)|"method":"(Fetch.requestPaused)","params":(\{"requestId":"[^"]*"))`)
	endOfMessage   = regexp.MustCompile(`"sessionId":"(\w+)"\}\x00$`)
)

// readMessage returns the zero message for one that makes no sense. Whoever waits for that runs out of patience.
func readMessage(frames *bufio.Reader) (msg message, err error) {
	const ends = 256
	var kept bytes.Buffer
	for part := []byte(nil); !bytes.HasSuffix(part, []byte{0}); {
		if part, err = frames.ReadSlice(0); err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return msg, err
		}
		if msg.tooLarge = msg.tooLarge || kept.Len()+len(part) > maxFrame; msg.tooLarge {
			copy(kept.Bytes()[ends:], kept.Bytes()[kept.Len()-ends:])
			kept.Truncate(2 * ends)
		}
		kept.Write(part)
	}
	frame := kept.Bytes()
	if !msg.tooLarge {
		if jsonv2.Unmarshal(frame[:len(frame)-1], &msg, lenient) != nil {
			return message{}, nil
		}
		return msg, nil
	}
	if start := startOfMessage.FindSubmatch(frame); start != nil {
		msg.ID, _ = strconv.ParseInt(string(start[1]), 10, 64)
		msg.Method, msg.Params = string(start[2]), slices.Concat(start[3], []byte("}"))
	}
	if end := endOfMessage.FindSubmatch(frame); end != nil {
		msg.Session = target.SessionID(end[1])
	}
	return msg, nil
}

func (msg *message) resultOrEmpty() jsonv2.Value {
	if msg.Result == nil {
		return jsonv2.Value("{}")
	}
	return msg.Result
}

func (msg *message) decodeResult(into any) error {
	if msg.tooLarge {
		return errTooLarge
	}
	if msg.Error != nil && msg.Error.Message == "Not attached to an active page" {
		return errSwapping
	}
	if msg.Error != nil {
		return fmt.Errorf("%w: %s", errRejected, msg.Error.Message)
	}
	return jsonv2.Unmarshal(msg.Result, into, lenient)
}

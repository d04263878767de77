package link

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Version is that of the frames and of all that they carry. Both ends must have the same.
const Version = 2

var errMalformed = errors.New("a frame is malformed")

// Message is a request, a reply or a notice.
type Message struct {
	Kind string
	// Parts travel as they are, so a picture costs no encoding.
	Parts [][]byte
}

// Size is how many bytes the parts have.
func (m Message) Size() (size int) {
	for _, part := range m.Parts {
		size += len(part)
	}
	return size
}

type frameType string

const (
	ping     frameType = "ping"     // from the dialer; the first one opens a connection
	pong     frameType = "pong"     // answers a ping
	reset    frameType = "reset"    // the sender has no such connection, or has ended it
	stranger frameType = "stranger" // answers a ping that was meant for another
	request  frameType = "request"
	cancel   frameType = "cancel"
	reply    frameType = "reply"
	failure  frameType = "failure" // a request's handler panicked
	notice   frameType = "notice"
)

// header describes a frame. On the wire a frame is Version in one byte, the
// header's length in four, the header as JSON, and the parts.
type header struct {
	Type  frameType `json:"type"`
	Epoch Epoch     `json:"epoch"`
	// To and From are a ping's: the name of whom it is for, and the address to answer at.
	To   string `json:"to,omitempty"`
	From string `json:"from,omitempty"`
	// Clock is the sender's, in a ping or a pong. Deadline is by the receiver's.
	Clock    time.Duration  `json:"clock,omitempty"`
	Deadline *time.Duration `json:"deadline,omitempty"`

	ID    uint64 `json:"id,omitempty"`
	Kind  string `json:"kind,omitempty"`
	Sizes []int  `json:"sizes,omitempty"`
}

const prefixSize = 5

func encode(h header, m Message) []byte {
	h.Kind = m.Kind
	for _, part := range m.Parts {
		h.Sizes = append(h.Sizes, len(part))
	}
	head, _ := json.Marshal(h) // It has only strings and integers.
	frame := append(make([]byte, 0, prefixSize+len(head)+m.Size()), Version)
	frame = append(binary.BigEndian.AppendUint32(frame, uint32(len(head))), head...)
	for _, part := range m.Parts {
		frame = append(frame, part...)
	}
	return frame
}

// decode returns parts that share the frame's memory.
func decode(frame []byte) (h header, m Message, err error) {
	if len(frame) > 0 && frame[0] != Version {
		return h, m, fmt.Errorf("a peer speaks version %d of the fleet's protocol, and this release speaks %d; run one release on all machines", frame[0], Version)
	}
	if len(frame) < prefixSize {
		return h, m, errMalformed
	}
	size, rest := binary.BigEndian.Uint32(frame[1:]), frame[prefixSize:]
	if uint64(size) > uint64(len(rest)) || json.Unmarshal(rest[:size], &h) != nil {
		return h, m, errMalformed
	}
	m.Kind, rest = h.Kind, rest[size:]
	for _, size := range h.Sizes {
		if size < 0 || size > len(rest) {
			return h, m, errMalformed
		}
		m.Parts, rest = append(m.Parts, rest[:size:size]), rest[size:]
	}
	return h, m, nil
}

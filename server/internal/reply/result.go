package reply

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"

	"github.com/segmentio/asm/ascii"

	"github.com/deskhand-engine/deskhand/messages"
)

type withText struct {
	messages.Result
	Text string `json:"text"`
}

// SendResult writes res and its text as one event.
func (s *Stream) SendResult(res messages.Result) error { return s.Send(withText{res, res.Text()}) }

// Result answers with status 200, res and its text. Its pictures are written from
// where they lie, since encoding one as JSON copies and scans it several times.
func Result(w http.ResponseWriter, res *messages.Result) {
	p := pictures{mark: []byte(rand.Text())}
	encoded, err := json.Marshal(withText{p.takeOut(*res), res.Text()})
	if err != nil {
		Fail(w, http.StatusInternalServerError, string(messages.CodeInternalError), "the result could not be encoded: %v", err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = new(p.putBack(append(encoded, '\n'))).WriteTo(w) // It fails only when the client has gone.
}

// pictures are those that have been replaced by the mark and their number.
type pictures struct {
	mark []byte
	data [][]byte
}

func (p *pictures) takeOut(res messages.Result) messages.Result {
	if image := res.Image; image != nil && needsNoEscape(image.Base64) {
		res.Image = new(*image)
		res.Image.Base64 = fmt.Appendf(slices.Clip(p.mark), "%d.", len(p.data))
		p.data = append(p.data, image.Base64)
	}
	res.Steps = slices.Clone(res.Steps)
	for i := range res.Steps {
		res.Steps[i] = p.takeOut(res.Steps[i])
	}
	return res
}

func (p *pictures) putBack(encoded []byte) net.Buffers {
	parts := bytes.Split(encoded, p.mark)
	whole := net.Buffers{parts[0]}
	for _, part := range parts[1:] {
		number, rest, _ := bytes.Cut(part, []byte("."))
		n, _ := strconv.Atoi(string(number)) // takeOut wrote it.
		whole = append(whole, p.data[n], rest)
	}
	return whole
}

func needsNoEscape(text []byte) bool {
	return ascii.ValidPrint(text) && bytes.IndexByte(text, '"') < 0 && bytes.IndexByte(text, '\\') < 0
}

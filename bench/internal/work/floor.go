package work

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"github.com/segmentio/asm/base64"

	"github.com/deskhand-engine/deskhand/bench/internal/canned"
)

// floor is the pipe's own speed: it writes a fixed line and reads one back into
// a buffer that it reuses. It parses nothing, so it is no usable client.
type floor struct {
	child                  *exec.Cmd
	stdin                  io.WriteCloser
	stdout                 *bufio.Reader
	clickLine, captureLine []byte
}

func connectFloor(_ context.Context, argv []string) (peerSession, error) {
	f := &floor{
		child:     exec.Command(argv[0], argv[1:]...),
		clickLine: requestLine("click", clickArguments), captureLine: requestLine("get_window_state", captureArguments),
	}
	stdout, err := f.child.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if f.stdin, err = f.child.StdinPipe(); err != nil {
		return nil, err
	}
	f.stdout = bufio.NewReaderSize(stdout, 2<<20)
	return f, f.child.Start()
}

func requestLine(tool string, arguments map[string]any) []byte {
	encoded, _ := json.Marshal(arguments) // numbers and strings always encode
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", tool, encoded)
}

func (f *floor) exchange(request []byte) ([]byte, error) {
	if _, err := f.stdin.Write(request); err != nil {
		return nil, err
	}
	return f.stdout.ReadSlice('\n')
}

func (f *floor) click(context.Context) error {
	_, err := f.exchange(f.clickLine)
	return err
}

// capture decodes with the engine's own SIMD decoder, the fastest at hand.
func (f *floor) capture(_ context.Context, decode bool) error {
	line, err := f.exchange(f.captureLine)
	if err != nil || !decode {
		return err
	}
	_, encoded, _ := bytes.Cut(line, []byte(`"data":"`))
	encoded, _, _ = bytes.Cut(encoded, []byte(`"`))
	file := make([]byte, base64.StdEncoding.DecodedLen(len(encoded)))
	_, err = base64.StdEncoding.Decode(file, encoded)
	return errors.Join(err, checkCapture(file, true, canned.Elements))
}

func (f *floor) Close() error { return errors.Join(f.stdin.Close(), f.child.Wait()) }

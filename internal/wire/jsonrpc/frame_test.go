package jsonrpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

const reply = `{"jsonrpc":"2.0","id":1,"result":{}}`

var classified = map[string]lineKind{
	"":                      lineBlank,
	" \r":                   lineBlank,
	reply:                   lineFrame,
	"\uFEFF" + reply + "\r": lineFrame,
	` { "result" : {} , "id" : 1.0 , "\u006asonrpc" : "2.0" } `: lineFrame,

	"Gtk-WARNING {x} " + reply:                 lineSoiled,
	`{"level":"info"}` + reply:                 lineSoiled,
	`50% {"id":1,"jsonrpc":"2.0","result":{}}`: lineSoiled,
	"42" + reply:                                    lineSoiled,
	reply + "an app's output":                       lineSoiled,
	"starting up":                                   lineNoise,
	`{"level":"info","id":1,"result":"ok"}`:         lineNoise,
	`{"msg":"sent","frame":` + reply + `}`:          lineNoise,
	`{"id": 1, 'python': None}`:                     lineNoise,
	`[` + reply + `]`:                               lineNoise,
	`debug: {"jsonrpc":"2.0","id":1,"resu...`:       lineNoise,
	`{"jsonrpc":"2.0","id":1,"result":{"a":`:        lineBroken,
	`{"id":1,"jsonrpc":"2.0","result":"cut` + reply: lineBroken,
}

func TestClassify(t *testing.T) {
	for line, want := range classified {
		f, kind := classify([]byte(line))
		if id, _ := f.id.Int(); kind != want || (id == 1) != (want == lineFrame || want == lineSoiled) {
			t.Errorf("%q: kind %d with id %d, want kind %d", line, kind, id, want)
		}
	}
}

func FuzzClassifyAgreesWithEncodingJSON(f *testing.F) {
	for line := range classified {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		got, kind := classify(line)
		for _, member := range [][]byte{got.id, got.method, got.params, got.result, got.failure} {
			if member != nil && !json.Valid(member) {
				t.Fatalf("%q yields %q", line, member)
			}
		}
		var want map[string]json.RawMessage
		if json.Unmarshal(line, &want) != nil {
			return
		}
		var version string
		json.Unmarshal(want["jsonrpc"], &version)
		if (kind == lineFrame) != (version == "2.0") || kind == lineBroken || kind == lineSoiled {
			t.Fatalf("%q has kind %d", line, kind)
		}
		if kind == lineFrame && (!bytes.Equal(got.result, want["result"]) || !bytes.Equal(got.params, want["params"])) {
			t.Fatalf("%q gives result %q and params %q", line, got.result, got.params)
		}
	})
}

// readBuffer is the size of a bufio.Reader's.
const readBuffer = 4096

// choppy returns a stream in reads of random sizes.
type choppy struct {
	io.Reader
	random *rand.Rand
}

func (c choppy) Read(buf []byte) (int, error) {
	return c.Reader.Read(buf[:min(len(buf), 1+c.random.IntN(1<<c.random.IntN(18)))])
}

func TestLinesAreWholeAndOwnedHoweverTheyArrive(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		want := make([][]byte, 30)
		for i := range want {
			edge := []int{1, 100, readBuffer, 8 * readBuffer, 1 + random.IntN(200_000)}[random.IntN(5)]
			want[i] = bytes.Repeat([]byte{byte('A' + i)}, edge+random.IntN(3)-1)
		}
		lines := bufio.NewReader(choppy{bytes.NewReader(bytes.Join(want, []byte("\n"))), random})
		var got [][]byte
		for err := error(nil); err == nil; {
			var line []byte
			line, err = readLine(lines, MaxFrame)
			got = append(got, line)
		}
		if len(got) != len(want) {
			t.Fatalf("seed %d: %d lines", seed, len(got))
		}
		for i := range want {
			if !bytes.Equal(got[i], want[i]) {
				t.Fatalf("seed %d: line %d differs", seed, i)
			}
		}
	}
}

func TestLineLimitIsExact(t *testing.T) {
	for _, limit := range []int{10, readBuffer, 8 * readBuffer, 100_000} {
		lines := bufio.NewReader(strings.NewReader(strings.Repeat("a", limit) + "\n" + strings.Repeat("b", limit+1) + "\n"))
		if line, err := readLine(lines, limit); len(line) != limit || err != nil {
			t.Errorf("limit %d: read %d bytes, %v", limit, len(line), err)
		}
		if _, err := readLine(lines, limit); !errors.Is(err, ErrBroken) {
			t.Errorf("limit %d: one byte more gave %v", limit, err)
		}
	}
}

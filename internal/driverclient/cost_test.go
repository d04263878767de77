package driverclient

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

const cannedManifest = `{"binary_version":"0.34.0","mcp_invocation":{"args":["mcp"]},"subcommands":[` +
	`{"name":"mcp","args":[{"name":"--socket"},{"name":"--grant"}]},` +
	`{"name":"serve","args":[{"name":"--socket"},{"name":"--permission-mode"},{"name":"--capability-manifest"},` +
	`{"name":"--approve-capability-manifest"},{"name":"--embedded"}]},{"name":"stop","args":[{"name":"--socket"}]}]}`

// cannedResults holds the end of each answer, by method or by tool.
var cannedResults = sync.OnceValue(func() map[string][]byte {
	const element = `{"element_index":1,"element_token":"s00000001:1","role":"push button","label":"OK","frame":{"x":1,"y":2,"w":30,"h":40}}`
	results := map[string][]byte{}
	for name, result := range map[string]string{
		"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"canned","version":"0.34.0"}}`,
		"tools/list": `{"tools":[{"name":"click","description":"` + strings.Repeat("words ", 10_000) + `","inputSchema":{"type":"object"}}]}`,
		"click":      `{"content":[{"type":"text","text":"Clicked element 1"}],"structuredContent":{"effect":"confirmed","route":"accessibility"}}`,
		"capture": `{"content":[{"type":"image","mimeType":"image/png","data":"` + strings.Repeat("iVBORw0K", 1_500_000/8) + `"}],` +
			`"structuredContent":{"elements":[` + strings.Repeat(element+",", 199) + element + `]}}`,
	} {
		results[name] = []byte(`,"result":` + result + "}\n")
	}
	return results
})

// cannedDriver answers from a table, so that what is measured is the client.
func cannedDriver(args []string, stdin io.Reader, stdout io.Writer) int {
	if args[0] != "mcp" {
		fmt.Fprintln(stdout, cannedManifest)
		return 0
	}
	out := bufio.NewWriterSize(stdout, 512)
	for lines := bufio.NewScanner(stdin); lines.Scan(); out.Flush() {
		request := jsonscan.Value(lines.Bytes())
		name := request.Get("method").Text()
		if name == "tools/call" {
			name = request.Get("params").Get("name").Text()
		}
		if id := request.Get("id"); id != nil {
			out.WriteString(`{"jsonrpc":"2.0","id":`)
			out.Write(id)
			out.Write(cannedResults()[name])
		}
	}
	return 0
}

var cannedProcess = driverio.Config{Command: []string{os.Args[0], "canned"}, Env: []string{quickExit}}

func TestIdleDriverIsSmallAfterACapture(t *testing.T) {
	inUse := func() int {
		var stats runtime.MemStats
		for range 4 { // each cycle halves a stack that is too large
			runtime.GC()
		}
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc + stats.StackInuse)
	}
	const drivers, budget = 25, 48 << 10
	inProcess := driverio.Config{InProcess: func(_ context.Context, args, _ []string, stdin io.ReadCloser, stdout, _ io.WriteCloser) int {
		return cannedDriver(args, stdin, stdout)
	}}
	for name, config := range map[string]driverio.Config{"real": cannedProcess, "in process": inProcess} {
		l := newLauncher(t, config)
		use := func() { mustCall(t, mustStart(t, l, StartOptions{}), "capture", "") }
		use()
		before := inUse()
		for range drivers {
			use()
		}
		each := (inUse() - before) / drivers
		if t.Logf("%s: %d bytes each", name, each); each > budget {
			t.Errorf("%s: over the budget of %d", name, budget)
		}
	}
}

func TestSmallImageDoesNotKeepItsFrame(t *testing.T) {
	for size, shared := range map[int]bool{100: false, 100_000: true} {
		frame := fmt.Appendf(nil, `{"content":[{"type":"image","data":%q}],"structuredContent":{"tree":%q}}`, strings.Repeat("A", size), strings.Repeat("t", 1000))
		image := parseReply(frame).ImageBase64
		if clear(frame); len(image) != size || (image[0] == 0) != shared {
			t.Errorf("an image of %d bytes has %d, and starts with %q", size, len(image), image[0])
		}
	}
}

package sim

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"os"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim/internal/cua"
)

// callOnce is the "call" subcommand.
func (p *process) callOnce(c *commandLine, tool, args string) {
	socket := c.socket
	if tool == "" || !gjson.Valid(args) {
		p.fail(exitUsage, "usage: call TOOL [JSON] [--socket S]")
		return
	}
	r := p.receive(tool, args, true)
	f, alive := p.pass(CLICall, r)
	result := standIn(f, r)
	switch {
	case !alive:
	case f.Kind == NoDaemon:
		p.noDaemon(socket)
	case f.Kind == Congestion:
		p.fail(1, "%s", cmp.Or(f.Text, CongestionTexts()[0]))
	case f.Kind == Garbage || f.Kind == CannedReply:
		p.print(cmp.Or(f.Text, garbageLine))
	case f.Kind == ErrorAtExitZero:
		p.print(cmp.Or(f.Text, `{"isError": true, "message": "simulated failure"}`))
	case f.Kind == Oversized:
		p.flood(`{"padding":"`, f.Size, `"}`)
	case result != nil:
		p.printResult(result, c.imageFile)
	case socket == "":
		p.printResult(p.execute(r), c.imageFile)
	default:
		if result, err := p.ask(socket, errand{Verb: perform, Call: r}); err != nil {
			p.noDaemon(socket)
		} else {
			p.printResult(result, c.imageFile)
		}
	}
}

func (p *process) printResult(data []byte, imageFile string) {
	result := gjson.ParseBytes(data)
	text := result.Get(`content.#(type=="text").text`).Str
	var structured map[string]json.RawMessage
	failed := result.Get("isError").Bool()
	switch {
	case failed && cua.IsRejection(text):
		p.fail(1, "%s", text)
	case failed && len(result.Get("structuredContent").Map()) <= 1:
		p.print(text)
	case json.Unmarshal([]byte(result.Get("structuredContent").Raw), &structured) != nil:
		p.print(text)
	default:
		if image := result.Get(`content.#(type=="image").data`); image.Exists() && imageFile != "" {
			png, _ := base64.StdEncoding.DecodeString(image.Str) // we encoded it
			if err := os.WriteFile(imageFile, png, 0o600); err != nil {
				p.fail(1, "%v", err)
			}
		} else if image.Exists() {
			structured["screenshot_png_b64"] = json.RawMessage(image.Raw)
		}
		indented, _ := json.MarshalIndent(structured, "", "  ") // it was JSON a moment ago
		p.print(string(indented))
	}
	if failed && !(cua.Traits{Version: p.driver.version()}).Old() { // The old dialect exits with 0 all the same.
		p.exit(1)
	}
}

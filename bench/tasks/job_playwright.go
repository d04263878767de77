package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// playwrightOperator finds elements by locators, so it reads a snapshot only where the
// policy looks. It has no batches, but fills in neighbouring fields with one call.
type playwrightOperator struct {
	*playwrightBrowser
	site string
}

var fieldTypes = map[verb]string{toFill: "textbox", toOverfill: "textbox", toTick: "checkbox", toChoose: "combobox"}

func (b *playwrightOperator) take(turn []step) (read string) {
	steps := forPeers(turn)
	var fields []args
	for i, s := range steps {
		next := step{verb: toOpen}
		if i+1 < len(steps) {
			next = steps[i+1]
		}
		look, target := next.verb == toLook, locator(s)
		switch s.verb {
		case toOpen:
			b.call("navigate", args{"url": b.site + s.value}, look)
		case toClick, toDownload:
			b.call("click", args{"target": target}, look)
		case toType: // Unless it types slowly, it replaces what the element holds.
			b.call("type", args{"target": ":focus", "text": s.value, "slowly": !strings.Contains(s.value, "\n")}, look)
		case toPress:
			b.call("press_key", args{"key": s.value}, look)
		case toUpload:
			b.call("click", args{"target": target}, false)
			b.call("file_upload", args{"paths": []string{filepath.Join(b.home, s.value)}}, look)
		case toAwait:
			b.call("wait_for", args{"text": s.label, "time": 30}, look)
		case toRead:
			b.call("snapshot", args{"target": target}, false)
			read += b.last
		case toFill, toOverfill, toTick, toChoose:
			fields = append(fields, args{"target": target, "name": s.label, "type": fieldTypes[s.verb], "value": s.value})
			if fieldTypes[next.verb] == "" {
				b.call("fill_form", args{"fields": fields}, look)
				fields = nil
			}
		}
	}
	return read
}

func locator(s step) string {
	// A name may have an icon before it, or a required field's star after it.
	name := `/^\W*` + strings.ReplaceAll(regexp.QuoteMeta(s.label), "/", `\/`) + `\W*$/`
	switch {
	case s.selector != "":
		return s.selector
	case s.role == "":
		return fmt.Sprintf("getByText(%s).filter({ visible: true })", name)
	default:
		return fmt.Sprintf("getByRole('%s', { name: %s })", s.role, name)
	}
}

// runsScripts are the tools that a trial's model is not given.
var runsScripts = []string{"browser_evaluate", "browser_run_code_unsafe"}

func (b *playwrightOperator) lend(t *trial) error {
	t.description = `The body is {"name": TOOL, "arguments": {...}}. The browser is open. To read a file that an answer names, add its path to the address, as in http://tool/PATH, and send no body.`
	for tool, err := range b.session.Tools(b.ctx, nil) {
		if err != nil {
			return err
		}
		if !slices.Contains(runsScripts, tool.Name) {
			schema, _ := json.Marshal(tool.InputSchema) // It came as JSON.
			t.description += fmt.Sprintf("\n%s: %s\n%s", tool.Name, tool.Description, schema)
		}
	}
	t.files = os.DirFS(b.home)
	t.call = func(request []byte) (text string, images []string) {
		var call mcp.CallToolParams
		if err := json.Unmarshal(request, &call); err != nil || slices.Contains(runsScripts, call.Name) {
			return "that is no call of a listed tool", nil
		}
		res, err := b.session.CallTool(b.ctx, &call)
		if err != nil {
			return err.Error(), nil
		}
		for _, content := range res.Content {
			if image, ok := content.(*mcp.ImageContent); ok {
				file := filepath.Join(b.home, fmt.Sprintf("call-%d.%s", t.calls, strings.TrimPrefix(image.MIMEType, "image/")))
				if err := os.WriteFile(file, image.Data, 0o600); err != nil {
					return err.Error(), nil
				}
				images = append(images, file)
			}
		}
		return textOf(res), images
	}
	return nil
}

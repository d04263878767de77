package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand/internal/desktop"
)

var (
	// snapshotLine matches `- role "name" [attribute] [ref=e1]: value`, which YAML may quote.
	snapshotLine    = regexp.MustCompile(`(?m)^\s*- '?([a-z]+)(?: ("(?:[^"\\]|\\.)*"))?((?: \[[^\]]*\])*)'?(?:: (.*)|:)?$`)
	snapshotFile    = regexp.MustCompile(`\[Snapshot\]\((.*)\)`)
	snapshotChanges = regexp.MustCompile("(?s)### Snapshot changes.*?\n```\n")
	refAttribute    = regexp.MustCompile(`\[ref=(\w+)\]`)
	openTab         = regexp.MustCompile(`(?m)^- (\d+): `)
)

// playwrightBrowser takes a policy's steps with Playwright MCP, as it comes.
type playwrightBrowser struct {
	*episode
	ctx     context.Context
	session *mcp.ClientSession
	home    string
	last    string // the last answer
}

// withPlaywright runs play with the same Chromium as ours, in a window on a private desktop.
func (r *rig) withPlaywright(ctx context.Context, e *episode, home string, play func(*playwrightBrowser)) error {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		return err
	}
	config, err := json.Marshal(args{"browser": args{"launchOptions": args{"args": chromiumFlags()}}})
	if err != nil {
		return err
	}
	configFile := filepath.Join(home, "playwright.json")
	if err := os.WriteFile(configFile, config, 0o600); err != nil {
		return err
	}
	desk, err := desktop.Start(ctx)
	if err != nil {
		return err
	}
	defer desk.Close()

	program := filepath.Join(r.tools, "agents", "node_modules", ".bin", "playwright-mcp")
	server := exec.CommandContext(ctx, program, "--isolated", "--executable-path", chromium, "--config", configFile)
	server.Dir, server.Env = home, append(desk.Environ([]string{"PATH=" + os.Getenv("PATH")}), "HOME="+home)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "tasks"}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		return fmt.Errorf("start Playwright MCP (run make tools): %w", err)
	}
	defer session.Close()
	b := &playwrightBrowser{episode: e, ctx: ctx, session: session, home: home}
	play(b)
	_, _ = session.CallTool(ctx, &mcp.CallToolParams{Name: "browser_close", Arguments: args{}}) // Failing that, it ends with the desktop.
	return nil
}

// call makes one call. An action's answer names a file that holds its snapshot.
// With look, that file is read, at no cost in calls. Its text is counted unless the
// answer lists what has changed.
func (b *playwrightBrowser) call(name string, a args, look bool) []node {
	if b.stopped != nil {
		return nil
	}
	began := time.Now()
	res, err := b.session.CallTool(b.ctx, &mcp.CallToolParams{Name: "browser_" + name, Arguments: a})
	if err != nil {
		b.giveUp("%s: %w", name, err)
		return nil
	}
	b.last = textOf(res)
	told, file := b.last, snapshotFile.FindStringSubmatch(b.last)
	if look && file != nil {
		snapshot, err := os.ReadFile(filepath.Join(b.home, file[1]))
		if err != nil {
			b.giveUp("%w", err)
		}
		if b.last += "\n" + string(snapshot); !snapshotChanges.MatchString(told) {
			told = b.last
		}
		b.last = snapshotChanges.ReplaceAllString(b.last, "")
	}
	b.count(fmt.Sprint(name, " ", a), told, began)
	if res.IsError {
		b.giveUp("%s: %q", name, b.last)
	}
	if look && file == nil {
		return b.call("snapshot", args{}, false)
	}
	return parseSnapshot(b.last)
}

func textOf(res *mcp.CallToolResult) (all string) {
	for _, content := range res.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			all += text.Text
		}
	}
	return all
}

// parseSnapshot gives a line that has no ref of its own the ref before it, as a model would.
func parseSnapshot(text string) (nodes []node) {
	var ref string
	for _, line := range snapshotLine.FindAllStringSubmatch(text, -1) {
		if own := refAttribute.FindStringSubmatch(line[3]); own != nil {
			ref = own[1]
		}
		nodes = append(nodes, node{ref: ref, role: line[1], name: unquote(line[2]), value: unquote(line[4]), checked: strings.Contains(line[3], "[checked]")})
	}
	return nodes
}

func unquote(text string) string {
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text
}

func (b *playwrightBrowser) open(url string) []node {
	return b.call("navigate", args{"url": url}, true)
}

func (b *playwrightBrowser) search(text string) []node {
	return b.call("find", args{"text": text}, false)
}

func (b *playwrightBrowser) waitFor(text string) []node {
	return b.call("wait_for", args{"text": text}, true)
}

func (b *playwrightBrowser) click(n node, look bool) []node {
	return b.call("click", args{"target": n.ref}, look)
}

func (b *playwrightBrowser) doubleClick(n node, look bool) []node {
	return b.call("click", args{"target": n.ref, "doubleClick": true}, look)
}

func (b *playwrightBrowser) hover(n node) []node { return b.call("hover", args{"target": n.ref}, true) }

func (b *playwrightBrowser) fill(fields []field, look bool) []node {
	var form []args
	for _, f := range fields {
		kind := f.role
		if f.is(entries) {
			kind = "textbox"
		}
		form = append(form, args{"target": f.ref, "name": f.name, "type": kind, "value": f.to})
	}
	return b.call("fill_form", args{"fields": form}, look)
}

func (b *playwrightBrowser) choose(list node, options []string) {
	b.call("select_option", args{"target": list.ref, "values": options}, false)
}

func (b *playwrightBrowser) press(key string, look bool) []node {
	return b.call("press_key", args{"key": key}, look)
}

func (b *playwrightBrowser) drag(from, to node) {
	b.call("drag", args{"startTarget": from.ref, "endTarget": to.ref}, false)
}

func (b *playwrightBrowser) upload(input node, path string) {
	b.click(input, false)
	b.call("file_upload", args{"paths": []string{path}}, false)
}

func (b *playwrightBrowser) answer(text string) {
	b.call("handle_dialog", args{"accept": true, "promptText": text}, false)
}

func (b *playwrightBrowser) newestTab([]node) []node {
	tabs := openTab.FindAllStringSubmatch(b.last, -1)
	if tabs == nil {
		b.giveUp("no new tab is listed")
		return nil
	}
	return b.call("tabs", args{"action": "select", "index": len(tabs) - 1}, true)
}

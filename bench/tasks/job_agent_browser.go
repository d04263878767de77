package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// agentBrowserOperator takes a turn as one batch of agent-browser, with the same Chromium as ours.
type agentBrowserOperator struct {
	*episode
	ctx                        context.Context
	tools, home, site, content string
}

func (b *agentBrowserOperator) run(ctx context.Context, arguments ...string) (string, error) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(b.tools, "node_modules/agent-browser/bin/agent-browser-linux-x64"), arguments...)
	cmd.Dir, cmd.Env = b.home, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.home, "AGENT_BROWSER_EXECUTABLE_PATH=" + chromium, "AGENT_BROWSER_SOCKET_DIR=" + b.home,
		"AGENT_BROWSER_ARGS=" + strings.Join(chromiumFlags(), ","), "AGENT_BROWSER_NO_VERSION_CHECK=1",
	}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// close ends the browser and its daemon, after an interrupt too.
func (b *agentBrowserOperator) close() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(b.ctx), time.Minute)
	defer cancel()
	_, _ = b.run(ctx, "close") // They may never have started.
}

// take counts its commands as one call, which a batch would make them. None waits by
// itself, so a wait follows each that may load something. That costs no text, and may time out.
func (b *agentBrowserOperator) take(turn []step) (told string) {
	if b.stopped != nil {
		return ""
	}
	var commands [][]string
	began := time.Now()
	for _, s := range forPeers(turn) {
		command := b.commandFor(s)
		output, err := b.run(b.ctx, command...)
		if commands, told = append(commands, command), told+output; err != nil {
			b.giveUp("%s: %q", command, output)
			break
		}
		if slices.Contains([]verb{toOpen, toClick, toUpload, toPress, toAwait}, s.verb) || s.role == "combobox" {
			_, _ = b.run(b.ctx, "wait", "400") // For an animation, and for a request to start.
			_, _ = b.run(b.ctx, "wait", "--load", "networkidle", "--timeout", "5000")
		}
	}
	b.count(fmt.Sprintf("%q", commands), told, began)
	return told
}

func (b *agentBrowserOperator) commandFor(s step) []string {
	switch s.verb {
	case toOpen:
		return []string{"open", b.site + s.value}
	case toClick:
		return byName(s, "click")
	case toFill, toOverfill:
		if day, err := time.Parse(time.DateOnly, s.value); err == nil && s.role == "date" { // Its fill leaves a date field empty.
			keys := []string{"batch", "--bail", "focus " + s.selector}
			for _, digit := range day.Format("01022006") {
				keys = append(keys, "press "+string(digit))
			}
			return keys
		}
		return byName(s, "fill", s.value)
	case toTick:
		return byName(s, map[string]string{"true": "check", "false": "uncheck"}[s.value])
	case toChoose:
		return []string{"select", s.selector, s.value}
	case toType:
		return []string{"keyboard", "inserttext", s.value}
	case toPress:
		return []string{"press", s.value}
	case toUpload:
		return []string{"upload", "input[type=file]", filepath.Join(b.home, s.value)}
	case toDownload:
		return []string{"download", s.selector, filepath.Join(b.home, s.value)}
	case toAwait:
		return []string{"wait", "--text", s.label}
	case toRead:
		return []string{"get", "text", s.selector}
	default:
		return []string{"snapshot", "-i", "--delta", "--selector", cmp.Or(s.selector, b.content, "body")}
	}
}

// byName returns the command that does action to a step's element.
func byName(s step, action string, value ...string) []string {
	switch {
	case s.selector != "":
		return slices.Concat([]string{action, s.selector}, value)
	case s.role == "":
		return []string{"find", "text", s.label, action, "--exact"}
	case s.verb == toClick:
		return []string{"find", "role", s.role, action, "--name", s.label, "--exact"}
	default: // A required field's name has a star.
		return slices.Concat([]string{"find", "role", s.role, action}, value, []string{"--name", s.label})
	}
}

var savedImage = regexp.MustCompile(`saved to (\S+\.(?:png|jpe?g))`)

func (b *agentBrowserOperator) lend(t *trial) error {
	guide, err := b.run(b.ctx, "skills", "get", "core")
	if err != nil {
		return fmt.Errorf("agent-browser: %w\n%s", err, guide)
	}
	t.description = `The body is agent-browser's arguments as a JSON array, such as ["snapshot","-i"]. Its browser is open.` + "\n" + guide
	t.call = func(request []byte) (text string, images []string) {
		var arguments []string
		if err := json.Unmarshal(request, &arguments); err != nil {
			return err.Error(), nil
		}
		text, _ = b.run(b.ctx, arguments...) // It prints its errors.
		for _, saved := range savedImage.FindAllStringSubmatch(text, -1) {
			images = append(images, saved[1])
		}
		return text, images
	}
	return nil
}

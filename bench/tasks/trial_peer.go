package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// agentBrowser runs the command line of that name, with the same Chromium as ours.
type agentBrowser struct {
	ctx         context.Context
	tools, home string
}

func (b agentBrowser) run(arguments ...string) (string, error) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(b.ctx, filepath.Join(b.tools, "node_modules/agent-browser/bin/agent-browser-linux-x64"), arguments...)
	cmd.Dir, cmd.Env = b.home, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.home, "AGENT_BROWSER_EXECUTABLE_PATH=" + chromium, "AGENT_BROWSER_SOCKET_DIR=" + b.home,
		"AGENT_BROWSER_ARGS=" + strings.Join(chromiumFlags(), ","), "AGENT_BROWSER_NO_VERSION_CHECK=1",
	}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

var savedImage = regexp.MustCompile(`saved to (\S+\.(?:png|jpe?g))`)

// prepare signs in, and hands the browser to a trial.
func (b agentBrowser) prepare(t *trial, signIn string) error {
	output, err := b.run("batch", "--bail", "open "+signIn, "fill input[type=text] "+appUser, "fill input[type=password] "+appPassword,
		"press Enter", `wait --fn "!document.querySelector('input[type=password]')"`)
	if err == nil {
		output, err = b.run("skills", "get", "core")
	}
	if err != nil {
		return fmt.Errorf("agent-browser: %w\n%s", err, output)
	}
	t.description = `The body is agent-browser's arguments as a JSON array, such as ["snapshot","-i"]. Its browser is open.` + "\n" + output
	t.call = func(request []byte) (text string, images []string) {
		var arguments []string
		if err := json.Unmarshal(request, &arguments); err != nil {
			return err.Error(), nil
		}
		text, _ = b.run(arguments...) // It prints its errors.
		for _, saved := range savedImage.FindAllStringSubmatch(text, -1) {
			images = append(images, saved[1])
		}
		return text, images
	}
	return nil
}

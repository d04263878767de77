package main

import (
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

func TestManifestMeetsTheContract(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		h := newHost(t, nil, version)
		var m manifest
		decode(t, h.expect(0, "", "manifest"), &m)
		if m.BinaryVersion != version || !slices.Equal(m.MCPInvocation.Args, []string{"mcp"}) {
			t.Errorf("got %+v", m)
		}
		var offered []string
		for _, sub := range m.Subcommands {
			for _, arg := range sub.Args {
				offered = append(offered, sub.Name+" "+arg.Name)
			}
		}
		for _, want := range []string{
			"mcp --socket", "mcp --grant", "stop --socket", "serve --socket", "serve --embedded",
			"serve --permission-mode", "serve --capability-manifest", "serve --approve-capability-manifest",
		} {
			if !slices.Contains(offered, want) {
				t.Errorf("no %s", want)
			}
		}

		elsewhere := filepath.Join(t.TempDir(), "driver.so")
		os.Symlink(realtest.Library(t, version), elsewhere)
		h.with("CUAHOST_LIBRARY="+elsewhere).expect(0, version, "--version")
	})
}

func TestUnusableLibraryExits127WithTheRemedy(t *testing.T) {
	h := newHost(t, nil, cuaruntime.Version)
	for _, verb := range []string{"manifest", "mcp", "serve"} {
		h.with("CUAHOST_LIBRARY=").expect(127, "engine install", verb)
		h.with("CUAHOST_LIBRARY=missing.so").expect(127, "CUAHOST_LIBRARY: stat missing.so", verb)
		h.with("CUAHOST_LIBRARY=main.go").expect(127, "libcua_driver_sdk.so for this machine", verb)
	}
}

func TestMCPFillsInARealForm(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		desk := realtest.Desktop(t)
		form := realtest.StartApp(t, desk, "zenity", "--forms", "--add-entry", "Name")
		window := fmt.Sprintf(`"pid":%d,"window_id":%d`, form.PID(), form.WaitWindow(t))
		c := newHost(t, desk, version).mcp("--no-overlay")
		c.call("verify_state", `{`+window+`,"timeout_ms":10000,"expect":[{"element":{"selector":{"label_contains":"OK"},"exists":true}}]}`)

		var state struct {
			Elements []struct {
				Role, Label string
				Token       string `json:"element_token"`
			}
		}
		decode(t, c.call("get_window_state", "{"+window+"}").Structured, &state)
		for _, element := range state.Elements {
			if target := fmt.Sprintf(`%s,"element_token":%q`, window, element.Token); element.Role == "text" {
				c.call("set_value", `{`+target+`,"value":"Zoë 世界"}`)
			} else if element.Label == "OK" {
				c.try("click", "{"+target+"}") // the form may exit before the driver has its answer
			}
		}
		if got, code := form.Wait(t); got != "Zoë 世界\n" || code != 0 {
			t.Errorf("the form printed %q and exited with %d", got, code)
		}
		c.stdin.Close()
		if err := c.cmd.Wait(); err != nil {
			t.Errorf("at the end of its input: %v", err)
		}
	})
}

// chattyApp reads and prints on the standard streams and shows a window. When
// the pipe $1 is closed it prints again, and says on the pipe $2 that it lived.
const chattyApp = `#!/bin/sh
exec 3<"$1" 4>"$2"
cat; echo noise; echo noise >&2
echo started >&4
(cat <&3; echo noise && echo noise >&2 && kill -0 $$ && echo alive >&4) &
exec zenity --info 3<&- 4>&-
`

func TestLaunchedAppsStayOffTheStreamsAndOutliveTheHost(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		c := newHost(t, realtest.Desktop(t), version).mcp()
		dir := t.TempDir()
		app, cuePath, reportsPath := filepath.Join(dir, "app"), filepath.Join(dir, "cue"), filepath.Join(dir, "reports")
		os.WriteFile(app, []byte(chattyApp), 0o755)
		syscall.Mkfifo(cuePath, 0o600)
		syscall.Mkfifo(reportsPath, 0o600)
		cue, _ := os.OpenFile(cuePath, os.O_RDWR, 0)
		defer cue.Close()
		held, _ := os.OpenFile(reportsPath, os.O_RDWR, 0) // so that opening the other ends cannot block
		defer held.Close()
		reports, _ := os.Open(reportsPath)
		defer reports.Close()

		c.call("launch_app", fmt.Sprintf(`{"name":%q,"additional_arguments":[%q,%q]}`, app, cuePath, reportsPath))
		if _, err := fmt.Fscanln(reports, new(string)); err != nil {
			t.Fatal(err)
		}
		held.Close()
		c.call("list_windows", "{}")

		c.cmd.Process.Kill()
		if rest, _ := io.ReadAll(io.MultiReader(c.stdout, c.stderr)); len(rest) > 0 {
			t.Errorf("the streams carried %q", rest)
		}
		c.cmd.Wait()
		cue.Close()
		if last, _ := io.ReadAll(reports); string(last) != "alive\n" {
			t.Errorf("the app's last report is %q", last)
		}
	})
}

func TestDaemonServesCallsUntilStopped(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		h, socket := newHost(t, realtest.Desktop(t), version), newSocket(t)
		for _, args := range [][]string{{"status"}, {"stop"}, {"mcp"}, {"call", "list_windows"}} {
			h.expect(1, "daemon is not running", append(args, "--socket", socket)...)
		}
		daemon := h.serve(socket, "--permission-mode", "unrestricted", "--dangerously-bypass-approvals")
		if info, err := os.Stat(socket); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("the socket is not private: %v %v", info, err)
		}
		h.expect(0, version, "status", "--socket", socket)
		h.expect(1, "already running", "serve", "--socket", socket)
		h.expect(map[string]int{"0.34.0": 1}[version], "Unknown tool", "call", "dance", "--socket", socket)
		h.expect(0, `"screenshot_png_b64": "iVBOR`, "call", "get_desktop_state", "--socket", socket)

		byArgument, byFlag := filepath.Join(t.TempDir(), "a.png"), filepath.Join(t.TempDir(), "b.png")
		h.expect(0, `"screen_width": 1280`, "call", "get_desktop_state", fmt.Sprintf(`{"session":"test","screenshot_out_file":%q}`, byArgument), "--socket", socket)
		h.expect(0, `"screen_width": 1280`, "call", "get_desktop_state", "--screenshot-out-file", byFlag, "--socket", socket)
		for _, path := range []string{byArgument, byFlag} {
			file, _ := os.Open(path)
			if size, err := png.DecodeConfig(file); err != nil || size.Width != 1280 {
				t.Errorf("%s: %+v, %v", path, size, err)
			}
			file.Close()
		}

		h.expect(0, "", "stop", "--socket", socket)
		if err := daemon.Wait(); err != nil {
			t.Errorf("the stopped daemon: %v", err)
		}
		if _, err := os.Stat(socket); err == nil {
			t.Error("the socket is left")
		}
	})
}

const boundedManifest = `version: 3
expires_after: 1h
idle_timeout: 30m
allow: {tools: [start_session]}
resources: {desktop: {display: false}}
`

func TestProxyReportsRefusalsAndADeadDaemon(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		h, socket := newHost(t, nil, version), newSocket(t)
		path := filepath.Join(t.TempDir(), "manifest.yaml")
		os.WriteFile(path, []byte(boundedManifest), 0o600)
		daemon := h.serve(socket, "--permission-mode", "bounded", "--capability-manifest", path, "--approve-capability-manifest")
		c := h.mcp("--embedded", "--socket", socket)
		c.call("start_session", `{"session":"test"}`)

		refusal, _ := c.try("list_apps", "{}")
		if !refusal.IsError || !strings.Contains(refusal.text(), "capability manifest") || !strings.Contains(string(refusal.Structured), "permission_denied") {
			t.Errorf("a tool outside the manifest: %s %s", refusal.text(), refusal.Structured)
		}

		unknown, _ := c.try("dance", "{}")
		if hasCode := strings.Contains(string(unknown.Structured), codeOfAnyFailure); !unknown.IsError || hasCode == isOld(version) {
			t.Errorf("an unknown tool: %s %s", unknown.text(), unknown.Structured)
		}

		daemon.Process.Kill()
		daemon.Wait()
		if !isOld(version) {
			if said, _ := io.ReadAll(c.stderr); c.cmd.Wait() == nil || !strings.Contains(string(said), "control session closed") {
				t.Errorf("the proxy of a dead daemon ended with %v: %s", c.cmd.ProcessState, said)
			}
			return
		}
		if _, failure := c.try("list_apps", "{}"); failure == nil || failure.Code != -32603 || !strings.Contains(failure.Message, "daemon transport error") {
			t.Errorf("with the daemon dead: %v", failure)
		}

		h.serve(socket) // takes over the dead one's socket
		c.call("list_apps", "{}")
	})
}

func TestServeRefusesBadFiles(t *testing.T) {
	h, socket := newHost(t, nil, cuaruntime.Version), newSocket(t)
	notes := filepath.Join(t.TempDir(), "notes")
	bounded := []string{"serve", "--socket", socket, "--permission-mode", "bounded", "--approve-capability-manifest", "--capability-manifest", notes}
	h.expect(1, "no such file", bounded...)
	os.WriteFile(notes, []byte("shopping"), 0o600)
	h.expect(1, "manifest", bounded...)
	h.expect(1, "not a socket", "serve", "--socket", notes)
	if content, _ := os.ReadFile(notes); string(content) != "shopping" {
		t.Errorf("the file now holds %q", content)
	}
}

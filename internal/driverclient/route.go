package driverclient

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// directFlag makes the mcp verb run the tools itself, where it would pass them to a daemon.
const directFlag = "--direct"

// proxiesByDefault reports whether a plain `mcp` passes its calls to the user's
// default daemon. It does so on macOS, and wherever the history preview is on.
func (l *Launcher) proxiesByDefault(c command) bool {
	return c.native() && (l.goos == "darwin" || historyPreviewIsOn(l.goos, c.environ()))
}

// historyPreviewIsOn reads the file by which the driver itself decides.
func historyPreviewIsOn(goos string, env []string) bool {
	state := cmp.Or(child.Getenv(env, "XDG_STATE_HOME"), filepath.Join(child.Getenv(env, "HOME"), ".local", "state"))
	if goos == "windows" {
		state = child.Getenv(env, "LOCALAPPDATA")
	}
	var admission struct {
		On bool `json:"history_preview_admitted"`
	}
	content, err := os.ReadFile(filepath.Join(state, "cua-driver", "computer-history", "admission.json"))
	return err == nil && json.Unmarshal(content, &admission) == nil && admission.On
}

// needsDirect reports whether the default daemon must be avoided. On macOS there
// is none without the makers' app. On Linux it works the user's own display.
func (l *Launcher) needsDirect(c command) bool {
	if l.goos == "darwin" {
		_, err := os.Stat(l.mac.app)
		return err != nil && l.appBundle(c) == ""
	}
	return child.Getenv(c.environ(), "DISPLAY") != child.Getenv(c.env, "DISPLAY")
}

// route says whether the mcp verb will be a proxy, and returns its arguments.
func (s *startup) route(args []string) (_ []string, isProxy bool) {
	l, c := s.launcher, s.command
	switch {
	case c.socket != "":
		return args, true
	case slices.Contains(args, directFlag) || !l.proxiesByDefault(c):
		return args, false
	case s.probe.hasDirectFlag && l.needsDirect(c):
		return append(args, directFlag), false
	}
	return args, true
}

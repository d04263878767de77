package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const (
	modeStandard     = "standard"
	modeBounded      = "bounded"
	modeUnrestricted = "unrestricted"

	// The library requires these ceilings. A manifest sets its own, shorter, times.
	maxSessionSeconds = 24 * 60 * 60
	maxIdleSeconds    = 24 * 60 * 60
)

// permissions are the flags that say what a daemon may do.
type permissions struct {
	mode             string
	manifest         string
	manifestApproved bool
	bypass           bool
}

type authorization struct {
	AllowedModes      []string `json:"allowed_modes"`
	Mode              string   `json:"compatibility_mode"`
	Manifest          *string  `json:"compatibility_capability_manifest_path"`
	Acknowledged      bool     `json:"unrestricted_acknowledged"`
	MaxSessionSeconds int      `json:"max_session_ttl_seconds"`
	MaxIdleSeconds    int      `json:"max_idle_ttl_seconds"`
}

// contradiction says why the flags do not go together, or returns "".
func (p permissions) contradiction() string {
	switch {
	case p.mode != modeStandard && p.mode != modeBounded && p.mode != modeUnrestricted:
		return fmt.Sprintf("--permission-mode is standard, bounded or unrestricted, not %q", p.mode)
	case p.bypass != (p.mode == modeUnrestricted):
		return "--permission-mode unrestricted and --dangerously-bypass-approvals need each other"
	case p.mode == modeBounded && p.manifest == "":
		return "--permission-mode bounded needs --capability-manifest"
	case p.manifestApproved != (p.manifest != ""):
		return "--capability-manifest and --approve-capability-manifest need each other"
	}
	return ""
}

// createOptions returns the JSON with which the library is started.
func (p permissions) createOptions() ([]byte, error) {
	if reason := p.contradiction(); reason != "" {
		return nil, fmt.Errorf("%w: %s", errUsage, reason)
	}
	auth := authorization{
		AllowedModes:      []string{p.mode},
		Mode:              p.mode,
		Acknowledged:      p.bypass,
		MaxSessionSeconds: maxSessionSeconds,
		MaxIdleSeconds:    maxIdleSeconds,
	}
	if p.manifest != "" {
		path, err := filepath.Abs(p.manifest)
		if err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return nil, fmt.Errorf("capability manifest: %w", err)
		}
		auth.Manifest = &path
	}
	return json.Marshal(map[string]authorization{"authorization": auth})
}

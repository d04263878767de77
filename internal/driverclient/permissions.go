package driverclient

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/deskhand-engine/deskhand/driverio"
)

const (
	modeUnrestricted driverio.Mode = "unrestricted"

	// limitingVersion is the first capability manifest version that can limit
	// an unrestricted driver.
	limitingVersion       = 3
	maxCapabilityManifest = 1 << 20
)

// permissions is the mode of one generation.
type permissions struct {
	mode     driverio.Mode
	manifest string // an absolute path, or empty
}

func (l *Launcher) permissions(c command, unrestricted bool) (permissions, error) {
	p := permissions{mode: l.config.Mode}
	if unrestricted {
		p.mode = modeUnrestricted
	}
	path := l.config.CapabilityManifest
	switch {
	case !p.needDaemon():
		if path != "" {
			l.log.Warn("the capability manifest has no effect in standard mode; set the mode to bounded", "path", path)
		}
		return p, nil
	case c.socket != "":
		return p, &setupError{fmt.Sprintf("%s mode needs a private daemon", p.mode), "remove --socket from the driver's command"}
	case path == "" && p.mode == driverio.ModeBounded:
		return p, &setupError{"bounded mode needs a capability manifest", "set the path of one, or use standard mode"}
	case path == "" || c.sandboxed(): // a path in a sandbox can be checked only there
		p.manifest = path
		return p, nil
	}

	path, version, err := readCapabilityManifest(path)
	if err != nil {
		return p, &setupError{fmt.Sprintf("cannot read the capability manifest (%v)", err), "create the file, or correct its path"}
	}
	if p.mode == driverio.ModeBounded || version >= limitingVersion {
		p.manifest = path
	} else {
		l.log.Warn("the capability manifest does not limit an unrestricted driver; that takes version 3 or later", "path", path)
	}
	return p, nil
}

// readCapabilityManifest returns version 0 unless the file gives an integer.
// Judging the rest is left to the driver.
func readCapabilityManifest(path string) (absolute string, version int, err error) {
	if absolute, err = filepath.Abs(path); err != nil {
		return "", 0, err
	}
	if info, err := os.Stat(absolute); err == nil && !info.Mode().IsRegular() {
		return "", 0, fmt.Errorf("%s is not a file", absolute)
	}
	file, err := os.Open(absolute)
	if err != nil {
		return "", 0, err
	}
	defer func() { _ = file.Close() }()
	var document struct {
		Version any `yaml:"version"`
	}
	_ = yaml.NewDecoder(io.LimitReader(file, maxCapabilityManifest)).Decode(&document)
	version, _ = document.Version.(int)
	return absolute, version, nil
}

func (p permissions) needDaemon() bool { return p.mode != driverio.ModeStandard }

func (p permissions) args() []string {
	args := []string{"--permission-mode", string(p.mode)}
	if p.mode == modeUnrestricted {
		args = append(args, "--dangerously-bypass-approvals")
	}
	if p.manifest != "" {
		args = append(args, "--capability-manifest", p.manifest, "--approve-capability-manifest")
	}
	return args
}

func (p permissions) env() []string {
	env := []string{envMode + "=" + string(p.mode)}
	if p.mode == modeUnrestricted {
		env = append(env, envBypass+"=1")
	}
	return env
}

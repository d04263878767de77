package cuaruntime

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// ErrNoPip reports that nothing on this machine can download a Python package.
var ErrNoPip = errors.New("neither pip nor uv is installed")

// pipCommands are the ways to run pip, the likeliest first.
var pipCommands = [][]string{
	{"pip3"}, {"pip"}, {"python3", "-m", "pip"}, {"python", "-m", "pip"}, {"py", "-m", "pip"}, {"uv", "tool", "run", "pip"},
}

// download has the user's own pip fetch the wheel into dir, so that their
// index, proxy, certificates and credentials apply as they do to any package.
func (w Wheel) download(ctx context.Context, dir, index string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var env []string
	if index != "" { // An argument would show the URL's password to other users.
		env = []string{"PIP_INDEX_URL=" + index, "UV_DEFAULT_INDEX=" + index}
	}
	for _, pip := range pipCommands {
		// Windows has a python.exe that only opens its store, and Debian a python3 without pip.
		if _, err := runFetcher(ctx, dir, env, slices.Concat(pip, []string{"--version"})...); err != nil && ctx.Err() == nil {
			if pip[0] == "uv" && !errors.Is(err, exec.ErrNotFound) { // It must fetch pip first, and says why it could not.
				return fmt.Errorf("uv could not run pip: %w", err)
			}
			continue
		}
		// The package asks for a newer Python than macOS has, which matters only to its Python code.
		_, err := runFetcher(ctx, dir, env, slices.Concat(pip, []string{
			"download", "--quiet", "--no-input", "--disable-pip-version-check", "--no-deps", "--only-binary=:all:",
			"--python-version=3.12", "--platform=" + w.Tag, "--dest=" + dir, "cua-driver==" + w.Version,
		})...)
		if err != nil {
			return fmt.Errorf("%s download: %w", strings.Join(pip, " "), err)
		}
		return nil
	}
	return ErrNoPip
}

// runFetcher runs a package manager in dir, and returns what it printed.
func runFetcher(ctx context.Context, dir string, env []string, argv ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	// It may need the user's credentials for a registry, but never a collector's.
	cmd.Env = slices.DeleteFunc(append(os.Environ(), env...), func(entry string) bool { return strings.HasPrefix(entry, "OTEL_") })
	cmd.WaitDelay = time.Second
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && stderr.Len() > 0:
		return nil, fmt.Errorf("%w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return output, err
}

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

// A driver runs tools: the library in this process, or a daemon. Results are
// whole MCP results, as JSON. It is safe for concurrent use.
type driver interface {
	version() (string, error)
	listTools() ([]byte, error)
	callTool(name string, arguments json.RawMessage) ([]byte, error)
	close()
}

// isOld reports whether the executable of a release has the ways of 0.21.
func isOld(version string) bool { return version < "0.34" }

// openDriver loads the library and starts an instance of it.
func openDriver(createOptions []byte) (driver, error) {
	if _, err := loadRuntime(); err != nil {
		return nil, err
	}
	return newInstance(createOptions)
}

// loadRuntime finds and loads the library, and returns its path.
func loadRuntime() (string, error) {
	if err := checkPlatform(); err != nil {
		return "", fmt.Errorf("%w: %w", errNoRuntime, err)
	}
	path, err := findLibrary()
	if err != nil {
		return "", fmt.Errorf("%w: %w; run `engine install --library`, or set %s to a libcua_driver_sdk.so",
			errNoRuntime, err, cuaruntime.EnvLibrary)
	}
	if err := loadLibrary(path); err != nil {
		return "", fmt.Errorf("%w: %w", errNoRuntime, err)
	}
	return path, nil
}

func findLibrary() (string, error) {
	path := os.Getenv(cuaruntime.EnvLibrary)
	if path == "" {
		return cuaruntime.Find(cuaruntime.Version)
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s: %w", cuaruntime.EnvLibrary, err)
	}
	// dlopen would look for a bare name on the system's library path.
	return filepath.Abs(path)
}

// Package cuaruntime finds and installs cua-driver in its two forms: the
// executable, and the runtime as a shared library, which cuahost loads.
package cuaruntime

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	// Version is the runtime that cuahost and the demo use unless told otherwise.
	Version = "0.34.0"
	// EnvLibrary names the variable that points cuahost at a library.
	EnvLibrary = "CUAHOST_LIBRARY"
	// EnvTools names the variable that says where the runtimes are installed.
	EnvTools = "DESKHAND_TOOLS"
	// MacApp is where the makers' installer puts their app on macOS.
	MacApp = "/Applications/CuaDriver.app"

	libraryName = "libcua_driver_sdk.so"
)

// ErrNotInstalled reports that no searched folder holds the runtime.
var ErrNotInstalled = errors.New("cua-driver runtime is not installed")

// Find returns the path of a version's library. It looks in $DESKHAND_TOOLS,
// in the .tools folder of the checkout whose bin folder holds this program,
// and in the user's data folder, in that order.
func Find(version string) (string, error) {
	var searched []string
	for _, root := range roots() {
		path := Path(root, version)
		if isFile(path) {
			return filepath.Abs(path)
		}
		searched = append(searched, filepath.Dir(path))
	}
	return "", fmt.Errorf("%w: version %s is not in %s", ErrNotInstalled, version, strings.Join(searched, " or "))
}

// Path returns where a version's library belongs under root.
func Path(root, version string) string {
	return filepath.Join(root, "cua", version, libraryName)
}

// FindExecutable returns the path of a cua-driver executable: the user's own if
// there is one, else the pinned one from the folders that Find searches.
func FindExecutable() (string, bool) {
	if path, ok := FindNearby("cua-driver"); ok {
		return path, true
	}
	places := installerPlaces(runtime.GOOS)
	for _, root := range roots() {
		places = append(places, ExecutablePath(root, ExecutableVersion))
	}
	return firstProgram(places...)
}

// FindNearby returns the path of a program beside this one, or else on PATH.
func FindNearby(name string) (string, bool) {
	self, err := os.Executable()
	if err != nil {
		return firstProgram(name)
	}
	return firstProgram(filepath.Join(filepath.Dir(self), name), name)
}

// installerPlaces lists where the makers' installers put the executable. A
// program that was started from the Dock has none of these folders on PATH.
func installerPlaces(goos string) (places []string) {
	if home, err := os.UserHomeDir(); err == nil {
		places = append(places, filepath.Join(home, ".local", "bin", "cua-driver"))
	}
	if data := os.Getenv("LOCALAPPDATA"); goos == "windows" && filepath.IsAbs(data) {
		places = append(places, filepath.Join(data, "Programs", "Cua", "cua-driver", "bin", "cua-driver.exe"))
	}
	if goos == "darwin" {
		places = append(places, filepath.Join(MacApp, "Contents", "MacOS", "cua-driver"))
	}
	return places
}

func firstProgram(places ...string) (string, bool) {
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			path, err = filepath.Abs(path)
			return path, err == nil
		}
	}
	return "", false
}

// ExecutablePath returns where a version's executable belongs under root.
func ExecutablePath(root, version string) string {
	return filepath.Join(root, "cua-driver", version, executableName())
}

func executableName() string {
	if runtime.GOOS == "windows" {
		return "cua-driver.exe"
	}
	return "cua-driver"
}

// DefaultRoot returns the folder to install into: $DESKHAND_TOOLS if it is
// set, else the user's data folder.
func DefaultRoot() (string, error) {
	if root := os.Getenv(EnvTools); root != "" {
		return root, nil
	}
	return userRoot()
}

// VersionAt returns the version that Install put at path, or false for a
// library that came from elsewhere.
func VersionAt(path string) (string, bool) {
	dir := filepath.Dir(path)
	version := filepath.Base(dir)
	if _, pinned := checksums[version]; !pinned || filepath.Base(filepath.Dir(dir)) != "cua" {
		return "", false
	}
	return version, true
}

func roots() []string {
	var found []string
	if root := os.Getenv(EnvTools); root != "" {
		found = append(found, root)
	}
	if program, err := os.Executable(); err == nil {
		if root, ok := checkoutRoot(program); ok {
			found = append(found, root)
		}
	}
	if root, err := userRoot(); err == nil {
		found = append(found, root)
	}
	return found
}

// checkoutRoot returns the .tools folder of the checkout that built program. A
// shared folder such as /tmp is none, since anyone could leave a library there.
func checkoutRoot(program string) (string, bool) {
	checkout := filepath.Dir(filepath.Dir(program))
	info, err := os.Stat(checkout)
	trusted := err == nil && info.Mode()&os.ModeSticky == 0 && isFile(filepath.Join(checkout, "go.mod"))
	return filepath.Join(checkout, ".tools"), trusted
}

func userRoot() (string, error) {
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "deskhand"), nil
	}
	if data := os.Getenv("LOCALAPPDATA"); runtime.GOOS == "windows" && filepath.IsAbs(data) {
		return filepath.Join(data, "deskhand"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no data folder (set %s to one): %w", EnvTools, err)
	}
	return filepath.Join(home, ".local", "share", "deskhand"), nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

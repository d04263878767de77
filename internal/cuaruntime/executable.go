package cuaruntime

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
)

// ExecutableVersion is the release of the cua-driver executable that is installed unless told otherwise.
const ExecutableVersion = "0.37.0"

// wheelPrograms is the folder of a wheel that holds the executable and, on Windows, its helper.
const wheelPrograms = "cua_driver/bin"

// wheelTags maps GOOS/GOARCH to the platform tag of the makers' Python package.
var wheelTags = map[string]string{
	"darwin/amd64":  "macosx_13_0_universal2",
	"darwin/arm64":  "macosx_13_0_universal2",
	"linux/amd64":   "manylinux_2_31_x86_64",
	"linux/arm64":   "manylinux_2_31_aarch64",
	"windows/amd64": "win_amd64",
	"windows/arm64": "win_arm64",
}

// wheelChecksums holds each wheel's SHA-256, by version and platform tag.
var wheelChecksums = map[string]map[string]string{
	"0.21.0": {
		"manylinux_2_31_aarch64": "a8e9bff0976d8336b440e07105b1e4883a0507efbfe48b2d908cd5a21943a7ea",
		"manylinux_2_31_x86_64":  "cee1a99471c639ade4821abbe0e2e4161c367b4823125fd717e5ac89b602c7de",
	},
	"0.37.0": {
		"macosx_13_0_universal2": "6e6b95b86a7695fb8363bdba66fce6bb55d66bf09ca2329b670392e84b291910",
		"manylinux_2_31_aarch64": "1a0103fd7fa5e9d51ee3ce26d502eb4187702282b3f4bcf1e9c09c6ce9f9d558",
		"manylinux_2_31_x86_64":  "e530ee36226d99516ef7ec696ba31d516e487ae5e5effdd5e2610c56af3eee19",
		"win_amd64":              "7057528bdbf2a28c37a85b2a67d12689ec12c46fb1ffc60fa40155a7cca63a2f",
		"win_arm64":              "123934810004cca5bdebcb8c0a6759f6902531b6bbc65d40c9e29a6f1d92af79",
	},
}

// A Wheel is the Python package in which the driver's makers ship its
// executable for one system. Nothing of Python is needed to run what it holds.
type Wheel struct {
	Version string
	Tag     string
	SHA256  string
}

// WheelFor returns the pinned wheel of a version for this machine.
func WheelFor(version string) (Wheel, error) {
	host := runtime.GOOS + "/" + runtime.GOARCH
	tag, ok := wheelTags[host]
	if !ok {
		return Wheel{}, fmt.Errorf("cua-driver is not built for %s: %w", host, errors.ErrUnsupported)
	}
	checksum, ok := wheelChecksums[version][tag]
	if !ok {
		return Wheel{}, fmt.Errorf("cua-driver %q has no pinned checksum; use %s", version, ExecutableVersion)
	}
	return Wheel{Version: version, Tag: tag, SHA256: checksum}, nil
}

// FileName returns the name under which the wheel is published.
func (w Wheel) FileName() string { return "cua_driver-" + w.Version + "-py3-none-" + w.Tag + ".whl" }

// IsInstalled reports whether the wheel's executable is under root.
func (w Wheel) IsInstalled(root string) bool { return isFile(ExecutablePath(root, w.Version)) }

// Source says where a wheel comes from. The zero value leaves that to pip's settings.
type Source struct {
	// Index is the URL of a Python package index.
	Index string
	// File is a wheel that was downloaded already.
	File string
}

// Install puts the wheel's programs under root, unless they are there already,
// and returns the executable's path. No code of the package runs. The executable
// appears whole or not at all, so concurrent installs are safe.
func (w Wheel) Install(ctx context.Context, root string, from Source) (string, error) {
	executable, err := filepath.Abs(ExecutablePath(root, w.Version))
	if err != nil {
		return "", err
	}
	if isFile(executable) {
		return executable, nil
	}
	err = w.install(ctx, filepath.Dir(executable), from)
	if !isFile(executable) { // If it is there, an error only means that another install finished first.
		return "", fmt.Errorf("install cua-driver %s: %w", w.Version, err)
	}
	return executable, nil
}

func (w Wheel) install(ctx context.Context, dir string, from Source) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// Beside the destination, because a rename cannot cross file systems.
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	archive := from.File
	if archive == "" {
		archive = filepath.Join(scratch, w.FileName())
		if err := w.download(ctx, scratch, from.Index); err != nil {
			return err
		}
	}
	staged := filepath.Join(scratch, "programs")
	if err := w.unpack(archive, staged); err != nil {
		return err
	}
	return moveInto(dir, staged)
}

// moveInto moves the executable last, since an install is whole once that is there.
func moveInto(dir, staged string) error {
	programs, err := os.ReadDir(staged)
	if err != nil {
		return err
	}
	for _, program := range programs {
		if program.Name() != executableName() {
			err = errors.Join(err, os.Rename(filepath.Join(staged, program.Name()), filepath.Join(dir, program.Name())))
		}
	}
	if err != nil {
		return err
	}
	return os.Rename(filepath.Join(staged, executableName()), filepath.Join(dir, executableName()))
}

// unpack checks the archive against the pinned checksum, and copies its programs into dir.
func (w Wheel) unpack(archive, dir string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != w.SHA256 {
		return fmt.Errorf("%w: the file has SHA-256 %s, and the makers' %s has %s; get it from another source", ErrChecksum, got, w.FileName(), w.SHA256)
	}
	entries, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
	if _, err := fs.Stat(entries, path.Join(wheelPrograms, executableName())); err != nil {
		return fmt.Errorf("no %s in the package: %w", executableName(), err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	for _, entry := range entries.File {
		if path.Dir(entry.Name) != wheelPrograms {
			continue
		}
		if err := extractProgram(entry, dir); err != nil {
			return err
		}
	}
	return nil
}

func extractProgram(entry *zip.File, dir string) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return writeSynced(filepath.Join(dir, path.Base(entry.Name)), content)
}

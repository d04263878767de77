package cuaruntime

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// fetchTimeout bounds a download, which is under 70 MB.
const fetchTimeout = 10 * time.Minute

// ErrChecksum reports a download that is not the pinned package.
var ErrChecksum = errors.New("checksum mismatch")

// platforms maps GOOS/GOARCH to the suffix of the npm package.
var platforms = map[string]string{
	"linux/amd64": "linux-x64-gnu",
	"linux/arm64": "linux-arm64-gnu",
}

// checksums holds each package's SHA-512 (npm's dist.integrity), by version and platform.
var checksums = map[string]map[string]string{
	"0.21.0": {
		"linux-x64-gnu":   "CuT/FNR2/zShtIK6cSbIZVCUc6khlH88SgQi8w1mYjDx7xEDyuLxuoBhu9JRpMKDvj2EOf4bqlSUOBa4zJSSyA==",
		"linux-arm64-gnu": "Udb+CeHmogSndIR8yChucYPg70zFqAC595ykeXOWUOs+oGE2QN1a92uJRZSqCYtx1hi2MkLamW/tQksigJTFrw==",
	},
	"0.34.0": {
		"linux-x64-gnu":   "MUe05gFjB9AK1BgMnQQBgRQFBeu6jzBAO7kpc5QbybtcwzbGiXlDDvrtirrWJ+AYJFqvaewE3DPdwT+aC7UL7A==",
		"linux-arm64-gnu": "RUygHOF8D20sLgJ1NrVmsb13I3W+XDcOvEnFt5/YTHsXoyWaj2KPneY3mUTONH0/ya25KbVOmI6vObdVZetMyA==",
	},
}

// A release is one npm package and the checksum that it must have.
type release struct{ spec, checksum string }

func releaseFor(version string) (release, error) {
	host := runtime.GOOS + "/" + runtime.GOARCH
	platform, ok := platforms[host]
	if !ok {
		return release{}, fmt.Errorf("cuahost has no runtime for %s; install the cua-driver executable: %w", host, errors.ErrUnsupported)
	}
	checksum, ok := checksums[version][platform]
	if !ok {
		return release{}, fmt.Errorf("runtime %q has no pinned checksum; use %s", version, Version)
	}
	return release{"@trycua/cua-driver-" + platform + "@" + version, checksum}, nil
}

// Package returns the npm package that Install would fetch on this machine.
func Package(version string) (string, error) {
	rel, err := releaseFor(version)
	return rel.spec, err
}

// Install fetches a version with `npm pack` into root, unless it is already
// there, and returns the library's path. No script of the package runs. The
// library appears whole or not at all, so concurrent installs are safe.
func Install(ctx context.Context, root, version string) (string, error) {
	rel, err := releaseFor(version)
	if err != nil {
		return "", err
	}
	path, err := filepath.Abs(Path(root, version))
	if err != nil {
		return "", err
	}
	if isFile(path) {
		return path, nil
	}
	if err := rel.install(ctx, path); err != nil {
		return "", fmt.Errorf("install %s: %w", rel.spec, err)
	}
	return path, nil
}

func (r release) install(ctx context.Context, path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// Beside the destination, because a rename cannot cross file systems.
	scratch, err := os.MkdirTemp(dir, ".fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	archive, err := r.pack(ctx, scratch)
	if err != nil {
		return err
	}
	sum := sha512.Sum512(archive)
	if got := base64.StdEncoding.EncodeToString(sum[:]); got != r.checksum {
		return fmt.Errorf("%w: got sha512-%s, want sha512-%s; check npm's registry setting", ErrChecksum, got, r.checksum)
	}
	staged := filepath.Join(scratch, libraryName)
	if err := extractLibrary(archive, staged); err != nil {
		return err
	}
	return os.Rename(staged, path)
}

func (r release) pack(ctx context.Context, dir string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	name, err := runFetcher(ctx, dir, nil, "npm", "pack", "--ignore-scripts", "--loglevel=error", r.spec)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%w; install npm (sudo apt-get install npm)", err)
	case err != nil:
		return nil, fmt.Errorf("npm pack: %w", err)
	}
	return os.ReadFile(filepath.Join(dir, filepath.Base(string(bytes.TrimSpace(name)))))
}

func extractLibrary(archive []byte, path string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	entries := tar.NewReader(unzipped)
	for {
		entry, err := entries.Next()
		if err != nil {
			return fmt.Errorf("no %s in the package: %w", libraryName, err)
		}
		if entry.Name == "package/"+libraryName {
			return writeSynced(path, entries)
		}
	}
}

func writeSynced(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

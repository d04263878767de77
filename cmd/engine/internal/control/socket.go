package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	// maxSocketPath fits the address of a unix socket on every system.
	maxSocketPath = 100
	// wsaConnRefused is ECONNREFUSED on Windows.
	wsaConnRefused = syscall.Errno(10061)
)

// errGone means that no engine is behind a socket any more.
var errGone = errors.New("the engine has ended")

// viaShortPath calls use with a name for path that fits a socket address.
func viaShortPath[T any](path string, use func(short string) (T, error)) (none T, err error) {
	if len(path) <= maxSocketPath {
		return use(path)
	}
	dir, name := filepath.Split(path)
	if runtime.GOOS == "linux" {
		handle, err := os.Open(dir)
		if err != nil {
			return none, err
		}
		defer handle.Close()
		return use(fmt.Sprintf("/proc/self/fd/%d/%s", handle.Fd(), name))
	}
	temp, err := os.MkdirTemp("", "dh")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(temp)
	link := filepath.Join(temp, "d")
	if err := os.Symlink(dir, link); err != nil {
		return none, fmt.Errorf("%s is too long for a socket; use a shorter --state-dir: %w", path, err)
	}
	return use(filepath.Join(link, name))
}

// dial removes the socket if its engine was killed.
func dial(ctx context.Context, path string) (net.Conn, error) {
	conn, err := viaShortPath(path, func(short string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", short)
	})
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, wsaConnRefused) || errors.Is(err, os.ErrNotExist) {
		_ = os.Remove(path) // unless someone else just has
		return nil, errGone
	}
	return conn, err
}

// sweep removes what killed engines have left in dir.
func sweep(dir string) {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	entries, _ := os.ReadDir(dir) // Listening reports a folder that is unusable.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch info, err := entry.Info(); {
		case err != nil:
		case strings.HasSuffix(path, draftSuffix) && time.Since(info.ModTime()) > time.Minute:
			_ = os.Remove(path)
		case strings.HasSuffix(path, socketSuffix):
			if conn, err := dial(ctx, path); err == nil {
				_ = conn.Close()
			}
		}
	}
}

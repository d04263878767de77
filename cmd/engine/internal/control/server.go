// Package control lets another process reach the admin API of every running
// engine. Each serves that on a unix socket of its own, in a folder of the state
// directory that only the user can enter.
package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// Timeout bounds one exchange with one engine.
	Timeout = 5 * time.Second

	socketSuffix = ".sock"
	draftSuffix  = ".new"
)

// Server is one engine's socket.
type Server struct {
	path   string
	http   *http.Server
	served chan struct{}
}

func socketDir(stateDir string) string { return filepath.Join(stateDir, "engines") }

// Listen serves api until Close, and removes the sockets of engines that died.
func Listen(stateDir string, api http.Handler) (*Server, error) {
	dir := socketDir(stateDir)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return nil, err
	}
	sweep(dir)

	// The socket takes its name only once it listens, so that one which refuses
	// a connection is surely dead.
	base := filepath.Join(dir, fmt.Sprintf("%d-%s", os.Getpid(), strings.ToLower(rand.Text()[:6])))
	draft, path := base+draftSuffix, base+socketSuffix
	listener, err := viaShortPath(draft, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: short})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := errors.Join(os.Chmod(draft, 0o600), os.Rename(draft, path)); err != nil {
		_, _, _ = listener.Close(), os.Remove(draft), os.Remove(path)
		return nil, err
	}

	s := &Server{
		path:   path,
		http:   &http.Server{Handler: api, ReadHeaderTimeout: Timeout},
		served: make(chan struct{}),
	}
	go func() {
		defer close(s.served)
		_ = s.http.Serve(listener) // ends with Close
	}()
	return s, nil
}

// Close removes the socket. It lets a running exchange finish: the answer that
// it carries may be the very reason that the engine is done.
func (s *Server) Close() error {
	removed := os.Remove(s.path)
	if errors.Is(removed, os.ErrNotExist) {
		removed = nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	<-s.served
	return removed
}

// Package pgserver runs a PostgreSQL server in a folder of its own, for the
// tests, the soak and the benchmarks. It listens only on a socket in that folder.
package pgserver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Server is a running server.
type Server struct {
	// URL is that of its one database.
	URL string

	dir     string
	process *exec.Cmd
	drained chan struct{}
}

// Start returns once a new server takes connections. ctx bounds only the start.
func Start(ctx context.Context) (_ *Server, err error) {
	programs, err := findPrograms()
	if err != nil {
		return nil, err
	}
	s := &Server{drained: make(chan struct{})}
	// Not in TMPDIR, which may be too deep for a socket, or closed to the server's user.
	if s.dir, err = os.MkdirTemp("/tmp", "deskhand-postgres"); err != nil {
		return nil, err
	}
	s.URL = "postgres://deskhand@/postgres?host=" + url.QueryEscape(s.dir) + "&port=5432"
	if err := s.start(ctx, programs); err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL: %w", err), s.Close())
	}
	return s, nil
}

// findPrograms looks on PATH, and then where Debian keeps them.
func findPrograms() (dir string, err error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path), nil
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // The pattern is well formed.
	if len(found) == 0 {
		return "", errors.New("PostgreSQL's initdb is not installed; run make tools")
	}
	return filepath.Dir(found[len(found)-1]), nil
}

func (s *Server) start(ctx context.Context, programs string) error {
	attributes, err := ownBy(s.dir)
	if err != nil {
		return err
	}
	create := exec.CommandContext(ctx, filepath.Join(programs, "initdb"), "-D", "data", "-U", "deskhand", "-A", "trust", "--no-sync", "--no-locale") //nolint:gosec // PostgreSQL's own program
	create.Dir, create.SysProcAttr = s.dir, attributes
	if out, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(out))
	}
	process := exec.Command(filepath.Join(programs, "postgres"), "-D", "data", "-k", s.dir, "-p", "5432", "-c", "listen_addresses=") //nolint:gosec,noctx // It outlives ctx.
	process.Dir, process.SysProcAttr = s.dir, attributes
	stderr, err := process.StderrPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return err
	}
	s.process = process
	defer context.AfterFunc(ctx, s.stop)()
	defer func() {
		go func() {
			defer close(s.drained)
			_, _ = io.Copy(io.Discard, stderr)
		}()
	}()
	var said []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if said = append(said, lines.Text()); strings.Contains(lines.Text(), "ready to accept connections") {
			return nil
		}
	}
	return fmt.Errorf("it ended: %s", strings.Join(said, "\n"))
}

// Dir holds the server's files.
func (s *Server) Dir() string { return s.dir }

// stop asks for a fast shutdown.
func (s *Server) stop() { _ = s.process.Process.Signal(os.Interrupt) } // It may have ended already.

// Close stops the server, and removes its folder.
func (s *Server) Close() (err error) {
	if s.process != nil {
		s.stop()
		<-s.drained
		err = s.process.Wait()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

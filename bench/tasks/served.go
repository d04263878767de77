package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// The account that each app has.
const appUser, appPassword = "ada", "sesame-7f3a"

// A server is one run of a web app. It listens on a socket in its folder, and is
// reached through a proxy that logs its writes, on a port that the system has chosen.
type server struct {
	*httptest.Server
	ctx                   context.Context
	tools, folder, socket string
	env                   []string
	// database is its SQLite file, if it has one.
	database string
	writes   *writeLog
	// asUser goes before each of its command lines.
	asUser []string
	// stop ends the app, once it runs.
	stop func()
}

// startApp runs a fresh copy of an app.
func (r *rig) startApp(ctx context.Context, app realApp) (*server, error) {
	folder, err := os.MkdirTemp("", "deskhand-app-")
	if err != nil {
		return nil, err
	}
	s := &server{ctx: ctx, tools: filepath.Join(r.tools, "webapps"), folder: folder, socket: filepath.Join(folder, "socket"), writes: &writeLog{transcript: r.transcript}}
	s.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder, "LC_ALL=C.UTF-8"}
	s.Server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(req *httputil.ProxyRequest) {
			s.writes.receive(req.In)
			req.Out.URL.Scheme, req.Out.URL.Host = "http", req.In.Host
		},
		Transport:    s.transport(),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		ErrorLog:     log.New(io.Discard, "", 0), // A browser may leave in the middle of an answer.
	})
	if err := app.start(s); err != nil {
		s.close()
		return nil, fmt.Errorf("start %s (scripts/webapps.sh installs it): %w", app.name, err)
	}
	return s, nil
}

func (s *server) transport() *http.Transport {
	return &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return s.dial(ctx) }}
}

func (s *server) dial(ctx context.Context) (net.Conn, error) {
	return (&net.Dialer{}).DialContext(ctx, "unix", s.socket)
}

func (s *server) command(program string, arguments ...string) *exec.Cmd {
	argv := append(append(s.asUser[:len(s.asUser):len(s.asUser)], filepath.Join(s.tools, program)), arguments...)
	cmd := exec.CommandContext(s.ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.folder, s.env
	return cmd
}

// run returns a command's output.
func (s *server) run(program string, arguments ...string) (string, error) {
	output, err := s.command(program, arguments...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return string(output), nil
}

// serve starts the app, and waits until it listens.
func (s *server) serve(program string, arguments ...string) error {
	cmd := s.command(program, arguments...)
	if err := cmd.Start(); err != nil {
		return err
	}
	s.stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // It says only that it was killed.
	}
	for deadline := time.Now().Add(episodeLimit); ; time.Sleep(100 * time.Millisecond) {
		conn, err := s.dial(s.ctx)
		if err == nil {
			return conn.Close()
		}
		if time.Now().After(deadline) || s.ctx.Err() != nil {
			return err
		}
	}
}

// ask sends the app a request as its user, past the log of writes, and returns the answer.
func (s *server) ask(method, path string, body io.Reader) (string, error) {
	req, err := http.NewRequestWithContext(s.ctx, method, s.URL+path, body)
	if err != nil {
		return "", err
	}
	req.SetBasicAuth(appUser, appPassword)
	req.Header.Set("Content-Type", "application/json")
	req.Close = true
	res, err := s.transport().RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	if err == nil && res.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s %s: %s", method, path, res.Status)
	}
	return string(answer), err
}

func (s *server) close() {
	if s.stop != nil {
		s.stop()
	}
	s.Close()
	_ = os.RemoveAll(s.folder)
}

// leaveRoot is for an app that will not run as root. It gives the app's files to the user nobody.
func (s *server) leaveRoot() error {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	s.asUser, s.env = []string{"setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups"}, append(s.env, "USER=nobody")
	return filepath.WalkDir(s.folder, func(path string, _ os.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, nobody, nobody))
	})
}

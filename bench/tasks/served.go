package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A servedTask is work in a real web app, which scripts/webapps.sh installs.
type servedTask struct {
	name  string
	files map[string]string // as for an appTask
	// start sets the app up, and runs it on s.socket.
	start func(s *server) error
	play  func(p *model, site string)
	// judge looks at what the app has saved.
	judge func(s *server) error
}

// A server is one run of a web app. It listens on a socket in its folder, and is
// reached through a port that the system has chosen.
type server struct {
	*httptest.Server
	ctx                   context.Context
	tools, folder, socket string
	env                   []string
	// asUser goes before each of its command lines.
	asUser  []string
	process *exec.Cmd
}

func (r *rig) playServed(ctx context.Context, task servedTask) (episode, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*episodeLimit)
	defer cancel()
	e := episode{task: "real/" + task.name, tool: ours, transcript: r.transcript}
	home, err := r.newHome(task.files)
	if err != nil {
		return e, err
	}
	s, err := r.newServer(ctx)
	if err != nil {
		return e, err
	}
	defer s.close()
	if err := task.start(s); err != nil {
		return e, fmt.Errorf("start the app of %s (scripts/webapps.sh installs it): %w", e.task, err)
	}
	return e, r.withModel(ctx, &e, home, func(p *model) {
		task.play(p, s.URL)
		e.judge(func() error { return task.judge(s) })
	})
}

func (r *rig) newServer(ctx context.Context) (*server, error) {
	folder, err := os.MkdirTemp("", "deskhand-app-")
	if err != nil {
		return nil, err
	}
	s := &server{ctx: ctx, tools: filepath.Join(r.tools, "webapps"), folder: folder, socket: filepath.Join(folder, "socket")}
	s.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder, "LC_ALL=C.UTF-8"}
	s.Server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(req *httputil.ProxyRequest) { req.Out.URL.Scheme, req.Out.URL.Host = "http", req.In.Host },
		Transport:    &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return s.dial(ctx) }},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	return s, nil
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
	s.process = cmd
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

// ask sends the app a request as its user, and returns the answer.
func (s *server) ask(method, path string, body io.Reader) (string, error) {
	req, err := http.NewRequestWithContext(s.ctx, method, s.URL+path, body)
	if err != nil {
		return "", err
	}
	req.SetBasicAuth(appUser, appPassword)
	req.Header.Set("Content-Type", "application/json")
	res, err := s.Client().Do(req)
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
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait() // It says only that it was killed.
	}
	s.Close()
	_ = os.RemoveAll(s.folder)
}

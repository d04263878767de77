package calls

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

// Options say where a Rig finds its parts.
type Options struct {
	// Tools is the folder that `make tools` fills, and Scratch an empty one.
	Tools, Scratch string
	// Command is the engine command.
	Command string
	// Warm keeps a desktop ready.
	Warm bool
}

// Rig is an engine, its server, and a client for each interface.
type Rig struct {
	Options
	engine  *deskhand.Engine
	server  *server.Server
	url     string
	clients map[Interface]client // nil until a scene needs desktops
	closers []func()
}

// NewRig returns a Rig that has no desktop yet.
func NewRig(ctx context.Context, opts Options) (_ *Rig, err error) {
	r := &Rig{Options: opts}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	stateDir := filepath.Join(opts.Scratch, "deskhand")
	store, err := sqlitestore.Open(ctx, stateDir, sqlitestore.Options{})
	if err != nil {
		return nil, err
	}
	r.onClose(func() { _ = store.Close() })
	config := deskhand.Config{
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		Store:  store, StateDir: stateDir, Policy: approval.Policy{Allow: []string{"cua:*"}, Queue: true},
		Desktop: deskhand.DesktopOptions{Home: messages.FreshHome}, ConfineDesktops: true,
		Driver: driverio.Config{
			Command: []string{cuaruntime.ExecutablePath(opts.Tools, cuaruntime.ExecutableVersion)},
			Env:     []string{"CUA_DRIVER_RS_UPDATE_CHECK=false"},
		},
		Agents: []acp.Profile{{Name: agentName, Command: []string{self, AgentVerb}, Workspace: opts.Scratch}},
	}
	if opts.Warm {
		config.WarmDesktops = 1
	}
	if r.engine, err = deskhand.New(config); err != nil {
		return nil, err
	}
	r.onClose(func() { _ = r.engine.Close() })
	if r.server, err = server.New(r.engine, server.Options{History: server.History{Keep: true}}); err != nil {
		return nil, err
	}
	r.url = r.serve(r.server)
	r.onClose(func() { _ = r.server.Shutdown(context.WithoutCancel(ctx)) })
	return r, nil
}

// Close ends all that the Rig has started.
func (r *Rig) Close() {
	for _, closer := range slices.Backward(r.closers) {
		closer()
	}
}

func (r *Rig) onClose(closer func()) { r.closers = append(r.closers, closer) }

func (r *Rig) serve(handler http.Handler) (url string) {
	listening := httptest.NewServer(handler)
	r.onClose(listening.Close)
	return listening.URL
}

// RoundTrip signs a request.
func (r *Rig) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+r.server.AdminToken())
	return http.DefaultTransport.RoundTrip(req)
}

// request returns the body of a successful answer.
func (r *Rig) request(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, r.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := r.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	if err == nil && res.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s %s: %s: %.300s", method, path, res.Status, answer)
	}
	return answer, err
}

// get fetches a path whose answer must hold a text.
func (r *Rig) get(path, want string) Step {
	return func(ctx context.Context) error {
		answer, err := r.request(ctx, http.MethodGet, path, nil)
		return holds(answer, err, want)
	}
}

// run runs the engine command on the Rig's store. Its output must hold a text.
func (r *Rig) run(want string, args ...string) Step {
	return func(ctx context.Context) error {
		cmd := exec.CommandContext(ctx, r.Command, args...)
		cmd.Env, cmd.Stderr = []string{"HOME=" + r.Scratch, "XDG_STATE_HOME=" + r.Scratch}, os.Stderr
		output, err := cmd.Output()
		return holds(output, err, want)
	}
}

func holds(answer []byte, err error, want string) error {
	if err == nil && !bytes.Contains(answer, []byte(want)) {
		return fmt.Errorf("the answer lacks %q: %.300s", want, answer)
	}
	return err
}

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
)

// A trial lets a language model do an app's jobs through one tool, of which it is
// told only that tool's own description. It calls the tool over a socket.
type trial struct {
	// call returns what the model is to read, and the files of the images that come with it.
	call        func(request []byte) (text string, images []string)
	description string

	mu sync.Mutex
	*episode
	images int
}

// runTrial sets up the trial that opts names as TOOL/APP, and prints its score once ctx ends.
func runTrial(ctx context.Context, opts options, stdout, stderr io.Writer) error {
	by, name, _ := strings.Cut(opts.trial, "/")
	app, known := trialApps[name]
	if !known || by != string(ours) && by != "agent-browser" {
		return errors.New("-trial takes deskhand or agent-browser, a slash, and gitea or wagtail")
	}
	r, err := newRig(ctx, opts, stderr)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.temp)
	lasting := context.WithoutCancel(ctx) // The judge comes after the interrupt.
	s, err := r.newServer(lasting)
	if err != nil {
		return err
	}
	defer s.close()
	home, err := r.newHome(nil)
	if err == nil {
		err = app.start(s)
	}
	if err != nil {
		return err
	}
	t := &trial{episode: &episode{transcript: stderr}}
	if by != string(ours) {
		peer := agentBrowser{ctx: lasting, tools: s.tools, home: home}
		defer peer.run("close") //nolint:errcheck // Its browser may never have started.
		if err := peer.prepare(t, s.URL+app.signIn); err != nil {
			return err
		}
		return t.serve(ctx, s, app, home, stdout)
	}
	setUp := episode{transcript: io.Discard}
	err = r.withModel(lasting, &setUp, home, func(p *model) {
		if p.prepare(t, s.URL+app.signIn); setUp.stopped == nil {
			setUp.stopped = t.serve(ctx, s, app, home, stdout)
		}
	})
	return errors.Join(err, setUp.stopped)
}

func (t *trial) serve(ctx context.Context, s *server, app trialApp, dir string, stdout io.Writer) error {
	socket, brief := filepath.Join(s.folder, "tool"), filepath.Join(dir, "brief.txt")
	listener, err := (&net.ListenConfig{}).Listen(ctx, "unix", socket)
	if err != nil {
		return err
	}
	calls := &http.Server{Handler: t, ReadHeaderTimeout: time.Minute}
	defer calls.Close()
	go calls.Serve(listener) //nolint:errcheck // It ends with Close.

	text := fmt.Appendf(nil, "Do these jobs through the pages of the app at %s. You are signed in. Run no script in a page. Use few calls and little text.\n", s.URL+app.home)
	for _, j := range app.jobs {
		text = fmt.Appendf(text, "- %s\n", j.brief)
	}
	text = fmt.Appendf(text, "\nCall the tool with:\ncurl -s --unix-socket %s http://tool --data-binary @- <<'END'\n...\nEND\n\n%s\n", socket, t.description)
	if err := os.WriteFile(brief, text, 0o600); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Give the model %s, and interrupt this when it has finished.\n", brief)
	<-ctx.Done()

	t.mu.Lock()
	defer t.mu.Unlock()
	const count = `import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute("SELECT count(*) FROM " + sys.argv[2]).fetchone()[0])`
	solved := 0
	for _, j := range app.jobs {
		if rows, err := s.run("python/bin/python", "-c", count, app.database, j.kept); rows == "1\n" {
			solved++
		} else {
			fmt.Fprintf(stdout, "not solved: %s (rows: %q, %v)\n", j.brief, rows, err)
		}
	}
	fmt.Fprintf(stdout, "solved %d of %d, calls %d, bytes %d, images %d, seconds %.0f\n", solved, len(app.jobs), t.calls, t.bytes, t.images, t.took.Seconds())
	return nil
}

func (t *trial) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	request, _ := io.ReadAll(io.LimitReader(req.Body, 1<<20)) // The tool refuses a part.
	t.mu.Lock()
	defer t.mu.Unlock()
	began := time.Now()
	text, images := t.call(request)
	t.count(string(bytes.TrimSpace(request)), text, began)
	t.images += len(images)
	fmt.Fprintln(w, strings.Join(append([]string{text}, images...), "\nimage: "))
}

// prepare signs in, and hands the session to a trial.
func (p *model) prepare(t *trial, signIn string) {
	p.do("launch_app", args{"app": "chromium", "arguments": chromiumFlags(), "urls": []string{signIn}, "capture_after": true})
	p.batch(enter("Username", appUser), enter("Password", appPassword), key("return"), args{"action": "wait_for", "role": "password", "until": "gone", "seconds": 30})
	tool := deskhand.ComputerTool()
	t.description = fmt.Sprintf("The body is the tool's JSON arguments. Chromium is open.\n%s\n%s", tool.Description, tool.Schema)
	t.call = func(request []byte) (string, []string) {
		res, _ := p.session.DoJSON(p.ctx, request) // The result holds the error too.
		if res.Image == nil {
			return res.Text(), nil
		}
		file := filepath.Join(p.home, res.CallID+".png")
		data, err := res.Image.Bytes()
		if err = errors.Join(err, os.WriteFile(file, data, 0o600)); err != nil {
			return err.Error(), nil
		}
		return res.Text(), []string{file}
	}
}

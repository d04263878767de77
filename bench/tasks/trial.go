package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// A trial lets a language model do an app's jobs through one tool, of which it is
// told only that tool's own description. It calls the tool over a socket.
type trial struct {
	// call returns what the model is to read, and the files of the images that come with it.
	call        func(request []byte) (text string, images []string)
	description string
	// files are those that the tool's answers may name. Reading one costs its text, and no call.
	files fs.FS

	mu sync.Mutex
	*episode
}

// runTrial sets up the trial that opts names as TOOL/APP, and prints its score once ctx ends.
func runTrial(ctx context.Context, opts options, stdout, stderr io.Writer) error {
	by, name, _ := strings.Cut(opts.trial, "/")
	i := slices.IndexFunc(realApps, func(app realApp) bool { return app.name == name })
	if i < 0 || !slices.Contains(allTools, tool(by)) {
		return errors.New("-trial takes deskhand, agent-browser or playwright, a slash, and gitea, wagtail, jupyter or widgets")
	}
	r, err := newRig(ctx, opts, stderr)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.temp)
	app := opts.chosen(realApps[i])
	lasting := context.WithoutCancel(ctx) // The judge comes after the interrupt.
	s, err := r.startApp(lasting, app)
	if err != nil {
		return err
	}
	defer s.close()
	return r.withShift(lasting, app, s, tool(by), nil, func(sh *shift) error {
		t := &trial{episode: &episode{transcript: stderr}}
		if err := errors.Join(sh.signIn(app), sh.lend(t)); err != nil {
			return err
		}
		return t.serve(ctx, s, app, sh.home, stdout)
	})
}

func (t *trial) serve(ctx context.Context, s *server, app realApp, home string, stdout io.Writer) error {
	socket, brief := filepath.Join(s.folder, "tool"), filepath.Join(home, "brief.txt")
	listener, err := (&net.ListenConfig{}).Listen(ctx, "unix", socket)
	if err != nil {
		return err
	}
	calls := &http.Server{Handler: t, ReadHeaderTimeout: time.Minute}
	defer calls.Close()
	go calls.Serve(listener) //nolint:errcheck // It ends with Close.

	text := fmt.Appendf(nil, "Do these jobs through the pages of the app at %s. You are signed in. Files to upload are in %s. Run no script in a page. Use few calls and little text.\n", s.URL+app.home, home)
	for _, j := range app.jobs {
		text = fmt.Appendf(text, "- %s\n", j.values.first().expand(j.brief))
	}
	text = fmt.Appendf(text, "\nCall the tool with:\ncurl -s --unix-socket %s http://tool --data-binary @- <<'END'\n...\nEND\n\n%s\n", socket, t.description)
	if err := os.WriteFile(brief, text, 0o600); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Give the model %s, and interrupt this when it has finished.\n", brief)
	<-ctx.Done()

	t.mu.Lock()
	defer t.mu.Unlock()
	solved := 0
	for _, j := range app.jobs {
		if err := j.kept(s, home, j.values.first()); err != nil {
			fmt.Fprintf(stdout, "not solved: %s: %v\n", j.name, err)
		} else {
			solved++
		}
	}
	fmt.Fprintf(stdout, "solved %d of %d, calls %d, bytes %d, images %d, seconds %.0f\n", solved, len(app.jobs), t.calls, t.bytes, t.images, t.took.Seconds())
	return nil
}

func (t *trial) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	request, _ := io.ReadAll(io.LimitReader(req.Body, 1<<20)) // The tool refuses a part.
	t.mu.Lock()
	defer t.mu.Unlock()
	if name := strings.TrimPrefix(path.Clean(req.URL.Path), "/"); name != "" && t.files != nil {
		text, err := fs.ReadFile(t.files, name)
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
		}
		t.bytes += len(text)
		w.Write(text)
		return
	}
	began := time.Now()
	text, images := t.call(request)
	t.count(string(bytes.TrimSpace(request)), text, began)
	t.images += len(images)
	fmt.Fprintln(w, strings.Join(append([]string{text}, images...), "\nimage: "))
}

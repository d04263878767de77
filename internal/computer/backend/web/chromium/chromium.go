// Package chromium reads and works the pages of a Chromium through the DevTools
// protocol, over the pipes that it was started with.
//
// A Browser follows its tabs by their events. Reading a Tab gives a Page: a flat
// list of what can be read or acted on, made from one DOM snapshot of each process
// that the page spans. Whatever changes a page is a method of Input, which writes
// through its caller's Writer. The steps run in a world of their own, which the
// page can neither see nor alter. Only follow.js runs in the page's.
package chromium

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/cdproto/target"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// Why a page cannot be read or worked.
var (
	ErrClosed  = errors.New("the tab or its browser has closed")
	ErrCrashed = errors.New("the page has crashed")
	ErrFrozen  = errors.New("the page does not answer")
	ErrLoading = errors.New("the next page is still loading, and its request has been sent; wait, and do not send it again")
	ErrDialog  = errors.New("the page has opened a dialog, which must be answered first")
	ErrLeft    = errors.New("the tab now shows another page")
	ErrGone    = errors.New("the element is no longer on the page")
)

// Options say how a Browser is used.
type Options struct {
	// Patience is how long a page may be silent before it counts as frozen.
	Patience time.Duration
	// Shared says that a person uses the desktop, whose focus input must leave alone.
	Shared bool
	// Save puts a file among the downloads, and returns its path.
	Save func(name string, content []byte) (path string, err error)
	// App names the browser in the requests that it holds, which it does from its start with Hold.
	App  string
	Hold bool
}

// A Browser is the connection to one running Chromium.
type Browser struct {
	conn    *conn
	options Options
	closing sync.Once
	done    chan struct{}

	// mu guards what follows, and the state of every Tab and session.
	mu        sync.Mutex
	tabs      []*Tab // oldest first
	sessions  map[target.SessionID]*session
	files     surface.FileAccess
	downloads []*download   // those that have not been told of as over
	changed   chan struct{} // closed and replaced at each event
	unguard   func()        // nil until requests have been held
	holder
}

// A session is the way to one process's part of a tab: its top frame, or a frame
// of another site. The browser's own session has no id and no tab.
type session struct {
	*Browser
	id     target.SessionID
	tab    *Tab
	parent *session
	root   cdp.FrameID

	// visit counts the documents that root has shown. Node ids repeat across them.
	visit             int
	detached, crashed bool
	oversized         bool // its snapshot is more than maxFrame
}

// Flags go before the caller's own on the browser's command line. The browser
// then reads commands from descriptor 3, and answers on descriptor 4.
func Flags() []string {
	return []string{
		"--remote-debugging-pipe", "--no-first-run", "--no-default-browser-check",
		"--deny-permission-prompts", "--hide-crash-restore-bubble", "--disable-search-engine-choice-screen",
		// It connects to nothing unasked. Some components are fetched whatever the second flag says, so they get no source.
		"--disable-background-networking", "--disable-component-update", "--component-updater=url-source=about:blank",
		`--gaia-config-contents={"urls":{"list_accounts_url":{"url":"about:blank"}}}`, // It would ask Google who is signed in.
		"--disable-features=NetworkTimeServiceQuerying,OptimizationHints,AutofillServerCommunication," +
			// It would load the pages of its own popups ahead of need, which is a quarter of the work of its start.
			"PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
		"--disable-backgrounding-occluded-windows", // A covered page would stop being drawn.
		"--force-renderer-accessibility=basic",     // Without it, the browser's own controls are not accessible either.
	}
}

// Start calls run with the two descriptors for a browser that has Flags, and
// connects to it. The caller must run Serve.
func Start(options Options, run func(files []*os.File) error) (*Browser, error) {
	commands, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer commands.Close()
	in, answers, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, out.Close())
	}
	defer answers.Close()

	b := &Browser{
		conn: &conn{in: in, out: out, waiting: map[int64]chan<- message{}, inOrder: map[int64]string{}}, options: options,
		done: make(chan struct{}), sessions: map[target.SessionID]*session{}, changed: make(chan struct{}),
	}
	// The command waits in the pipe, so no page can open a dialog unseen.
	b.holding = options.Hold
	b.intercept(options.Hold)
	b.attachTo("", target.Filter{{Type: "page"}, {Type: "shared_worker"}})
	b.conn.post("", browser.CommandSetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorDefault, EventsEnabled: new(true)})
	if err := run([]*os.File{commands, answers}); err != nil {
		b.cut()
		return nil, err
	}
	return b, nil
}

// attachTo asks for a session with each target that passes a filter, which waits until it is set up.
func (b *Browser) attachTo(parent target.SessionID, filter target.Filter) {
	b.conn.post(parent, target.CommandSetAutoAttach, target.SetAutoAttachParams{
		AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: filter,
	})
}

// PID returns the id of the browser's process, which a wrapper script may have started.
func (b *Browser) PID(ctx context.Context) (int, error) {
	processes, err := call(ctx, b.own(), systeminfo.GetProcessInfo, cdp.Empty{})
	for _, p := range processes.ProcessInfo {
		if p.Type == "browser" {
			return int(p.ID), nil
		}
	}
	return 0, cmp.Or(err, errRejected)
}

// Ended reports whether the browser has exited.
func (b *Browser) Ended() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

// Tabs returns the tabs of all its windows, oldest first.
func (b *Browser) Tabs() []*Tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.Ended() {
		return nil
	}
	return slices.Clone(b.tabs)
}

func (b *Browser) own() *session { return &session{Browser: b} }

// direct returns the session for commands that the browser answers itself, whatever the state of the page.
func (s *session) direct() *session { return &session{Browser: s.Browser, id: s.id} }

// until waits for a condition, which it tests under the mutex, for at most limit.
func (b *Browser) until(ctx context.Context, limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); ; {
		b.mu.Lock()
		changed, done := b.changed, holds()
		b.mu.Unlock()
		if done || !time.Now().Before(deadline) || ctx.Err() != nil || b.Ended() {
			return done
		}
		select {
		case <-changed:
		case <-time.After(settle.Poll): // It may depend on the time.
		}
	}
}

// obstacle says why a session cannot answer now, and when to ask again.
func (s *session) obstacle() (changed <-chan struct{}, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.detached:
		err = ErrClosed
	case s.crashed:
		err = ErrCrashed
	case s.tab != nil && s.tab.dialog != nil:
		err = ErrDialog
	case s.tab != nil && s.tab.navigation != nil && !s.judging && time.Since(s.tab.navigation.began) > loadLimit: // Until then, the browser holds commands back.
		err = ErrLoading
	}
	return s.changed, err
}

// call sends a command that only reads, and waits for its result.
func call[P, R any](ctx context.Context, s *session, command cdp.Command[P, R], params P) (result R, err error) {
	if _, err := s.obstacle(); err != nil {
		return result, err
	}
	id, err := s.exchange(ctx, command.Method, params, &result)
	s.conn.forget(id)
	return result, err
}

// exchange sends a command and waits for its result. It asks again for as long as the browser is
// changing pages, and so does nothing. The id is 0 if the command is known not to have been carried out.
func (s *session) exchange(ctx context.Context, method string, params, result any) (id int64, err error) {
	settle.Until(ctx, s.options.Patience, func() bool {
		var reply <-chan message
		if id, reply, err = s.conn.start(s.id, method, params); err == nil {
			err = s.await(ctx, reply, result)
		}
		return !errors.Is(err, errSwapping)
	})
	if errors.Is(err, errSwapping) {
		return 0, err
	}
	return id, err
}

// await waits for a reply, or for whatever shows that none is coming.
func (s *session) await(ctx context.Context, reply <-chan message, result any) error {
	limit := time.NewTimer(s.options.Patience)
	defer limit.Stop()
	for {
		changed, err := s.obstacle()
		if err != nil && len(reply) == 0 {
			return err
		}
		if s.tab != nil && s.isJudging() { // A page may wait for its request before it answers.
			limit.Reset(s.options.Patience)
		}
		select {
		case msg := <-reply:
			return msg.decodeResult(result)
		case <-changed:
		case <-time.After(reactionTime):
		case <-s.done:
			return ErrClosed
		case <-limit.C:
			return ErrFrozen
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

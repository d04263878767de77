package runner

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
)

const (
	counterTitle = "Click counter"
	counterWait  = time.Minute
	// A driver that dies between a press and its release leaves the button down,
	// and X then drops the next click's press.
	releaseOnly = "release only"
)

var (
	counterWindow = regexp.MustCompile(`^Outer window is (0x[0-9a-f]+)`)
	counterPixel  = regexp.MustCompile(`, \((-?\d+),(-?\d+)\), root:`)
)

// realDesktop is a private desktop on which xev reports each click that it gets.
type realDesktop struct {
	desktop *desktop.Desktop
	env     []string
	app     *exec.Cmd
	window  int
	mapped  chan int
	renamed chan struct{} // the window manager has taken in a new title
	read    chan struct{} // closed once the app's output has ended

	mu     sync.Mutex
	clicks []sim.Event

	closed bool
	err    error
}

func newRealDesktop(ctx context.Context) (*realDesktop, error) {
	screen, err := desktop.Start(ctx)
	if err != nil {
		return nil, err
	}
	w := &realDesktop{
		desktop: screen, env: screen.Environ(child.DriverEnv(os.Environ())),
		mapped: make(chan int, 1), renamed: make(chan struct{}, 1), read: make(chan struct{}),
	}
	w.app = exec.Command("xev", "-name", counterTitle, "-geometry", "320x200", "-event", "button", "-event", "property", "-event", "structure")
	w.app.Env = w.env
	out, err := w.app.StdoutPipe()
	if err == nil {
		err = w.app.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start xev, which counts the clicks (apt install x11-utils): %w", err), screen.Close())
	}
	go w.listen(out)
	select {
	case w.window = <-w.mapped:
		// An older driver lists only the windows that name their process.
		if err := w.setProperty("_NET_WM_PID", "32c", strconv.Itoa(w.app.Process.Pid)); err != nil {
			return nil, errors.Join(err, w.close())
		}
		return w, nil
	case <-w.read:
	case <-time.After(counterWait):
	}
	return nil, errors.Join(errors.New("xev showed no window"), w.close())
}

func (w *realDesktop) listen(out io.Reader) {
	defer close(w.read)
	var window int64
	var previous, pressed string
	for lines := bufio.NewScanner(out); lines.Scan(); previous = lines.Text() {
		line := lines.Text()
		if found := counterWindow.FindStringSubmatch(line); found != nil {
			window, _ = strconv.ParseInt(found[1], 0, 64)
		}
		switch at := counterPixel.FindStringSubmatch(line); {
		case strings.HasPrefix(line, "MapNotify"):
			offer(w.mapped, int(window))
		case strings.Contains(line, "(_NET_WM_VISIBLE_NAME)"):
			offer(w.renamed, struct{}{})
		case at == nil:
		case strings.HasPrefix(previous, "ButtonPress"):
			pressed = at[0]
			w.clicked(int(window), at[1], at[2], "")
		case strings.HasPrefix(previous, "ButtonRelease") && at[0] != pressed:
			w.clicked(int(window), at[1], at[2], releaseOnly)
		}
	}
}

func (w *realDesktop) clicked(window int, x, y, how string) {
	args := fmt.Appendf(nil, `{"window_id":%d,"x":%s,"y":%s,"delivery_mode":"foreground"}`, window, x, y)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clicks = append(w.clicks, sim.Event{Kind: sim.Landed, Tool: "click", Window: window, Args: args, Text: how})
}

func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

func (w *realDesktop) setProperty(name, format, value string) error {
	ctx, cancel := context.WithTimeout(context.Background(), counterWait)
	defer cancel()
	set := exec.CommandContext(ctx, "xprop", "-id", strconv.Itoa(w.window), "-f", name, format, "-set", name, value)
	set.Env = w.env
	if out, err := set.CombinedOutput(); err != nil {
		return fmt.Errorf("xprop: %w: %s", err, out)
	}
	return nil
}

// catchUp returns once the app has reported every click made so far. A click
// passes through the window manager on its way, so the marker must too: it is
// the title, set again, which the window manager answers with a property of its own.
func (w *realDesktop) catchUp() error {
	select {
	case <-w.renamed:
	default:
	}
	if err := w.setProperty("WM_NAME", "8s", counterTitle); err != nil {
		return err
	}
	select {
	case <-w.renamed:
		return nil
	case <-time.After(counterWait):
		return errors.New("xev has stopped reporting")
	}
}

func (w *realDesktop) drain(add func(history.Entry)) {
	if w.err == nil && !w.closed {
		w.err = w.catchUp()
	}
	w.mu.Lock()
	clicks := w.clicks
	w.clicks = nil
	w.mu.Unlock()
	for i := range clicks {
		add(history.Entry{Kind: history.Desktop, Event: &clicks[i]})
	}
}

func (*realDesktop) prepare(*nemesis.Plan)  {}
func (*realDesktop) apply(nemesis.Act) bool { return false }
func (*realDesktop) running() int           { return 0 }
func (*realDesktop) heal()                  {}

func (w *realDesktop) close() error {
	w.closed = true
	_ = w.app.Process.Kill()
	<-w.read
	_ = w.app.Wait()
	return errors.Join(w.err, w.desktop.Close())
}

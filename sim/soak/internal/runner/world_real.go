package runner

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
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

// realDesktop is a private desktop on which xev reports each input that it gets.
type realDesktop struct {
	desktop      *desktop.Desktop // nil if another process runs it
	closeDesktop func() error
	desktopEnv   []string // for a driver
	env          []string
	app          *exec.Cmd
	window       int
	mapped       chan int
	renamed      chan struct{} // the window manager has taken in a new title
	read         chan struct{} // closed once the app's output has ended

	mu     sync.Mutex
	inputs []sim.Event

	closed bool
	err    error
}

func newRealDesktop(ctx context.Context) (*realDesktop, error) {
	screen, err := desktop.Start(ctx)
	if err != nil {
		return nil, err
	}
	w, err := startCounter(screen.Environ(child.DriverEnv(os.Environ())), screen.Close)
	if err == nil {
		w.desktop, w.desktopEnv = screen, screen.Env()
	}
	return w, err
}

// startCounter starts xev on the display that env names.
func startCounter(env []string, closeDesktop func() error) (*realDesktop, error) {
	w := &realDesktop{
		closeDesktop: closeDesktop, env: env,
		mapped: make(chan int, 1), renamed: make(chan struct{}, 1), read: make(chan struct{}),
	}
	w.app = exec.Command("xev", "-name", counterTitle, "-geometry", "320x200", "-event", "button", "-event", "keyboard", "-event", "property", "-event", "structure")
	w.app.Env = w.env
	out, err := w.app.StdoutPipe()
	if err == nil {
		err = w.app.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start xev, which counts the clicks (apt install x11-utils): %w", err), closeDesktop())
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
	var reader xevReader
	for lines := bufio.NewScanner(out); lines.Scan(); {
		line := lines.Text()
		switch event := reader.read(line); {
		case event != nil:
			w.mu.Lock()
			w.inputs = append(w.inputs, *event)
			w.mu.Unlock()
		case strings.HasPrefix(line, "MapNotify"):
			offer(w.mapped, reader.window)
		case strings.Contains(line, "(_NET_WM_VISIBLE_NAME)"):
			offer(w.renamed, struct{}{})
		}
	}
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
	case <-w.read:
	case <-time.After(counterWait):
	}
	return errors.New("xev has stopped reporting")
}

func (w *realDesktop) drain(add func(history.Entry)) {
	if w.err == nil && !w.closed {
		w.err = w.catchUp()
	}
	w.mu.Lock()
	inputs := w.inputs
	w.inputs = nil
	w.mu.Unlock()
	for i := range inputs {
		add(history.Entry{Kind: history.Desktop, Event: &inputs[i]})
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
	return errors.Join(w.err, w.closeDesktop())
}

package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/internal/testrig/till"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
)

const (
	// tillWait bounds a command to a till that is not frozen.
	tillWait = time.Minute
	mostTabs = 3
)

// tillWorld is the till, as a page or a GTK program, on a desktop that the engine runs.
// Each program, and each document of a tab, counts as a window of its own.
type tillWorld struct {
	server *till.Server
	// settle is how long an input that a frozen app held may take to land once it is thawed.
	settle   time.Duration
	doubtful atomic.Bool

	// turn is held while an app is changed, frozen or thawed. Inputs wait for it, since a
	// change between the engine's last look and its write is one that nobody could notice.
	turn     sync.Mutex
	frozen   *till.App
	thawing  *time.Timer
	freezing time.Duration // as the step's plan says
	labels   int           // how many have been dealt

	mu    sync.Mutex
	apps  []*till.App // the newest last
	aimed map[button]history.Input
	texts map[int]history.Input // by id
	typed map[int]string        // by app, since the last full stop
	err   error
}

// button names one of all that a Server's apps ever show.
type button struct {
	app   int
	label string
}

func newTillWorld(ctx context.Context, settle time.Duration) (*tillWorld, error) {
	server, err := till.Listen(ctx)
	return &tillWorld{server: server, settle: settle, aimed: map[button]history.Input{}, texts: map[int]history.Input{}, typed: map[int]string{}}, err
}

// living returns the apps, with any that have started since it was last called.
func (w *tillWorld) living() []*till.App {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.apps = slices.DeleteFunc(append(w.apps, w.server.Started()...), (*till.App).IsGone)
	return slices.Clone(w.apps)
}

// awaitAfter waits for at most limit until an app starts that is newer than the one with this number.
func (w *tillWorld) awaitAfter(number int, limit time.Duration) bool {
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if apps := w.living(); len(apps) > 0 && apps[len(apps)-1].Number > number {
			return true
		}
	}
	return false
}

// command has an app do something. One that ends meanwhile went with its session's desktop.
func (w *tillWorld) command(do func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(context.Background(), tillWait)
	defer cancel()
	err := do(ctx)
	if err != nil && !errors.Is(err, till.ErrGone) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.err = fmt.Errorf("the till has stopped answering: %w", err)
	}
	return err == nil
}

// change reports whether there was an app to change. It ends a freeze first.
func (w *tillWorld) change(ctx context.Context, how history.Change) bool {
	w.turn.Lock()
	defer w.turn.Unlock()
	apps := w.living()
	if len(apps) == 0 || ctx.Err() != nil { // An approver may be called after its call has ended.
		return false
	}
	w.thaw()
	if w.doubtful.Swap(false) {
		time.Sleep(w.settle)
	}
	newest := apps[len(apps)-1]
	switch how {
	case history.Redraw:
		for _, app := range apps {
			w.redraw(app)
		}
	case history.Quit:
		w.command(newest.Quit)
	case history.Navigate:
		return w.command(newest.Navigate) && w.awaitAfter(newest.Number, tillWait/4)
	case history.OpenTab:
		if len(apps) >= mostTabs {
			w.command(apps[0].Quit)
		}
		return w.command(newest.OpenTab) && w.awaitAfter(newest.Number, tillWait/4)
	}
	return true
}

// redraw deals labels of letters, since the engine lets a number tick.
func (w *tillWorld) redraw(app *till.App) {
	face := till.FirstFace
	for i := range face.Buttons {
		w.labels++
		face.Buttons[i] = "Item " + strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(w.labels))
	}
	w.command(func(ctx context.Context) error { return app.Show(ctx, face) })
}

// askPassword reports whether there was an app to ask for one. It ends a freeze first.
func (w *tillWorld) askPassword() bool {
	w.turn.Lock()
	defer w.turn.Unlock()
	w.thaw()
	apps := w.living()
	return len(apps) > 0 && w.command(apps[len(apps)-1].AskPassword)
}

func (w *tillWorld) awaitTurn() {
	w.turn.Lock()
	defer w.turn.Unlock()
}

// doubt has the next change give an input the time to land on what it was aimed at.
func (w *tillWorld) doubt() { w.doubtful.Store(true) }

// expect notes what an input is aimed at, so that its landing can be told from another's.
func (w *tillWorld) expect(in history.Input, at button) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if in.Action != m.Click {
		w.texts[in.ID] = in
		return
	}
	maps.DeleteFunc(w.aimed, func(_ button, old history.Input) bool { return old.ID == in.ID })
	w.aimed[at] = in
}

func (w *tillWorld) drain(add func(history.Entry)) {
	for _, app := range w.living() {
		w.command(app.Sync)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range w.server.Take() {
		if landed := w.landing(e); landed != nil {
			add(history.Entry{Kind: history.Desktop, Event: landed})
		}
	}
}

// landing returns nil for an event that completes no input.
func (w *tillWorld) landing(e till.Event) *sim.Event {
	in, known := w.aimed[button{e.App, e.Pressed}]
	if e.Pressed == "" {
		text := w.typed[e.App] + e.Typed
		if w.typed[e.App] = text; !strings.HasSuffix(text, ".") {
			return nil
		}
		delete(w.typed, e.App)
		in, known = w.texts[history.IDInText(text)]
	}
	landed := &sim.Event{Kind: sim.Landed, Tool: "click", Window: e.App, Label: e.Pressed}
	if !known {
		landed.Text = history.Astray
		return landed
	}
	if in.Element != nil {
		landed.Element = *in.Element
	}
	landed.Tool = strings.Replace(string(in.Action), "type", "type_text", 1)
	landed.Args = fmt.Appendf(nil, `{"window_id":%d,"delivery_mode":%q,"text":%q}`, e.App, in.Mode(), in.Text())
	return landed
}

func (w *tillWorld) prepare(plan *nemesis.Plan) { w.freezing = plan.FreezeApp }

func (w *tillWorld) apply(act nemesis.Act) bool {
	if act != nemesis.FreezeApp && act != nemesis.FreezeAppAtPress {
		return false
	}
	w.turn.Lock()
	defer w.turn.Unlock()
	apps := w.living()
	if len(apps) == 0 || w.frozen != nil {
		return false
	}
	app := apps[len(apps)-1]
	w.frozen, w.thawing = app, time.AfterFunc(w.freezing, w.heal)
	if act == nemesis.FreezeApp {
		return w.command(app.Freeze)
	}
	return w.command(app.FreezeAtPress)
}

func (w *tillWorld) heal() {
	w.turn.Lock()
	defer w.turn.Unlock()
	w.thaw()
}

func (w *tillWorld) thaw() {
	if w.frozen != nil {
		w.thawing.Stop()
		w.command(w.frozen.Thaw)
		w.frozen = nil
	}
}

func (*tillWorld) running() int { return 0 }

func (w *tillWorld) close() error {
	w.heal()
	w.server.Close()
	return w.err
}

package till

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
)

// ErrGone reports an App that has ended.
var ErrGone = errors.New("the till has ended")

// A Face is what an App shows, besides the text "Till number N".
type Face struct {
	// Buttons are the labels of its three buttons, which are rewritten in place.
	Buttons [3]string `json:"buttons"`
	// Row is the text that leads the row of its button "Delete".
	Row string `json:"row"`
	// Field is the label of its one field.
	Field string `json:"field"`
}

// FirstFace is what an App starts with.
var FirstFace = Face{Buttons: [3]string{"Oak", "Elm", "Ash"}, Row: "Invoice of Adams", Field: "Note"}

// An App is one running program, or one document. Its methods may be called from several goroutines.
type App struct {
	// Number counts the Server's apps, from 1.
	Number int

	commands *json.Encoder
	gone     chan struct{}

	mu             sync.Mutex
	changed        chan struct{} // closed and replaced by each update
	sent           int           // commands, whose ids count from 0
	done, freezeID int           // the last command that it has done, and the last to freeze it
	frozen, held   bool          // it is to wait in hold, and it does
}

type command struct {
	Do     string `json:"do"`
	ID     int    `json:"id"`
	Number int    `json:"number"`
	Face   Face   `json:"face"`
}

func newApp(number int, conn io.Writer) *App {
	return &App{Number: number, commands: json.NewEncoder(conn), gone: make(chan struct{}), changed: make(chan struct{})}
}

// IsGone reports whether the App has ended.
func (a *App) IsGone() bool {
	select {
	case <-a.gone:
		return true
	default:
		return false
	}
}

// Show changes what the App shows, and empties its field.
func (a *App) Show(ctx context.Context, face Face) error {
	return a.ask(ctx, command{Do: "show", Face: face})
}

// AskPassword gives the App a field "Password". It then shows what it is given there in
// magenta, as it is and in base64, and so does every later page of its browser.
func (a *App) AskPassword(ctx context.Context) error { return a.ask(ctx, command{Do: "password"}) }

// Sync returns once the App has told of every input that it has taken, or is frozen.
func (a *App) Sync(ctx context.Context) error {
	id := a.send(command{Do: "sync"})
	return a.await(ctx, func() bool { return a.done >= id || a.isStuck() })
}

// isStuck reports whether the App waits in hold, and all that it told before that has been read.
func (a *App) isStuck() bool { return a.frozen && a.held && a.done >= a.freezeID }

// Freeze stops the App's one thread until Thaw.
func (a *App) Freeze(ctx context.Context) error {
	a.send(command{Do: "freeze"})
	return a.AwaitFrozen(ctx)
}

// FreezeAtPress has the App freeze as the next press arrives, which it takes after Thaw.
func (a *App) FreezeAtPress(ctx context.Context) error {
	return a.ask(ctx, command{Do: "arm"})
}

// AwaitFrozen returns once the App is frozen, or has been thawed.
func (a *App) AwaitFrozen(ctx context.Context) error {
	return a.await(ctx, func() bool { return a.isStuck() || !a.frozen })
}

// Thaw lets the App carry on, and returns once it does.
func (a *App) Thaw(ctx context.Context) error {
	a.update(func() { a.frozen = false })
	return a.ask(ctx, command{Do: "disarm"})
}

// Quit ends the program at once, even if it is frozen, or closes the tab.
func (a *App) Quit(ctx context.Context) error {
	a.send(command{Do: "quit"})
	select {
	case <-a.gone:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Navigate has a page load another in its place, which is the Server's Next.
func (a *App) Navigate(ctx context.Context) error { return a.ask(ctx, command{Do: "navigate"}) }

// OpenTab has a page open another in front of it, which is the Server's Next.
func (a *App) OpenTab(ctx context.Context) error { return a.ask(ctx, command{Do: "open"}) }

// Confirm has a page ask a question. Its answer is told as "yes" or "no".
func (a *App) Confirm(ctx context.Context) error { return a.ask(ctx, command{Do: "confirm"}) }

func (a *App) send(c command) (id int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	c.ID = a.sent
	a.sent++
	if c.Do == "freeze" || c.Do == "arm" {
		a.frozen, a.freezeID = true, c.ID
	}
	_ = a.commands.Encode(c) // The reader notices the App's end.
	return c.ID
}

func (a *App) ask(ctx context.Context, c command) error {
	id := a.send(c)
	return a.await(ctx, func() bool { return a.done >= id })
}

func (a *App) update(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
	close(a.changed)
	a.changed = make(chan struct{})
}

func (a *App) await(ctx context.Context, holds func() bool) error {
	for gone := false; ; {
		a.mu.Lock()
		yes, changed := holds(), a.changed
		a.mu.Unlock()
		switch {
		case yes:
			return nil
		case gone:
			return ErrGone
		}
		select {
		case <-changed:
		case <-a.gone:
			gone = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

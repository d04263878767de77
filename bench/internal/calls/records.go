package calls

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// pictureBytes is about what a window's picture takes.
const pictureBytes = 50 << 10

// page makes the requests of the operator's page, up to its list of past sessions.
func (r *Rig) page(want string) Step {
	return inTurn(r.get("/", "<title>"), r.get("/v1/overview", "sessions"), r.get("/v1/history", want))
}

func withOpenSessions(_ context.Context, r *Rig, count int) ([]Call, error) {
	for i := range count {
		if _, err := r.engine.Session(fmt.Sprint("session-", i)); err != nil {
			return nil, err
		}
	}
	return []Call{{Name: "list them, as the page does", Ways: Ways{
		Go: func(ctx context.Context) error {
			_, err := r.engine.Sessions(ctx)
			return err
		},
		HTTP: r.get("/v1/overview", "session-0"),
	}}}, nil
}

// saveSessions writes the history of sessions that only clicked, with or without a new picture each time.
func (r *Rig) saveSessions(ctx context.Context, sessions, steps int, pictures bool) error {
	writer := history.NewWriter(r.engine.Store(), history.Limits{}, slog.Default())
	defer writer.Close()
	image := &messages.Image{MIMEType: "image/png", Base64: base64.StdEncoding.AppendEncode(nil, make([]byte, pictureBytes))}
	for s := range sessions {
		id, site := fmt.Sprint("session-", s), fmt.Sprintf("shop%d.example", s)
		for n := range steps {
			label := fmt.Sprint("Order ", n)
			step := history.Step{Step: messages.Step{
				Action: messages.Click, Outcome: messages.Delivered, App: "Chromium", WindowTitle: "Orders", Site: site, Changes: true,
				Element: &messages.Element{Role: "link", Label: label}, Again: &messages.Action{Kind: messages.Click, Label: label},
			}}
			if pictures {
				step.Picture = &history.Picture{Width: 1280, Height: 800, Version: rand.Text()}
				writer.SavePicture(id, step.Picture.Version, image)
			}
			event := messages.Event{Kind: messages.EventAction, Session: id, Time: time.Now(), Action: "click", Outcome: messages.Delivered}
			writer.SaveEntry(history.Entry{Event: event, ID: fmt.Sprint(id, "/", n), Number: n, Steps: []history.Step{step}})
		}
		writer.SaveSummary(id, history.Summary{ID: id, Client: "bench", Began: time.Now(), Active: time.Now(), Calls: steps, Places: []string{site, "Chromium", "Orders"}})
	}
	return writer.Flush(ctx)
}

func withPastSessions(ctx context.Context, r *Rig, count int) ([]Call, error) {
	return []Call{
		{Name: "the page's requests", Ways: Ways{HTTP: r.page("session-")}},
		{Name: "search them", Ways: Ways{HTTP: r.get("/v1/history?place=shop7.", "session-7"), Command: r.run("session-7", "history", "--place", "shop7.")}},
		{Name: "one's timeline", Ways: Ways{HTTP: r.get("/v1/sessions/session-7/timeline", "Order 4")}},
		{Name: "export one", Ways: Ways{Command: r.run("Order 4", "export", "session-7", "--html")}},
	}, r.saveSessions(ctx, count, 5, false)
}

func withLongSession(ctx context.Context, r *Rig, steps int) ([]Call, error) {
	last := fmt.Sprint("Order ", steps-1)
	return []Call{
		{Name: "its timeline", Ways: Ways{HTTP: r.get("/v1/sessions/session-0/timeline?limit=10000", last)}},
		{Name: "export as a page", Ways: Ways{Command: r.run(last, "export", "session-0", "--html")}},
		{Name: "export as a script", Ways: Ways{Command: r.run(last, "export", "session-0", "--script")}},
	}, r.saveSessions(ctx, 1, steps, true)
}

func withJournal(ctx context.Context, r *Rig, count int) ([]Call, error) {
	entries := make([]store.Finished, count)
	for i := range entries {
		entries[i].Entry = messages.JournalEntry{
			Time: time.Now(), Kind: messages.EntryInput, Session: fmt.Sprint("session-", i/50), CallID: rand.Text(), Action: "click", Outcome: messages.Delivered, OK: true,
		}
	}
	return []Call{{Name: "one session's entries", Ways: Ways{
		Go: func(ctx context.Context) error {
			found, err := r.engine.Journal(ctx, messages.JournalFilter{Session: "session-7"})
			if err == nil && len(found) == 0 {
				return errors.New("the journal lacks the session")
			}
			return err
		},
		Command: r.run("session-7", "journal", "--session", "session-7"),
	}}}, r.engine.Store().Import(ctx, entries)
}

// Package directory is the gate's side of a fleet: which nodes there are, which
// session is on which, and what became of a call whose reply was lost.
package directory

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// etcdTimeout bounds each exchange with etcd that a caller waits for.
	etcdTimeout = 5 * time.Second
	// greetTimeout is how long Start waits for the nodes that it knows of.
	greetTimeout = 2 * time.Second
	// compactTime is how much history etcd gathers, at some 3 KB for each input.
	compactTime = 10 * time.Second
	// maxAtOnce bounds the requests that one listing or tidying has under way.
	maxAtOnce = 64
)

var (
	errClosed  = wire.NotSent(messages.CodeClosed, "the session or the engine is closed")
	errDeposed = wire.NotSent(messages.CodeClosed, "%v", records.ErrDeposed)
)

// Directory implements port.Directory.
type Directory struct {
	host     port.Host
	records  *records.Gate
	endpoint *link.Endpoint
	log      *slog.Logger
	journal  *journal

	open      context.Context // ends with errClosed or errDeposed
	stop      context.CancelCauseFunc
	running   sync.WaitGroup // chores and calls
	lastEpoch atomic.Uint64
	// polling keeps an older reading of the members from replacing a newer one.
	polling chan struct{}
	checks  chan keyCheck

	// mu also guards the fields of members and sessions that say so.
	mu       sync.Mutex
	members  map[string]*member
	sessions map[string]*session // by id
	calls    map[string]*call    // in flight, by id
	// stale has the scopes whose records in etcd are yet to be dropped.
	stale []string
	// shortage is why etcd takes no writes, or empty.
	shortage string
}

// Start finds the sessions that an earlier gate has left, and keeps the fleet until Detach.
//
// keys is where finished idempotency keys go: host.Store, or one that outlasts it.
func Start(host port.Host, keys store.Store, gate *records.Gate, endpoint *link.Endpoint, log *slog.Logger) (*Directory, error) {
	d := &Directory{
		host: host, records: gate, endpoint: endpoint, log: log, polling: make(chan struct{}, 1), checks: make(chan keyCheck, maxChecks),
		members: map[string]*member{}, sessions: map[string]*session{}, calls: map[string]*call{},
	}
	d.open, d.stop = context.WithCancelCause(context.Background())
	d.lastEpoch.Store(uint64(gate.FirstEpoch()))
	d.journal = newJournal(host.Store, keys, gate.FirstRound())
	if err := d.recover(); err != nil {
		d.Detach()
		return nil, fmt.Errorf("read the fleet from etcd: %w", err)
	}
	d.every(pollTime, etcdTimeout, "read the nodes", d.poll)
	d.every(roundTime, time.Minute, "collect the journal", d.collectRound)
	d.every(time.Second, etcdTimeout, "drop closed sessions", d.dropStale)
	d.every(time.Second, time.Minute, "keep room in etcd", d.keepRoom)
	d.every(compactTime, time.Minute, "compact etcd", gate.Compact)
	d.running.Go(d.keepSaving)
	d.running.Go(d.keepChecking)
	return d, nil
}

func (d *Directory) recover() error {
	ctx, cancel := context.WithTimeout(d.open, 6*etcdTimeout)
	defer cancel()
	placed, err := d.records.Sessions(ctx)
	if err != nil {
		return err
	}
	found, err := d.records.Members(ctx)
	if err != nil {
		return err
	}
	for id := range found { // Whatever the last gate sent and never heard of must not start now.
		if err := d.records.Fence(ctx, id, d.records.FirstEpoch()); err != nil {
			return err
		}
	}
	d.journal.inherit(ctx)
	if err := d.moveOldKeys(); err != nil {
		return fmt.Errorf("move an earlier release's idempotency keys to the store: %w", err)
	}

	// The sessions come first, or their nodes would be told to end them.
	d.mu.Lock()
	slices.SortFunc(placed, func(a, b records.Session) int { return b.Opened.Compare(a.Opened) })
	for _, record := range placed {
		if d.sessions[record.ID] != nil {
			d.stale = append(d.stale, record.Scope)
			continue
		}
		s := d.newSession(record.ID)
		s.placement, s.options = &placement{record.Node, record.Scope}, port.Options{Owner: record.Owner, Note: record.Note}
		s.opened, s.grants = record.Opened, record.Grants
		d.host.RestoreGrants(record.Scope, record.Grants)
		s.doubt = fmt.Sprint(d.records.FirstEpoch()) // The last gate may have died with a reply in hand.
	}
	d.update(found)
	greeted := slices.Collect(maps.Values(d.members))
	d.mu.Unlock()

	if err := d.collectLeftovers(); err != nil {
		return err
	}
	patience := time.After(greetTimeout)
	for _, m := range greeted {
		select {
		case <-m.greeted:
		case <-patience:
			return nil
		}
	}
	return nil
}

// collectLeftovers lets the first repeat find what the last gate has left in etcd.
// A gate that gave up on a slow etcd here would leave the fleet with none.
func (d *Directory) collectLeftovers() error {
	ctx, cancel := context.WithTimeout(d.open, time.Minute)
	defer cancel()
	for {
		if _, err := d.collect(ctx); err == nil || !pause(ctx, pollTime) {
			return err
		}
	}
}

// every does a chore again and again, and logs when it begins and ceases to fail.
func (d *Directory) every(interval, timeout time.Duration, name string, chore func(context.Context) error) {
	d.running.Go(func() {
		ticks := time.NewTicker(interval)
		defer ticks.Stop()
		for failing := false; ; {
			select {
			case <-ticks.C:
			case <-d.open.Done():
				return
			}
			ctx, cancel := context.WithTimeout(d.open, timeout)
			err := chore(ctx)
			cancel()
			switch {
			case d.open.Err() != nil:
			case errors.Is(err, records.ErrDeposed):
				d.stop(errDeposed)
				d.log.Error("another gate has taken over the fleet, so this one takes no more calls")
			case err != nil && !failing:
				d.log.Warn("the gate cannot "+name, "err", err)
			case err == nil && failing:
				d.log.Info("the gate can " + name + " again")
			}
			failing = err != nil
		}
	})
}

// keepRoom tells callers of an etcd that is full, and mends that as soon as it can.
func (d *Directory) keepRoom(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	shortage, err := d.records.Shortage(asking)
	if err != nil {
		return nil //nolint:nilerr // poll reports an etcd that does not answer.
	}
	if shortage != "" {
		d.setShortage(shortage)
		if err := d.records.MakeRoom(ctx); err != nil {
			return err
		}
	}
	d.setShortage("")
	return nil
}

func (d *Directory) setShortage(shortage string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch shortage {
	case d.shortage:
	case "":
		d.log.Info("etcd has room again")
	default:
		d.log.Error("no input is taken until there is room", "reason", shortage)
	}
	d.shortage = shortage
}

// enter counts a caller that Detach waits for, unless that has begun.
func (d *Directory) enter() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open.Err() != nil {
		return false
	}
	d.running.Add(1)
	return true
}

// Detach implements port.Directory.
func (d *Directory) Detach() {
	d.mu.Lock()
	first := d.open.Err() == nil
	d.stop(errClosed)
	d.mu.Unlock()
	d.running.Wait()
	for _, m := range d.allMembers() {
		m.conn.Load().Close()
	}
	if first { // What is left over is the next gate's to do.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if d.save(ctx) == nil {
			_ = d.dropStored(ctx, d.journal.nextRound())
		}
		_ = d.dropStale(ctx)
	}
}

// Session implements port.Directory.
func (d *Directory) Session(id string, existing bool) (port.Port, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch s := d.sessions[id]; {
	case d.open.Err() != nil:
		return nil, context.Cause(d.open)
	case s != nil:
		return s, nil
	case existing:
		return nil, fmt.Errorf("session %q: %w", id, port.ErrNotFound)
	case len(d.sessions) >= d.host.MaxSessions:
		return nil, wire.NotSent(messages.CodeOverloaded, "%d sessions are open; close some, or raise MaxSessions", len(d.sessions))
	}
	return d.newSession(id), nil
}

func (d *Directory) dropStale(ctx context.Context) error {
	d.mu.Lock()
	scopes := d.stale
	d.stale = nil
	d.mu.Unlock()
	return d.dropRecords(ctx, scopes...)
}

// dropRecords leaves what it cannot drop for later.
func (d *Directory) dropRecords(ctx context.Context, scopes ...string) error {
	err := d.records.DropSessions(ctx, scopes...)
	if err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.stale = append(d.stale, scopes...)
	}
	return err
}

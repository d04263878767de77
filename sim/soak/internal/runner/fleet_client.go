package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/report"
)

// The soak's own codes.
const (
	codeGateDied    m.Code = "gate_died"    // the gate was killed or deposed under the call
	codeNoSession   m.Code = "no_session"   // the gate does not know the session
	codeNotOpened   m.Code = "not_opened"   // counts the sessions that a fault kept from opening
	codeGateChanged m.Code = "gate_changed" // counts the times that the other gate took over
)

// fleetClient is one caller's session in a fleet. As a user would, it closes a
// session whose desktop is lost, and opens another on a new desktop.
type fleetClient struct {
	fleet  *fleetRun
	caller *caller
	world  *fleetWorld
	rules  check.Rules
	number int

	// These change only between steps.
	id       string
	openings int
	retired  []string // ids that a restarted gate may find again; see leave

	opened     atomic.Bool // and not since found to be lost, or closed
	placed     atomic.Bool // a call has succeeded, so every gate must know the session
	paused     atomic.Bool // or it may be
	outOfTouch atomic.Bool
	// doubtful has the lasting grants whose calls were cut short. One may be
	// written at any time, so nothing shows that it has been revoked.
	doubtful sync.Map
}

// remote returns nil unless the caller's session is in a fleet.
func (c *caller) remote() *fleetClient {
	remote, _ := c.client.(*fleetClient)
	return remote
}

func (c *fleetClient) ask(method string, reply any) error {
	return c.fleet.gate.call(method, gateRequest{Session: c.id}, reply)
}

// ready mends what the last step has left, and fails if there is no session to call.
func (c *fleetClient) ready() error {
	if c.outOfTouch.Swap(false) { // Refusals are so quick that they would use up the run.
		time.Sleep(c.fleet.lease() / 10)
	}
	if c.opened.Load() && c.paused.Load() {
		c.caller.record(history.Entry{Kind: history.Resumed})
		c.paused.Store(c.ask("Resume", nil) != nil)
	}
	if c.opened.Load() {
		return nil
	}
	c.closeForGood()
	err := c.open(context.Background())
	if errors.Is(err, errNoGate) {
		c.caller.abandonOn(err)
	}
	c.outOfTouch.Store(err != nil)
	return err
}

// closeForGood ends the last session, if there was one. The next takes its id,
// in one case of two, and never if the close failed.
func (c *fleetClient) closeForGood() {
	if c.openings == 0 {
		return
	}
	if c.close(context.Background()) != nil || c.openings%2 == 0 {
		c.retired = append(c.retired, c.id)
		c.id = fmt.Sprint(c.caller.session, "-", c.openings)
	}
	c.caller.record(history.Entry{Kind: history.Closed})
	c.caller.record(history.Entry{Kind: history.Resumed})
}

func (c *fleetClient) open(context.Context) error {
	c.openings++
	c.paused.Store(false)
	c.caller.mustCapture.Store(true)
	open := c.openSimulated
	if c.fleet.Mode == FleetRuntime {
		open = c.openReal
	}
	err := open()
	c.opened.Store(err == nil)
	if err != nil {
		c.fleet.tally.update(func(r *report.Report) { r.Codes[string(codeNotOpened)]++ })
	}
	return err
}

func (c *fleetClient) close(context.Context) error {
	c.opened.Store(false)
	c.placed.Store(false)
	return c.ask("Close", nil)
}

// leave closes every id that the caller has used. A gate that was killed before
// etcd had heard of a close finds that session again.
func (c *fleetClient) leave() {
	for _, id := range append(c.retired, c.id) {
		_ = c.fleet.gate.call("Close", gateRequest{Session: id}, nil) // Whatever it leaves is looked for afterwards.
	}
}

func (c *fleetClient) do(ctx context.Context, call *history.Call) (res history.Result) {
	origin := originOf(ctx)
	ticket, done := c.fleet.approver.admit(origin)
	freezes, frozen := c.fleet.cluster.GateFreezes()
	placed, node := c.placed.Load(), c.node()
	err := c.fleet.gate.call("Do", gateRequest{Session: c.id, Call: call, App: c.appOf(call.Window), Ticket: ticket}, &res)
	done()
	if err != nil { // This is all that a client of a server that has died can know.
		res = history.Result{CallID: "none", Outcome: m.Unknown, Code: codeGateDied, Message: err.Error(), MayStillLand: true}
	}
	if errors.Is(err, errNoGate) {
		c.caller.abandonOn(err)
	}
	if since, _ := c.fleet.cluster.GateFreezes(); since != freezes {
		frozen = true
	}
	if limit := call.Trouble.Deadline; limit > 0 && (frozen || err != nil) { // A process that does not run keeps no deadline.
		res.Took = limit - 1
	}
	if grant := origin.always.Load(); grant != nil && res.Outcome != m.Delivered {
		c.doubtful.Store(*grant, true)
	}
	switch {
	case res.OK && c.opened.Load():
		c.placed.Store(true)
	case res.Code == codeNoSession && placed && c.opened.Load():
		c.fleet.violate(check.EveryCallEnds, "the gate has forgotten session %s, which had a desktop", c.id)
	case res.Code == m.CodeNodeLost && !res.Replayed && placed && c.opened.Load() && c.fleet.cluster.Runs(node):
		c.fleet.violate(check.ResultsAreTrue, "the desktop of session %s was called lost, and its node has not died", c.id)
	case res.Code == codeNoSession, res.Code == m.CodeNodeLost && !res.Replayed:
		c.opened.Store(false)
	case slices.Contains([]m.Code{m.CodeNodeUnreachable, m.CodeDriverUnavailable, m.CodeStoreError, codeGateDied}, res.Code):
		c.outOfTouch.Store(true)
	}
	return res
}

// trim drops the faults that need the engine in the soak's own process.
func (*fleetClient) trim(plan *nemesis.Plan) {
	plan.Panic, plan.LockStore, plan.BlockLog = nemesis.Panic{}, 0, 0
	plan.Trouble.Store, plan.Trouble.StoreDelay = "", 0
}

// act leaves a resume or a new session to ready.
func (c *fleetClient) act(act nemesis.Act) {
	switch {
	case act == nemesis.Close:
		_ = c.close(context.Background()) // ready closes it again.
	case act == nemesis.Pause:
		c.paused.Store(true)
		paused := history.Entry{Kind: history.Paused}
		if c.ask("Pause", &paused.Note) != nil {
			return
		}
		c.caller.record(paused)
	case !c.world.apply(act):
		return
	}
	c.caller.injected(string(act))
}

// revoke reports whether the grant is surely gone.
func (c *fleetClient) revoke(grant history.Grant) bool {
	_, doubtful := c.doubtful.Load(grant)
	return c.fleet.gate.call("Revoke", gateRequest{Session: c.id, Grant: grant}, nil) == nil && !doubtful
}

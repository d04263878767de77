package runner

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/pgserver"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/cluster"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/workload"
)

// The sockets in a run's folder. They are files, so they reach into every network namespace.
const (
	gateSocket   = "gate.sock"
	soakSocket   = "soak.sock"
	driverSocket = "drivers.sock"
)

const (
	// usualFaultRate is the FaultRate at which a fleet has a lease of calm between two faults.
	usualFaultRate = 0.06
	// linkGrace is how long a caller whose context has ended waits for its node's own answer.
	linkGrace = 200 * time.Millisecond
)

// fleetRun is a run whose engine is a fleet's gate, in a process of its own. The
// callers, the approver and the checkers stay here, where no fault reaches them.
type fleetRun struct {
	*run
	cluster   *cluster.Cluster
	started   chan struct{}    // closed once cluster is set, or never will be
	postgres  *pgserver.Server // nil for SQLite
	gate      gateClient
	approver  remoteApprover
	desktops  sync.Map // of *fleetDesktop, by the name in a driver's environment
	listeners []net.Listener
	serving   sync.WaitGroup
}

func (r *run) lease() time.Duration { return min(max(2*r.CallTimeout, 2*time.Second), 10*time.Minute) }

// soakFleet is all of a run between its first and last count of what the process holds.
func (r *run) soakFleet(ctx context.Context) (err error) {
	f := &fleetRun{run: r, started: make(chan struct{})}
	defer f.tearDown()
	if err := f.setUp(ctx); err != nil {
		return err
	}
	disturbing, calm := context.WithCancel(ctx)
	var faults sync.WaitGroup
	if r.FaultRate > 0 {
		faults.Go(func() {
			between := time.Duration(float64(r.lease()) * usualFaultRate / r.FaultRate)
			if err = f.cluster.Disturb(disturbing, r.random(0, 3), between, r.tally.fault); err != nil {
				r.tally.halt()
			}
		})
	}
	r.work(ctx)
	calm()
	faults.Wait()
	if err == nil {
		f.recover()
	}
	return err
}

func (f *fleetRun) setUp(ctx context.Context) (err error) {
	if f.dir, err = os.MkdirTemp(f.TempDir, "soak"); err != nil {
		return err
	}
	f.gate = gateClient{socket: filepath.Join(f.dir, gateSocket), patience: f.bound() / 2}
	if err := errors.Join(f.listen(soakSocket, f.serveGate), f.listen(driverSocket, f.serveDriver)); err != nil {
		return err
	}
	if f.Postgres {
		if f.postgres, err = pgserver.Start(ctx); err != nil {
			return err
		}
	}
	command, err := f.hostCommand()
	if err != nil {
		return err
	}
	f.cluster, err = cluster.Start(cluster.Options{
		Command: command, Dir: f.dir, EmbeddedEtcd: f.EmbeddedEtcd, Faults: f.FleetFaults, Namespaces: f.Mode == FleetRuntime, Lease: f.lease(), Patience: f.bound(),
		Log: logChecker{f.run}, Failed: func(err error) { f.violate(check.EveryCallEnds, "%v", err) },
	})
	close(f.started)
	if err != nil {
		return err
	}
	if left := f.await(f.unready); left != nil {
		return fmt.Errorf("the fleet did not start: %s", strings.Join(left, "; "))
	}
	for number := range f.Sessions {
		f.addCaller(number)
	}
	return nil
}

func (f *fleetRun) listen(name string, serve func(*net.UnixConn)) error {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: filepath.Join(f.dir, name)})
	if err != nil {
		return err
	}
	f.listeners = append(f.listeners, listener)
	f.serving.Go(func() {
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			f.serving.Go(func() { serve(conn) })
		}
	})
	return nil
}

func (f *fleetRun) addCaller(number int) {
	c := &caller{run: f.run, pacer: f.random(number, 2)}
	c.session, c.tally, c.tracked = fmt.Sprint("s", number), &f.tally, number < keptTracks
	rules := check.Rules{
		Allow: workload.Allow, Deny: workload.Deny, Bypass: number%5 == 1, Secrets: f.Secrets, Apps: map[int]string{},
		Allowance: func() time.Duration { return f.allowance() + linkGrace }, EffectsOnly: f.Mode == FleetRuntime, Remote: true,
	}
	mix, kind := workload.Desktop, nemesis.Driver
	if f.Mode == FleetRuntime {
		mix, kind = workload.Clicks, nemesis.Runtime
	} else if rules.Bypass {
		kind = nemesis.Daemon
	}
	world := new(fleetWorld)
	c.world, c.client = world, &fleetClient{fleet: f, caller: c, world: world, number: number, rules: rules, id: c.session}
	c.checker = check.New(rules, c.violate)
	c.generator = workload.New(f.random(number, 0), mix, c.session)
	c.nemesis = nemesis.New(f.random(number, 1), nemesis.Options{Kind: kind, Rate: f.FaultRate, Timeout: f.CallTimeout})
	f.callers = append(f.callers, c)
}

// await returns what list still names when the fleet has had time to settle.
func (f *fleetRun) await(list func() []string) (left []string) {
	for deadline := time.Now().Add(20*f.CallTimeout + f.Slack); ; time.Sleep(redialPause) {
		if left = list(); left == nil || time.Now().After(deadline) {
			return left
		}
	}
}

// unready names the nodes that take no sessions, and those that died and are still listed.
func (f *fleetRun) unready() (left []string) {
	var nodes []messages.NodeInfo
	if err := f.gate.call("Nodes", struct{}{}, &nodes); err != nil {
		return []string{fmt.Sprintf("%v:\n%s", err, f.cluster.LastWords(f.cluster.Serving()))}
	}
	ready := map[cluster.Host]int{}
	for _, node := range nodes {
		if node.Reason != "" {
			left = append(left, node.ID+": "+node.Reason)
		}
		ready[cluster.Host(node.Name)]++
	}
	for _, host := range cluster.Nodes {
		if ready[host] != 1 {
			left = append(left, fmt.Sprintf("%s is listed %d times:\n%s", host, ready[host], f.cluster.LastWords(host)))
		}
	}
	return left
}

// recover demands a whole fleet again, and of each caller an input that lands.
// Then no desktop may outlast its session, not even one that was closed out of reach.
func (f *fleetRun) recover() {
	for _, c := range f.callers {
		c.world.heal()
	}
	if left := f.await(f.unready); left != nil {
		f.violate(check.EveryCallEnds, "the fleet did not recover: %s", strings.Join(left, "; "))
		return
	}
	f.eachCaller((*caller).recover)
	f.eachCaller(func(c *caller) { c.within("closing the session", c.remote().leave) })
	if f.tally.counts().Violations > 0 {
		return
	}
	f.awaitNone("after the sessions were closed", func() []string {
		var nodes []messages.NodeInfo
		var unfinished int
		if err := errors.Join(f.gate.call("Nodes", struct{}{}, &nodes), f.gate.call("Unfinished", struct{}{}, &unfinished)); err != nil {
			return []string{err.Error()}
		}
		left := f.processes(func(*caller) bool { return true })
		for _, node := range nodes {
			for _, id := range node.Sessions {
				left = append(left, "session "+id+" on "+node.ID)
			}
		}
		if unfinished > 0 {
			left = append(left, fmt.Sprintf("%d intents with no outcome in the journal", unfinished))
		}
		return left
	})
}

func (f *fleetRun) tearDown() {
	f.gate.close()
	if f.cluster != nil {
		f.cluster.Close()
		f.findSecretsInStores()
	}
	if f.postgres != nil {
		if err := f.postgres.Close(); err != nil {
			f.violate(check.NothingLeftBehind, "PostgreSQL did not stop: %v", err)
		}
	}
	for _, listener := range f.listeners {
		_ = listener.Close()
	}
	f.serving.Wait()
}

// findSecretsInStores reads the gates' store, and etcd's logs and databases.
func (f *fleetRun) findSecretsInStores() {
	f.findSecretsInFiles(filepath.Join(f.dir, storeDir))
	for _, host := range []cluster.Host{cluster.Gate, cluster.Etcd} {
		f.findSecretsInFiles(filepath.Join(f.cluster.DirOf(host), "*/member/*"))
	}
	if f.postgres != nil {
		f.findSecretsInFiles(filepath.Join(f.postgres.Dir(), "data/pg_wal"))
	}
}

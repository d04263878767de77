package runner

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/cluster"
)

const (
	hostVerb = "host"
	// maxOrders is how many lines of stdin may wait for a process that is starting.
	maxOrders = 64
)

// hostSettings are what a fleet's processes need of the run's options.
type hostSettings struct {
	Dir         string
	Sessions    int
	CallTimeout time.Duration
	Real        bool
	Driver, Env []string
	Postgres    string // the address of the gates' store, unless that is SQLite
}

func (f *fleetRun) hostCommand() ([]string, error) {
	shared := hostSettings{Dir: f.dir, Sessions: f.Sessions, CallTimeout: f.CallTimeout, Real: f.Mode == FleetRuntime, Driver: f.Driver, Env: f.Env}
	if f.postgres != nil {
		shared.Postgres = f.postgres.URL
	}
	settings, err := json.Marshal(shared)
	return append(slices.Clone(f.Command), hostVerb, string(settings)), err
}

// hostMain is the process of a gate, a node or etcd. It stops when its stdin ends.
func hostMain(encodedSettings, encodedSpec string) int {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	orders := make(chan string, maxOrders)
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			orders <- lines.Text()
		}
		stop()
	}()
	var h host
	err := errors.Join(json.Unmarshal([]byte(encodedSettings), &h.settings), json.Unmarshal([]byte(encodedSpec), &h.Spec))
	switch {
	case err != nil:
	case h.Host == cluster.Etcd:
		err = cluster.RunEtcd(ctx, h.Spec, orders)
	case h.Host.IsGate():
		err = h.runGate(ctx, orders)
	default:
		err = h.runNode(ctx)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

type host struct {
	cluster.Spec
	settings hostSettings
}

// config is that of the other modes, without the faults that need the engine in the soak's own process.
func (h *host) config() (config deskhand.Config, lease time.Duration) {
	r := &run{Options: Options{Mode: Runtime, Sessions: h.settings.Sessions, CallTimeout: h.settings.CallTimeout, Command: h.settings.Driver, Env: h.settings.Env}}
	config = r.config(plainEngine, nil)
	config.Store, config.Trace, config.Approver = nil, nil, nil
	config.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	return config, r.lease()
}

func (h *host) runNode(ctx context.Context) error {
	config, lease := h.config()
	if h.settings.Real { // A node that is lost has all its sessions start at once on the others.
		config.Driver.StartTimeout *= 5
	} else {
		config.Driver.Command, config.Driver.InProcess = []string{"sim"}, cluster.RemoteDriver(filepath.Join(h.settings.Dir, driverSocket))
	}
	node, err := fleet.Join(ctx, config, fleet.NodeOptions{
		Certs: h.Certs, Join: h.Etcd, Listen: h.Listen, Advertise: h.Advertise, Gate: h.Gate,
		Name: string(h.Host), Capacity: h.settings.Sessions, Lease: lease,
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return node.Close()
}

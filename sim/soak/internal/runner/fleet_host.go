package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/cluster"
)

const hostVerb = "host"

// hostSettings are what a fleet's processes need of the run's options.
type hostSettings struct {
	Dir         string
	Sessions    int
	CallTimeout time.Duration
	Real        bool
	Driver, Env []string
}

func (f *fleetRun) hostCommand() ([]string, error) {
	settings, err := json.Marshal(hostSettings{f.dir, f.Sessions, f.CallTimeout, f.Mode == FleetRuntime, f.Driver, f.Env})
	return append(slices.Clone(f.Command), hostVerb, string(settings)), err
}

// hostMain is the process of a gate, a node or etcd. It stops when its stdin ends.
func hostMain(encodedSettings, encodedSpec string) int {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	var h host
	err := errors.Join(json.Unmarshal([]byte(encodedSettings), &h.settings), json.Unmarshal([]byte(encodedSpec), &h.Spec))
	switch {
	case err != nil:
	case h.Host == cluster.Etcd:
		err = cluster.RunEtcd(ctx, h.Spec)
	case h.Host == cluster.Gate:
		err = h.runGate(ctx)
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
		Certs: h.Certs, Join: []string{h.Etcd}, Listen: h.Listen, Advertise: h.Advertise, Gate: h.Gate,
		Name: string(h.Host), Capacity: h.settings.Sessions, Lease: lease,
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return node.Close()
}

package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/cmd/engine/internal/tracing"
	"github.com/deskhand-engine/deskhand/fleet"
)

func (a *app) nodeCommand() *cobra.Command {
	var o fleet.NodeOptions
	cmd := &cobra.Command{
		Use:   "node --join ADDRESS",
		Short: "Hold desktops for a fleet's gate",
		Long: `Join the fleet of an "engine serve --fleet", which prints the address. The gate
places sessions here, and keeps their approvals, grants and journal.

Stopping a node ends its desktops. To lose none, run "engine fleet drain" first.`,
		Example: `  engine node --join 127.0.0.1:8767 --desktop private
  engine node --join 10.0.0.1:8767 --fleet-listen 10.0.0.2:8766 --certs node --label gpu=yes`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.node(cmd.Context(), o) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Join, "join", nil, "The `ADDRESSES` of the fleet's etcd")
	flags.StringVar(&o.Certs, "certs", "", "Read the certificates from `DIR`, rather than the state directory")
	flags.StringVar(&o.Listen, "fleet-listen", "", "Hear from the gate at this `ADDRESS`, rather than a free port of 127.0.0.1")
	flags.StringVar(&o.Advertise, "fleet-advertise", "", "Tell the gate this `ADDRESS` in place of that one")
	flags.StringVar(&o.Gate, "gate", "", "Answer the gate at this `ADDRESS`, rather than the one that it advertises")
	flags.StringVar(&o.Name, "name", "", "The node's `NAME`, rather than the host's")
	flags.StringToStringVar(&o.Labels, "label", nil, "Give the node a label, `NAME=VALUE`, that sessions can ask for; repeatable")
	flags.IntVar(&o.Capacity, "capacity", 16, "Take at most `N` sessions")
	flags.DurationVar(&o.Lease, "lease", 5*time.Second, "Stop input after this `DURATION` out of touch")
	flags.DurationVar(&o.Keep, "keep", 15*time.Minute, "Be given up, with the desktops, after this `DURATION` out of touch")
	_ = cmd.MarkFlagDirname("certs")
	return showSettings(cmd, stateSettings, "deny", desktopSettings, "warm-desktops")
}

func (a *app) node(ctx context.Context, options fleet.NodeOptions) (err error) {
	if options.Capacity < 1 {
		return usageErrorf("--capacity must be at least 1")
	}
	if options.Certs, err = a.certs(options.Certs); err != nil {
		return err
	}
	if err := a.requireConfinement(ctx); err != nil {
		return err
	}
	config := a.engineConfig()
	confineByDefault(&config, options.Certs)
	if len(config.Policy.Allow) > 0 || config.Policy.Bypass {
		a.log.Warn("a node grants nothing; give --allow and --yolo to the gate")
	}
	provider, stopTracing := tracing.Start(ctx, currentBuild().Version, a.log)
	defer stopTracing()
	driver, removeSim, err := a.driverConfig()
	if err != nil {
		return err
	}
	defer func() { _ = removeSim() }() // It is a temporary folder.
	config.TracerProvider, config.Driver = provider, driver

	node, err := fleet.Join(ctx, config, options)
	if err != nil {
		return asUsage(err)
	}
	fmt.Fprintf(a.stdout, "Joined as %s, at %s\n", node.ID(), node.Address())
	<-ctx.Done()
	a.log.Info("stopping; a second signal stops at once")
	return node.Close()
}

package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet"
)

// The folders of the state directory that a fleet uses.
const certsDir, etcdDir = "certs", "etcd"

// gateFlags are those of "engine serve" that make it a fleet's gate.
type gateFlags struct {
	on      bool
	options fleet.GateOptions
}

func (f *gateFlags) add(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.BoolVar(&f.on, "fleet", false, "Be the gate of a fleet, whose nodes hold the desktops")
	flags.StringVar(&o.Certs, "certs", "", "With --fleet, read the certificates from `DIR`, rather than the state directory")
	flags.StringVar(&o.Listen, "fleet-listen", "", "With --fleet, hear from nodes at this `ADDRESS`, rather than 127.0.0.1:8766")
	flags.StringVar(&o.Advertise, "fleet-advertise", "", "With --fleet, tell nodes this `ADDRESS` in place of that one")
	flags.StringVar(&o.EtcdListen, "etcd-listen", "", "With --fleet, let nodes join the embedded etcd at this `ADDRESS`, rather than the next port")
	flags.StringSliceVar(&o.Etcd, "etcd", nil, "With --fleet, use the external etcd at these `ADDRESSES`")
	flags.BoolVar(&o.Standby, "standby", false, "With --etcd and --store, wait for as long as the fleet has another gate, and then take over")
	_ = cmd.MarkFlagDirname("certs")
}

// openGate returns nil without --fleet.
func (a *app) openGate(ctx context.Context, f gateFlags) (gate *fleet.Gate, err error) {
	o := f.options
	if !f.on {
		if o.Certs+o.Listen+o.Advertise+o.EtcdListen != "" || len(o.Etcd) > 0 || o.Standby {
			return nil, usageErrorf("the flags for certificates, nodes and etcd need --fleet")
		}
		return nil, nil
	}
	stateDir, err := a.stateDir()
	if err != nil {
		return nil, err
	}
	if o.Certs, err = a.certs(o.Certs); err != nil {
		return nil, err
	}
	if o.Standby {
		if err := a.checkSharedStore(ctx); err != nil {
			return nil, err
		}
	}
	o.EtcdDir, o.Logger = filepath.Join(stateDir, etcdDir), a.log
	gate, err = fleet.OpenGate(ctx, o)
	return gate, asUsage(err)
}

// checkSharedStore finds now what would otherwise stop a standby just when it is needed.
func (a *app) checkSharedStore(ctx context.Context) error {
	if a.settings.Store == "" {
		return usageErrorf("--standby needs the first gate's keys and grants; give both gates one PostgreSQL database with --store")
	}
	return a.withStore(ctx, func(durableStore) error { return nil })
}

var errDeposed = errors.New("another gate has taken over the fleet; start this one with --standby to have it wait its turn")

// untilDeposed ends ctx when another gate takes over, so that clients go to that one.
func untilDeposed(ctx context.Context, gate *fleet.Gate) (context.Context, func()) {
	ctx, stop := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-gate.Deposed():
			stop(errDeposed)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { stop(nil) }
}

func gateBanner(gate *fleet.Gate) string {
	return fmt.Sprintf("Add a machine with: engine node --join %s\n\n", strings.Join(gate.JoinAddresses(), ","))
}

// certs defaults to the state directory, which agents cannot read.
func (a *app) certs(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	stateDir, err := a.stateDir()
	return filepath.Join(stateDir, certsDir), err
}

func asUsage(err error) error {
	if errors.Is(err, deskhand.ErrInvalidConfig) {
		return usageErrorf("%w", err)
	}
	return err
}

func (a *app) fleetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Make a fleet's certificates, and list and drain its nodes",
		Long: `A fleet is one gate, "engine serve --fleet", and the nodes that hold its desktops,
"engine node --join". Run these commands on the gate's machine.`,
		Example: `  engine fleet certs
  engine fleet nodes
  engine fleet drain rack-7 --wait`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.certsCommand(), a.nodesCommand(), a.drainCommand(), a.undrainCommand())
	return showSettings(cmd, stateSettings)
}

func (a *app) certsCommand() *cobra.Command {
	var hosts []string
	cmd := &cobra.Command{
		Use:   "certs [DIR]",
		Short: "Make the certificates of a gate, its nodes and etcd",
		Long: `Make the folders gate, node and etcd in DIR, or in the state directory, where the
gate and the nodes look for them. Each node needs only the folder node.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, err := a.certs(strings.Join(args, ""))
			if err != nil {
				return err
			}
			if err := fleet.WriteCerts(dir, hosts...); err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Made the fleet's certificates in %s\nCopy %s to each node, and name it with --certs.\n", dir, filepath.Join(dir, "node"))
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&hosts, "etcd-host", nil, "The `NAMES` or IP addresses of an external etcd's members")
	return showSettings(cmd, stateSettings)
}

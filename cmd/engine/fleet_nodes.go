package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/cmd/engine/internal/control"
	"github.com/deskhand-engine/deskhand/messages"
)

func (a *app) nodes(ctx context.Context) ([]messages.NodeInfo, error) {
	dir, err := a.stateDir()
	if err != nil {
		return nil, err
	}
	return control.Engines{StateDir: dir}.Nodes(ctx)
}

func (a *app) nodesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "nodes",
		Short:             "List the nodes and their load",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			nodes, err := a.nodes(cmd.Context())
			switch {
			case asJSON:
				return errors.Join(writeJSONLines(a.stdout, nodes), err)
			case len(nodes) == 0 && err == nil:
				fmt.Fprintln(a.stderr, "No node has joined.")
				return nil
			case len(nodes) == 0:
				return err
			}
			t := newTable(a.stdout, "NODE", "STATE", "SESSIONS", "ADDRESS", "LABELS", "REASON")
			for _, n := range nodes {
				var labels []string
				for _, name := range slices.Sorted(maps.Keys(n.Labels)) {
					labels = append(labels, name+"="+n.Labels[name])
				}
				t.row(n.ID, string(n.State), fmt.Sprintf("%d/%d", len(n.Sessions), n.Capacity), n.Address, strings.Join(labels, ","), n.Reason)
			}
			return errors.Join(t.flush(), err)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print one JSON object a line, with the ids of the node's sessions")
	return showSettings(cmd, stateSettings)
}

func (a *app) drainCommand() *cobra.Command {
	var wait bool
	cmd := &cobra.Command{
		Use:               "drain NODE",
		Short:             "Keep new sessions off a node, by its id or name",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.drain(cmd.Context(), args[0], true); err != nil {
				return err
			}
			return a.reportDrain(cmd.Context(), args[0], wait)
		},
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "Return once its sessions have closed")
	return showSettings(cmd, stateSettings)
}

func (a *app) undrainCommand() *cobra.Command {
	return showSettings(&cobra.Command{
		Use:               "undrain NODE",
		Short:             "Let a drained node take sessions again",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.drain(cmd.Context(), args[0], false) },
	}, stateSettings)
}

func (a *app) drain(ctx context.Context, node string, drain bool) error {
	if nodes, err := a.nodesNamed(ctx, node); err != nil {
		return err
	} else if len(nodes) == 0 {
		return fmt.Errorf("the fleet has no node %q; see 'engine fleet nodes'", node)
	}
	return control.Engines{StateDir: a.settings.StateDir}.Drain(ctx, node, drain)
}

func (a *app) nodesNamed(ctx context.Context, node string) ([]messages.NodeInfo, error) {
	nodes, err := a.nodes(ctx)
	return slices.DeleteFunc(nodes, func(n messages.NodeInfo) bool { return n.ID != node && n.Name != node }), err
}

// reportDrain says how many sessions are left, each time that this changes.
func (a *app) reportDrain(ctx context.Context, node string, wait bool) error {
	for told := -1; ; {
		nodes, err := a.nodesNamed(ctx, node)
		if err != nil {
			return err
		}
		left := 0
		for _, n := range nodes {
			left += len(n.Sessions)
		}
		if left != told {
			fmt.Fprintf(a.stdout, "Sessions left on %s: %d\n", node, left)
			told = left
		}
		if left == 0 || !wait {
			return nil
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// checkFleet has no checks, and so no say, where no gate is running.
func (a *app) checkFleet(ctx context.Context) (checks []check) {
	nodes, err := a.nodes(ctx)
	if err != nil && len(nodes) == 0 {
		return nil
	}
	free := 0
	for _, n := range nodes {
		name := "node " + n.ID
		about := fmt.Sprintf("%s at %s, with %d of %d sessions", n.State, n.Address, len(n.Sessions), n.Capacity)
		switch n.State {
		case messages.NodeReady:
			free += max(0, n.Capacity-len(n.Sessions))
			checks = append(checks, passed(name, about))
		case messages.NodeDraining:
			checks = append(checks, passed(name, about))
		default:
			checks = append(checks, failed(name, errors.New(about+": "+n.Reason),
				"read the node's log; it needs the gate's release, and the gate, the node and etcd each need an address that the others can reach"))
		}
	}
	if free == 0 {
		return append(checks, failed("fleet", errors.New("no node can take a new session"), "add one with 'engine node --join', or close some sessions"))
	}
	return append(checks, passed("fleet", fmt.Sprintf("free places: %d", free)))
}

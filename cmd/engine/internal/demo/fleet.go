package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/internal/faultlink"
	"github.com/deskhand-engine/deskhand/messages"
)

// smallFleet is a gate, its etcd and one node. All are in this process, and talk
// over TCP as they would between machines. Gate and node do so through relays.
type smallFleet struct {
	engine         *deskhand.Engine
	toNode, toGate faultlink.Path
	closers        []func() error // run last first
}

func (f *smallFleet) start(ctx context.Context, config deskhand.Config) error {
	dir, err := os.MkdirTemp("", "deskhand-fleet-")
	if err != nil {
		return err
	}
	f.closers = append(f.closers, func() error { return os.RemoveAll(dir) })
	if err := fleet.WriteCerts(dir); err != nil {
		return err
	}
	gate, err := fleet.OpenGate(ctx, fleet.GateOptions{Certs: dir, Listen: "127.0.0.1:0", EtcdDir: filepath.Join(dir, "data"), Logger: config.Logger})
	if err != nil {
		return err
	}
	f.closers = append(f.closers, gate.Close)

	options := fleet.NodeOptions{Certs: dir, Join: gate.JoinAddresses(), Name: "node"}
	if options.Gate, err = f.relay(gate.Address(), &f.toGate, &f.toNode); err != nil {
		return err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0") // The relay must know the node's port before the node starts.
	if err != nil {
		return err
	}
	options.Listen = free.Addr().String()
	options.Advertise, err = f.relay(options.Listen, &f.toNode, &f.toGate)
	if err := errors.Join(err, free.Close()); err != nil {
		return err
	}
	node, err := fleet.Join(ctx, config, options)
	if err != nil {
		return err
	}
	f.closers = append(f.closers, node.Close)

	config.Fleet = gate
	if f.engine, err = deskhand.New(config); err != nil {
		return err
	}
	f.closers = append(f.closers, f.engine.Close)
	return f.awaitNode(ctx)
}

func (f *smallFleet) relay(target string, out, back *faultlink.Path) (address string, err error) {
	relay, err := faultlink.Listen(target, out, back)
	if err != nil {
		return "", err
	}
	f.closers = append(f.closers, func() error {
		relay.Close()
		return nil
	})
	return relay.Address(), nil
}

func (f *smallFleet) awaitNode(ctx context.Context) error {
	isReady := func(node messages.NodeInfo) bool { return node.State == messages.NodeReady }
	for deadline := time.Now().Add(patience); !slices.ContainsFunc(f.engine.Nodes(), isReady); time.Sleep(pollInterval) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %v for the node: %+v", patience, f.engine.Nodes())
		}
	}
	return nil
}

func (f *smallFleet) close() (err error) {
	for _, closer := range slices.Backward(f.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

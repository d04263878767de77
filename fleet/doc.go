// Package fleet puts an engine's desktops on many machines.
//
// The engine that callers use is the gate. It keeps the approvals, the grants,
// the journal and the agents, and places each session on a node:
//
//	gate, err := fleet.OpenGate(ctx, fleet.GateOptions{Certs: "certs", EtcdDir: "etcd"})
//	defer gate.Close()
//	engine, err := deskhand.New(deskhand.Config{Fleet: gate})
//	defer engine.Close()
//
// A node is Join, or the command "engine node --join".
//
// # At most once, through a partition
//
// The gate sends a command once, within a connection that has a number, its epoch.
// Before the node writes an input to its driver, it commits an intent to etcd, in
// a transaction that requires the node's lease to be alive and the epoch to be
// above the node's fence. If the connection ends before the reply, the gate raises
// the fence and reads the call's intents in one transaction. From then on the call
// can begin nothing, so no intent means not_sent, an outcome is passed on, and an
// intent alone means unknown.
//
// The same transaction claims the input's idempotency key. Once the input has an
// outcome, the gate copies it to its store, and then drops it from etcd. A node
// asks the store first and etcd second, and etcd refuses the claim if anything has
// been dropped that the store's answer could have missed.
//
// A node stops its input before its lease can have run out, and keeps its desktops.
// The gate gives it up only when it has been silent for NodeOptions.Keep, or has no
// session left. That is final: its sessions fail with node_lost until they are
// closed, and a node that comes back ends its desktops and joins as a new one.
//
// Proto.Actor's remote, which carries the commands, replaces gRPC's process-wide
// logger as it starts, without a lock. So call OpenGate or Join once in a process,
// before any other use of gRPC, or the race detector will report that write.
package fleet

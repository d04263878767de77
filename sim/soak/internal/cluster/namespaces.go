package cluster

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

const (
	hostPort = 8766
	etcdPort = 2379
)

// namespaces is a network in which each host has a network namespace, joined to
// a bridge in one more. All of them belong to a user namespace that is made for
// the purpose. So it needs no privilege, and even root's commands in it have no
// power over the machine's own links and rules.
type namespaces struct {
	embeddedEtcd bool
	hub          *namespace
	hosts        map[Host]*namespace
	tables       atomic.Int64 // each fault has one of its own, so faults may overlap
}

// A namespace lasts as long as the process that holds it.
type namespace struct {
	holder *exec.Cmd
	stdin  io.Closer
}

func newNamespaces(hosts []Host) (*namespaces, error) {
	n := &namespaces{embeddedEtcd: !slices.Contains(hosts, Etcd), hosts: map[Host]*namespace{}}
	if err := n.build(hosts); err != nil {
		n.close()
		return nil, fmt.Errorf("make a network, which takes user namespaces and the packages util-linux, iproute2 and nftables: %w", err)
	}
	return n, nil
}

func (n *namespaces) build(hosts []Host) (err error) {
	if n.hub, err = hold("unshare", "--user", "--map-root-user", "--net"); err != nil {
		return err
	}
	wiring := "link add name hub up type bridge\n"
	for _, host := range hosts {
		ns, err := hold(append(n.hub.prefix(), "unshare", "--net")...)
		if err != nil {
			return err
		}
		n.hosts[host] = ns
		wiring += fmt.Sprintf("link add name %s master hub up type veth peer name eth0 netns %d\n", host, ns.holder.Process.Pid)
	}
	if err := n.hub.run(wiring, "ip", "-batch", "-"); err != nil {
		return err
	}
	for host, ns := range n.hosts {
		script := fmt.Sprintf("link set lo up\nlink set eth0 up\naddress add %s/24 dev eth0\n", n.ip(host))
		if err := ns.run(script, "ip", "-batch", "-"); err != nil {
			return err
		}
	}
	return n.hub.run("flush ruleset", "nft", "-f", "-") // A missing nft is found now, and not at the first cut.
}

// hold returns only once the holder is in its new namespace.
func hold(unshare ...string) (_ *namespace, err error) {
	argv := slices.Concat(unshare, []string{"sh", "-c", "echo; exec cat"})
	ns := &namespace{holder: exec.Command(argv[0], argv[1:]...)}
	var stderr bytes.Buffer
	ns.holder.Stderr, ns.holder.SysProcAttr = &stderr, ownGroup()
	if ns.stdin, err = ns.holder.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := ns.holder.StdoutPipe()
	if err == nil {
		err = ns.holder.Start()
	}
	if err != nil {
		return nil, err
	}
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		ns.close()
		return nil, fmt.Errorf("%s: %s", argv[0], bytes.TrimSpace(stderr.Bytes()))
	}
	return ns, nil
}

func (ns *namespace) prefix() []string {
	return []string{"nsenter", "--target", strconv.Itoa(ns.holder.Process.Pid), "--user", "--net", "--preserve-credentials"}
}

// run runs an administrator's program, which a user's PATH may lack.
func (ns *namespace) run(script string, program ...string) error {
	argv := slices.Concat(ns.prefix(), []string{"sh", "-c", `PATH=$PATH:/usr/sbin:/sbin; exec "$@"`, "sh"}, program)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.SysProcAttr = strings.NewReader(script), ownGroup()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program[0], err, bytes.TrimSpace(out))
	}
	return nil
}

func (ns *namespace) close() {
	_ = ns.stdin.Close()
	_ = ns.holder.Wait()
}

// machine is the host on which a part of the fleet runs.
func (n *namespaces) machine(host Host) Host {
	if host == Etcd && n.embeddedEtcd {
		return Gate
	}
	return host
}

// ip is from a range that is kept for examples.
func (n *namespaces) ip(host Host) string {
	return fmt.Sprint("192.0.2.", 1+slices.Index(allHosts, n.machine(host)))
}

func portOf(host Host) int {
	if host == Etcd {
		return etcdPort
	}
	return hostPort
}

func (n *namespaces) address(host Host, door int) string {
	return fmt.Sprint(n.ip(host), ":", portOf(host)+door)
}

// route leaves a node to answer each gate where that says.
func (n *namespaces) route(_, to Host, door int) (string, error) {
	if to == Gate {
		return "", nil
	}
	return n.address(to, door), nil
}

func (*namespaces) serveFrom(Host)              {}
func (n *namespaces) prefix(host Host) []string { return n.hosts[host].prefix() }

func (n *namespaces) cut(from, to Host) (func() error, error) {
	return n.filter(to, "ip saddr "+n.ip(from)+" drop")
}

func (n *namespaces) reset(from, to Host) (func() error, error) {
	return n.filter(to, fmt.Sprintf("ip saddr %s tcp dport %d-%d reject with tcp reset", n.ip(from), portOf(to), portOf(to)+maxMembers-1))
}

// filter applies a rule to what arrives at a host. A drop as a packet leaves would be reported to its sender.
func (n *namespaces) filter(at Host, rule string) (heal func() error, err error) {
	ns, table := n.hosts[n.machine(at)], fmt.Sprint("table ip fault", n.tables.Add(1))
	err = ns.run(table+" { chain input { type filter hook input priority 0; "+rule+"; }; }\n", "nft", "-f", "-")
	return func() error { return ns.run("delete "+table+"\n", "nft", "-f", "-") }, err
}

func (n *namespaces) close() {
	for _, ns := range n.hosts {
		ns.close()
	}
	if n.hub != nil {
		n.hub.close()
	}
}

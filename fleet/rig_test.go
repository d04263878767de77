package fleet_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/fleet/internal/certs"
	"github.com/deskhand-engine/deskhand/fleet/internal/etcd"
	"github.com/deskhand-engine/deskhand/internal/etcdserver"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// remote writes gRPC's global logger as it starts, which races with any other
// user of gRPC. So each gate and each node has a process of its own.
const nodeVariable, testVariable, etcdVariable = "FLEET_TEST_NODE", "FLEET_TEST_ALONE", "FLEET_TEST_ETCD"

const (
	patience = 60 * time.Second
	capture  = `{"action":"capture","app":"Zenity"}`
	click    = `{"action":"click","element":0}`
	keyed    = `{"action":"click","element":0,"idempotency_key":"k"}`
)

var allowAll = deskhand.Config{Policy: approval.Policy{Allow: []string{"cua:*"}}}

func TestMain(m *testing.M) {
	if spec := os.Getenv(nodeVariable); spec != "" {
		if err := errors.Join(runNode(spec), goleak.Find()); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

type nodeSpec struct {
	fleet.NodeOptions
	Deny    []string
	Desktop string // the simulator's folder
}

// runNode prints the node's address, and runs until stdin ends.
func runNode(text string) error {
	var spec nodeSpec
	json.Unmarshal([]byte(text), &spec)
	driver, err := sim.OpenDriver(spec.Desktop, sim.DriverOptions{})
	if err != nil {
		return err
	}
	node, err := fleet.Join(context.Background(), deskhand.Config{
		Driver: driverio.Config{InProcess: driver.Run}, Policy: approval.Policy{Allow: []string{"*"}, Deny: spec.Deny},
		Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}, spec.NodeOptions)
	if err != nil {
		return err
	}
	fmt.Println(node.Address())
	io.Copy(io.Discard, os.Stdin)
	return node.Close()
}

type rig struct {
	*testing.T
	certs  string
	gate   *fleet.Gate
	engine *deskhand.Engine
	client *clientv3.Client
	log    transcript
}

// withGate runs test in a process of its own.
func withGate(t *testing.T, config deskhand.Config, test func(*rig)) {
	if t.Parallel(); isAlone(t, nil) {
		test(newRig(t, config, fleet.GateOptions{Certs: newCerts(t), EtcdDir: t.TempDir()}))
	}
}

// isAlone reports true in the test's own process. Elsewhere it runs that, behind a prefix.
func isAlone(t *testing.T, prefix []string, env ...string) bool {
	if os.Getenv(testVariable) != "" {
		return true
	}
	argv := slices.Concat(prefix, []string{os.Args[0], "-test.run=^" + t.Name() + "$", "-test.timeout=5m"})
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = slices.Concat(os.Environ(), env, []string{testVariable + "=1", "GORACE=atexit_sleep_ms=0"})
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// withEtcd is withGate for an external etcd, which stays in the first process.
// prepare is given it and the folder of the certificates.
func withEtcd(t *testing.T, config deskhand.Config, prepare func(*etcdserver.Cluster, string), test func(*rig)) {
	t.Parallel()
	if address, certs, ok := strings.Cut(os.Getenv(etcdVariable), " "); ok {
		test(newRig(t, config, fleet.GateOptions{Certs: certs, EtcdDir: t.TempDir(), Etcd: []string{address}}))
		return
	}
	certs := newCerts(t)
	cluster, err := etcdserver.Start(t.Context(), etcdserver.Options{Certs: certs, Dir: t.TempDir(), Listen: []string{"127.0.0.1:0"}, Quota: 4 << 20})
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	prepare(cluster, certs)
	isAlone(t, nil, etcdVariable+"="+cluster.Addresses()[0]+" "+certs)
}

func newCerts(t *testing.T) string {
	dir := t.TempDir()
	if err := fleet.WriteCerts(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func newRig(t *testing.T, config deskhand.Config, options fleet.GateOptions) *rig {
	r := &rig{T: t, certs: options.Certs}
	var err error
	config.Logger = slog.New(slog.NewTextHandler(io.MultiWriter(os.Stderr, &r.log), nil))
	options.Listen, options.Logger = "127.0.0.1:0", config.Logger
	r.gate, err = fleet.OpenGate(t.Context(), options)
	r.must(err)
	t.Cleanup(func() { r.gate.Close() })
	config.Fleet = r.gate
	r.engine, err = deskhand.New(config)
	r.must(err)
	t.Cleanup(func() { r.must(r.engine.Close()) })
	return r
}

// transcript is the gate's log.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (r *rig) awaitLog(words string) {
	r.Helper()
	r.eventually("the log to say "+words, func() bool {
		r.log.mu.Lock()
		defer r.log.mu.Unlock()
		return strings.Contains(r.log.text.String(), words)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// eventually polls, since another process sends no event to wait on.
func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s; the nodes are %+v", what, r.engine.Nodes())
		}
	}
}

// node is a node's process, with a proxy on each of its links.
type node struct {
	*sim.Driver
	name, address            string
	process                  *exec.Cmd
	killed                   bool
	fromGate, toGate, toEtcd *proxy
}

func (r *rig) addNode(name string, spec nodeSpec) *node {
	r.Helper()
	n := &node{name: name, fromGate: newProxy(r.T), toGate: newProxy(r.T), toEtcd: newProxy(r.T)}
	n.toGate.leadTo(r.gate.Address())
	n.toEtcd.leadTo(r.gate.JoinAddresses()[0])
	spec.Name, spec.Certs, spec.Desktop = name, filepath.Join(r.certs, "node"), r.TempDir()
	spec.Advertise, spec.Gate, spec.Join = n.fromGate.address(), n.toGate.address(), []string{n.toEtcd.address()}
	var err error
	n.Driver, err = sim.OpenDriver(spec.Desktop, sim.DriverOptions{})
	r.must(err)
	text, _ := json.Marshal(spec)
	n.process = exec.Command(os.Args[0])
	n.process.Env, n.process.Stderr = append(os.Environ(), nodeVariable+"="+string(text)), os.Stderr
	stdin, _ := n.process.StdinPipe()
	stdout, _ := n.process.StdoutPipe()
	r.must(n.process.Start())
	r.Cleanup(func() {
		stdin.Close()
		if err := n.process.Wait(); err != nil && !n.killed {
			r.Errorf("node %s: %v", name, err)
		}
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	r.must(err)
	n.address = strings.TrimSpace(line)
	n.fromGate.leadTo(n.address)
	r.awaitState(name, messages.NodeReady)
	return n
}

func (n *node) kill() {
	n.killed = true
	n.process.Process.Kill()
}

// isolate holds up all three of a node's links, as a freeze or a cut cable does.
func (n *node) isolate() (heal func()) {
	links := []*proxy{n.fromGate, n.toGate, n.toEtcd}
	for _, link := range links {
		link.stall()
	}
	return func() {
		for _, link := range links {
			link.heal()
		}
	}
}

func (r *rig) info(name string) messages.NodeInfo {
	nodes := r.engine.Nodes()
	if i := slices.IndexFunc(nodes, func(n messages.NodeInfo) bool { return n.Name == name }); i >= 0 {
		return nodes[i]
	}
	return messages.NodeInfo{}
}

// awaitState takes the empty state for a node that is gone.
func (r *rig) awaitState(name string, state messages.NodeState) {
	r.Helper()
	r.eventually(fmt.Sprintf("node %s to be %q", name, state), func() bool { return r.info(name).State == state })
}

func (r *rig) wantEffects(n *node, count int) {
	r.Helper()
	if effects := n.Effects(); len(effects) != count {
		r.Errorf("%d inputs landed on node %s, want %d", len(effects), n.name, count)
	}
}

func (r *rig) identity(role certs.Role) *certs.Identity {
	id, err := certs.Load(r.certs, role)
	r.must(err)
	return id
}

func (r *rig) etcd() *clientv3.Client {
	if r.client != nil {
		return r.client
	}
	client, err := etcd.Connect(r.gate.JoinAddresses(), r.identity(certs.Node).TLS(certs.Etcd))
	r.must(err)
	r.Cleanup(func() { client.Close() })
	r.client = client.Client
	return r.client
}

// stored returns etcd's keys and values under a prefix, as text.
func (r *rig) stored(prefix string) (text string) {
	response, err := r.etcd().Get(r.Context(), "/deskhand/"+prefix, clientv3.WithPrefix())
	r.must(err)
	for _, kv := range response.Kvs {
		text += string(kv.Key) + " " + string(kv.Value) + "\n"
	}
	return text
}

func (r *rig) inputs() []messages.JournalEntry {
	entries, err := r.engine.Journal(r.Context(), messages.JournalFilter{Kind: messages.EntryInput})
	r.must(err)
	return entries
}

type session struct {
	*deskhand.Session
	rig *rig
}

func (r *rig) open(id string, options deskhand.SessionOptions) session {
	r.Helper()
	s, err := r.engine.Session(id)
	r.must(err)
	r.must(s.Configure(r.Context(), options))
	return session{s, r}
}

// looking opens a session that has captured the form.
func (r *rig) looking(id string) session {
	r.Helper()
	s := r.open(id, deskhand.SessionOptions{})
	s.want(capture, messages.Delivered, "")
	return s
}

func (s session) start(ctx context.Context, action string) <-chan messages.Result {
	results := make(chan messages.Result, 1)
	go func() {
		res, _ := s.DoJSON(ctx, []byte(action))
		results <- res
	}()
	return results
}

func (s session) want(action string, outcome messages.Outcome, code messages.Code) messages.Result {
	s.rig.Helper()
	return s.rig.wantResult(<-s.start(s.rig.Context(), action), outcome, code)
}

func (r *rig) wantResult(res messages.Result, outcome messages.Outcome, code messages.Code) messages.Result {
	r.Helper()
	if res.Outcome != outcome || res.Code != code || res.CallID == "" {
		r.Fatalf("got %s (call %q), want %s %s", res.Text(), res.CallID, outcome, code)
	}
	return res
}

func (s session) info() messages.SessionInfo {
	info, err := s.Info(s.rig.Context())
	s.rig.must(err)
	return info
}

package admin

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// The states of a node that the fleet no longer lists, and how long the page still does.
const (
	nodeLost messages.NodeState = "lost"
	nodeLeft messages.NodeState = "left"
	keepGone                    = time.Hour
	maxGone                     = 100
)

// nodes remembers the nodes that have gone, so that a loss does not pass unseen.
type nodes struct {
	engine *deskhand.Engine

	mu   sync.Mutex
	last []messages.NodeInfo
	gone []goneNode // oldest first
}

type goneNode struct {
	messages.NodeInfo
	since time.Time
}

// list returns the fleet's nodes, and then those that have gone. Without a fleet it is nil.
func (n *nodes) list() []messages.NodeInfo {
	n.mu.Lock()
	defer n.mu.Unlock()
	now := n.engine.Nodes()
	isListed := func(id string) bool {
		return slices.ContainsFunc(now, func(node messages.NodeInfo) bool { return node.ID == id })
	}
	for _, node := range n.last {
		if isListed(node.ID) {
			continue
		}
		state := nodeLeft
		if node.State == messages.NodeUnreachable || len(node.Sessions) > 0 {
			state = nodeLost
		}
		node.State, node.Reason = state, "gone since "+time.Now().Format("15:04:05 MST")
		n.gone = appendWithin(n.gone, goneNode{node, time.Now()}, maxGone)
	}
	n.gone = slices.DeleteFunc(n.gone, func(g goneNode) bool { return time.Since(g.since) > keepGone || isListed(g.ID) })
	n.last = slices.Clip(now)
	all := n.last
	for _, g := range n.gone {
		all = append(all, g.NodeInfo)
	}
	return all
}

// Nodes answers GET /v1/nodes.
func (a *API) Nodes(w http.ResponseWriter, _ *http.Request) {
	reply.JSON(w, struct {
		Fleet bool                `json:"fleet"`
		Nodes []messages.NodeInfo `json:"nodes"`
	}{a.engine.InFleet(), append([]messages.NodeInfo{}, a.engine.Nodes()...)})
}

// Drain answers POST /v1/nodes/{id}/drain.
func (a *API) Drain(w http.ResponseWriter, r *http.Request) {
	done(w, a.engine.Drain(r.Context(), r.PathValue("id")))
}

// Undrain answers POST /v1/nodes/{id}/undrain.
func (a *API) Undrain(w http.ResponseWriter, r *http.Request) {
	done(w, a.engine.Undrain(r.Context(), r.PathValue("id")))
}

var (
	nodesGauge        = prometheus.NewDesc("deskhand_nodes", "Nodes of the fleet.", []string{"state"}, nil)
	nodeCapacityGauge = prometheus.NewDesc("deskhand_node_capacity", "Sessions that the nodes of one name can hold.", []string{"node"}, nil)
	nodeSessionsGauge = prometheus.NewDesc("deskhand_node_sessions", "Sessions that the nodes of one name hold.", []string{"node"}, nil)
)

// nodeGauges go by a node's name, since its id would begin a new series at each restart.
type nodeGauges struct{ engine *deskhand.Engine }

func (nodeGauges) Describe(descs chan<- *prometheus.Desc) {
	descs <- nodesGauge
	descs <- nodeCapacityGauge
	descs <- nodeSessionsGauge
}

func (g nodeGauges) Collect(out chan<- prometheus.Metric) {
	if !g.engine.InFleet() {
		return
	}
	states, capacity, sessions := map[string]int{}, map[string]int{}, map[string]int{}
	for _, state := range []messages.NodeState{messages.NodeReady, messages.NodeDraining, messages.NodeUnreachable, messages.NodeIncompatible} {
		states[string(state)] = 0
	}
	for _, node := range g.engine.Nodes() {
		states[string(node.State)]++
		capacity[node.Name] += node.Capacity
		sessions[node.Name] += len(node.Sessions)
	}
	for desc, values := range map[*prometheus.Desc]map[string]int{nodesGauge: states, nodeCapacityGauge: capacity, nodeSessionsGauge: sessions} {
		for label, value := range values {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), label)
		}
	}
}

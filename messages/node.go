package messages

// NodeState is where a node of a fleet stands.
type NodeState string

// The states of a node. One that is lost is no longer listed.
const (
	NodeReady        NodeState = "ready"
	NodeDraining     NodeState = "draining"     // it serves its sessions, and gets no new ones
	NodeUnreachable  NodeState = "unreachable"  // it is out of touch with the gate or with etcd
	NodeIncompatible NodeState = "incompatible" // its release cannot work with the gate's
)

// NodeInfo is a snapshot of one node of a fleet.
type NodeInfo struct {
	// ID is the node's name and a suffix that is new each time that it joins.
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Address string    `json:"address"`
	State   NodeState `json:"state"`
	// Reason says why it is unreachable or incompatible.
	Reason string            `json:"reason,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	// Capacity is how many sessions it takes, and Sessions has the ids of those that it holds.
	Capacity int      `json:"capacity"`
	Sessions []string `json:"sessions"`
}

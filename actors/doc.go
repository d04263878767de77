// Package actors is the engine's actor tree. Embedders use it through the root
// package, deskhand.
//
//	root
//	├── Approval               grants and pending requests
//	├── Seat (per display)     one foreground action at a time
//	├── Bridge (per session)   admission and the queue; outlives a Session restart
//	│   └── Session            state machine and target
//	│       ├── Lifecycle      one driver generation
//	│       └── Backoff        one CLI fallback
//	└── Agent pool (per agent)
//	    └── ACP child          one agent process
//
// Actors own the state and talk only by messages. No actor blocks: I/O runs in
// goroutines that report back. A reply travels on a one-slot channel, since
// protoactor's futures race with their own timeout.
package actors

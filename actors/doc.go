// Package actors is the engine's actor tree, and the handles that lead to it.
// Embedders import the root package, deskhand, which has the same names. The
// functions that take a handle, such as PortOf, are for this module's servers.
//
//	root
//	├── Approval               grants and pending requests
//	├── Seat (per display)     one foreground action at a time
//	├── Desktops               the warm pool
//	│   └── Desktop            one private desktop and its parts
//	├── Bridge (per session)   admission, the queue, the pause, and who holds the screen
//	│   ├── Browser            one browser that the session has launched
//	│   └── Session            the state machine and the target; owns the worker
//	│       ├── Lifecycle      one driver generation
//	│       └── Backoff        one fallback to the command line
//	└── Agent pool (per agent)
//	    └── ACP child          one agent process
//
// Actors own the state and talk only by messages. No actor blocks: I/O runs in
// goroutines that report back.
//
// # The life of a call
//
// A caller checks its action, gives it an id, and hands it to the session's
// port as a command. From then on it only waits, for the reply, the end of its
// context or the close. It never runs an actor or a worker.
//
// The Bridge queues the call, and passes it to the Session when the one before
// is over. The Session starts a worker for it, and lends that worker what the
// session has observed, and its driver. The worker runs the tool from top to
// bottom: hard blocks, idempotency key, target, route, gate, seat, a last look
// at what the input would reach, the journal's intent, and the write. It returns
// the borrowed state, and then answers the caller.
//
// A call that is answered is not always over. If the driver still owes a reply,
// the worker waits for that reply or for the driver's reaping. Only then does
// the Bridge let the next call in, so a capture cannot overtake a late click.
//
// A caller whose context ends withdraws a call that has not started. A worker
// that has started sees the same context, and answers at once. Should it be
// stuck, the caller leaves without it, and is still told the truth: the worker
// has to win the right to each write, so the call knows whether there was one.
// None is won once the session or the engine has begun to close.
//
// An agent's turn goes the same way, with the pool in the Bridge's place.
//
// # Failures
//
// An actor fails when it panics. A Lifecycle or an ACP child also fails when its
// process dies or is distrusted, and a Desktop when one of its parts ends. The
// message at hand fails with it, and is never delivered again. A strategy of
// package supervisor then decides: go on at once, after a delay, or not until a
// cool-down has passed. A restart builds a fresh instance, and the little that
// must outlive it is named where it is spawned.
package actors

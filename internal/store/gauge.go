package store

import (
	"log/slog"
	"time"
)

// warnPercent is how full a store is when its Gauge begins to warn.
const warnPercent = 80

// NearlyFull reports whether a store's operator should be warned.
func NearlyFull(used, limit int64) bool { return used >= limit/100*warnPercent }

// Gauge warns, once a minute, of a store that is nearly full. It is not safe for concurrent use.
type Gauge struct {
	// Log may be nil.
	Log    *slog.Logger
	warned time.Time
}

// Read takes how much of its limit the store has used.
func (g *Gauge) Read(used, limit int64, unit string) {
	if g.Log == nil || !NearlyFull(used, limit) || time.Since(g.warned) < time.Minute {
		return
	}
	g.warned = time.Now()
	g.Log.Warn("the store is nearly full of idempotency keys, and input stops when it is full; give it more room", unit, used, "limit", limit)
}

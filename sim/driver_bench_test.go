package sim_test

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/deskhand-engine/deskhand/sim"
)

func BenchmarkDriverInProcess(b *testing.B) {
	d := sim.NewDriver(sim.DriverOptions{DiscardLog: true})
	benchmarkRound(b, connect(b, d), d.Windows()[0])
}

// benchmarkRound times two calls: a capture, and an input that changes the next one.
func benchmarkRound(b *testing.B, c *client, form sim.Window) {
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		c.do("set_value", on(form, "element_token", c.tokens(form)[0], "value", strconv.Itoa(i)))
	}
}

// BenchmarkDriverIdle reports the memory of a driver that has captured once, with its client and pipes.
func BenchmarkDriverIdle(b *testing.B) {
	used := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc + m.StackInuse)
	}
	before := used()
	for b.Loop() {
		d := sim.NewDriver(sim.DriverOptions{DiscardLog: true})
		connect(b, d).tokens(d.Windows()[0])
	}
	b.ReportMetric((used()-before)/float64(b.N), "B/driver")
}

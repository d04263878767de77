// Package sim simulates Deskhand's child processes, for tests of faults and
// of scale. It stands in for the real parts only where they cannot be made to
// fail on cue.
//
// A [Driver] plays cua-driver on a small desktop. It keeps its own log of what
// it was asked and what landed, so a test can judge the engine by the
// desktop's account instead of the engine's:
//
//	d := sim.NewDriver(sim.DriverOptions{})
//	d.Inject(sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect, Tool: "click"})
//	// Give d.Run to the engine as its in-process driver, and click.
//	clicks := d.Effects() // one, however the engine recovers
//
// In process it opens no socket and waits only on channels and timers, so it
// runs on the virtual time of testing/synctest. With [OpenDriver] and
// [DriverMain] it is a real child, on real pipes and under real signals.
package sim

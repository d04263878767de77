package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// The ways that a kill can fall.
const (
	killBeforeIntent = "before the intent"
	killBeforeClick  = "after the intent, and the click never landed"
	killAfterClick   = "after the click, before its outcome was stored"
	killAfterOutcome = "after the outcome was stored"
)

func TestKeyedClickLandsAtMostOnceAcrossEngineKills(t *testing.T) {
	const kills, seed = 200, 4
	u := newUser(t)
	driver := u.useSim()
	random := rand.New(rand.NewPCG(seed, seed))
	start := func() *cliProcess {
		p := u.start("run", "--allow=cua:click:*", "--images=none")
		p.do(`{"action":"capture","app":"Zenity","mode":"ax"}`, "ok")
		return p
	}

	// The span of the kills follows the length of a click on this machine, now:
	// it grows after a kill that was too early and shrinks after one too late.
	span, fell := 5*time.Millisecond, map[string]int{}
	engine := start()
	for round := range kills {
		click := fmt.Sprintf(`{"action":"click","element":0,"idempotency_key":"click-%d"}`, round)
		engine.send(click)
		time.Sleep(time.Duration(random.Float64() * float64(span)))
		engine.cmd.Process.Kill()
		engine.wait()

		engine = start()
		engine.send(click)
		line, _ := engine.stdout.ReadString('\n')
		repeat := cliDecode[resultLine](outcome{t: t, stdout: line})[0]
		cliEventually(t, "the killed engine's driver to end", func() bool { return driver.Live() == 1 })

		log := driver.Drain()
		asked := cliCount(log, func(e sim.Event) bool { return e.Kind == sim.Requested && e.Tool == "click" })
		landed := cliCount(log, func(e sim.Event) bool { return e.Kind == sim.Landed })
		switch unknown := repeat.Replayed && repeat.Outcome == messages.Unknown; {
		case asked > 1 || landed > 1, !unknown && (!repeat.OK || landed != 1):
			t.Fatalf("round %d: the driver was asked %d times and clicked %d times; the repeat said %s", round, asked, landed, line)
		case !repeat.Replayed:
			fell[killBeforeIntent]++
			span += span / 10
		case !unknown:
			fell[killAfterOutcome]++
			span -= span / 10
		case landed == 0:
			fell[killBeforeClick]++
		default:
			fell[killAfterClick]++
		}
		engine.do(`{"action":"capture","app":"Zenity","mode":"ax"}`, "ok")
	}
	engine.finish()

	for _, when := range slices.Sorted(maps.Keys(fell)) {
		t.Logf("%3d kills fell %s", fell[when], when)
	}
	lost := fell[killBeforeClick] + fell[killAfterClick]
	if lost == 0 {
		t.Error("no kill fell between an intent and its outcome, so nothing was tested")
	}
	if entries := cliDecode[messages.JournalEntry](u.run("journal", "--json", "--outcome=unknown").exits(exitDone)); len(entries) != lost {
		t.Errorf("the journal has %d unknown inputs, want %d", len(entries), lost)
	}
	u.leftNothing()
}

// The worst moment is also tried on purpose, and not left to chance.
func TestClickThatLandedUnderAKilledEngineIsNotRepeated(t *testing.T) {
	const click = `{"action":"click","element":0,"idempotency_key":"submit"}`
	u := newUser(t)
	driver := u.useSim()
	landed := driver.Inject(sim.Fault{Kind: sim.Hang, Step: sim.AfterEffect, Tool: "click"})
	first := u.start("run", "--allow=cua:*", "--call-timeout=10m")
	first.do(cliCapture, "ok")
	first.send(click)
	landed.Wait(t.Context())
	u.run("journal").exits(exitDone).prints("unknown", "still running")
	first.cmd.Process.Kill()
	first.wait()

	u.feed(cliLines(cliCapture, click), "run", "--allow=cua:*").exits(exitUnknown).prints(`"replayed":true`)
	u.feed(cliLines(cliCapture, `{"action":"click","element":1,"idempotency_key":"submit"}`), "run", "--allow=cua:*").exits(exitFailed).prints("idempotency_conflict")
	if clicks := driver.Requests("click"); len(clicks) != 1 {
		t.Errorf("the driver was asked for %d clicks", len(clicks))
	}
}

func cliCount(log []sim.Event, counts func(sim.Event) bool) (n int) {
	for _, event := range log {
		if counts(event) {
			n++
		}
	}
	return n
}

package sim_test

import (
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim"
)

// heard returns all that an in-process driver writes until it exits or falls silent.
func (c *client) heard() string {
	done := make(chan []byte)
	go func() {
		out, _ := io.ReadAll(c.stdout)
		done <- out
	}()
	synctest.Wait()
	c.kill()
	return string(<-done)
}

func TestFaultsAroundAnInput(t *testing.T) {
	const (
		lived  = 137 // until heard killed it
		answer = `{"jsonrpc":"2.0","id":3,"result":{"content"`
	)
	for _, tc := range []struct {
		fault        sim.Fault
		landed, code int
		lines        int
		has          string
	}{
		{sim.Fault{Kind: sim.Crash}, 0, 101, 0, ""},
		{sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect}, 1, 101, 0, ""},
		{sim.Fault{Kind: sim.Crash, Step: sim.MidReply}, 1, 101, 0, answer},
		{sim.Fault{Kind: sim.Crash, Step: sim.BeforeRead}, 1, 101, 1, answer},
		{sim.Fault{Kind: sim.Killed, Step: sim.AfterEffect}, 1, 137, 0, ""},
		{sim.Fault{Kind: sim.DaemonDeath}, 0, 137, 0, ""},
		{sim.Fault{Kind: sim.HalfFrame}, 1, 101, 0, answer},
		{sim.Fault{Kind: sim.HalfFrame, Step: sim.BeforeEffect}, 0, 101, 0, `"id":3`},
		{sim.Fault{Kind: sim.Hang}, 0, lived, 0, ""},
		{sim.Fault{Kind: sim.Hang, Step: sim.MidReply}, 1, lived, 0, answer},
		{sim.Fault{Kind: sim.LateEffect}, 0, lived, 0, ""},
		{sim.Fault{Kind: sim.LateReply}, 1, lived, 0, ""},
		{sim.Fault{Kind: sim.CloseStdout}, 0, lived, 0, ""},
		{sim.Fault{Kind: sim.Noise, Text: "hum"}, 1, lived, 2, "hum\n" + answer},
		{sim.Fault{Kind: sim.Garbage, Step: sim.AfterEffect}, 1, lived, 1, "not JSON"},
		{sim.Fault{Kind: sim.Oversized, Size: 100_000}, 1, lived, 1, `"` + strings.Repeat("x", 100_000) + `"`},
		{sim.Fault{Kind: sim.WrongID}, 1, lived, 1, `"id":987654321`},
		{sim.Fault{Kind: sim.RepeatedID}, 1, lived, 3, `"id":2`},
		{sim.Fault{Kind: sim.Congestion}, 0, lived, 1, `"code":-32603,"message":"daemon transport error`},
		{sim.Fault{Kind: sim.Congestion, Step: sim.AfterEffect, Text: sim.CongestionTexts()[1]}, 1, lived, 1, "os error 35"},
		{sim.Fault{Kind: sim.UnexplainedError}, 1, lived, 1, `"isError":true}`},
		{sim.Fault{Kind: sim.InputRequired}, 1, lived, 1, `"resultType":"input_required"`},
		{sim.Fault{Kind: sim.CannedReply, Text: `{"a":1}`}, 0, lived, 1, `"result":{"a":1}`},
		{sim.Fault{Kind: sim.EmptyCapture}, 0, lived, 1, `"elements":[]`},
		{sim.Fault{Kind: sim.EndedSession}, 0, lived, 1, "session_ended"},
	} {
		t.Run(string(tc.fault.Kind)+" "+string(tc.fault.Step), func(t *testing.T) {
			simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, form sim.Window) {
				tc.fault.Tool = sim.AnyInput
				injection := d.Inject(tc.fault)
				c := connect(t, d)
				c.send("type_text", on(form, "text", "x"))
				out := c.heard()
				code, _ := c.wait()
				same(t, "Wait", injection.Wait(t.Context()), nil)
				same(t, "effects, exit code, lines", []int{len(d.Effects()), code, strings.Count(out, "\n")}, []int{tc.landed, tc.code, tc.lines})
				if !strings.Contains(out, tc.has) || tc.has == "" && out != "" {
					t.Errorf("output = %.200q, want it to have %.200q", out, tc.has)
				}
			})
		})
	}
}

// Whatever a fault does, it strikes where it says it can, and a kill ends it.
func TestEveryFaultStrikesAtEachOfItsSteps(t *testing.T) {
	reach := map[sim.Step][]string{
		sim.Manifest: {"manifest"}, sim.Help: {"--help"}, sim.Serve: {"serve"}, sim.Status: {"status"}, sim.CLICall: {"call", "list_apps"},
	}
	const script = `{"id":1,"method":"initialize"}
{"id":2,"method":"tools/list"}
{"id":3,"method":"tools/call","params":{"name":"list_apps"}}
`
	for _, kind := range sim.FaultKinds() {
		for _, step := range kind.Steps() {
			simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, _ sim.Window) {
				d.Inject(sim.Fault{Kind: kind, Step: step, Size: 1})
				argv := reach[step]
				if argv == nil {
					argv = []string{"mcp"}
				}
				c := start(t, d, argv...)
				go func() {
					_, _ = io.WriteString(c.stdin, script)
					_ = c.stdin.Close()
				}()
				c.heard()
				if !slices.ContainsFunc(d.Log(), func(e sim.Event) bool { return e.Fault == kind && e.Step == step }) {
					t.Errorf("%s never struck at %s", kind, step)
				}
			})
		}
	}
}

func TestFaultHoldsUntilLetGo(t *testing.T) {
	for name, letGo := range map[string]func(*sim.Driver, *sim.Injection){
		"Release": func(_ *sim.Driver, in *sim.Injection) { in.Release() },
		"Heal":    func(d *sim.Driver, _ *sim.Injection) { d.Heal() },
		"Delay":   func(*sim.Driver, *sim.Injection) { time.Sleep(time.Hour) },
	} {
		simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, form sim.Window) {
			c := connect(t, d)
			injection := d.Inject(sim.Fault{Kind: sim.LateEffect, Delay: time.Hour})
			c.send("type_text", on(form, "text", "x"))
			same(t, "Wait", injection.Wait(t.Context()), nil)
			time.Sleep(time.Minute)
			same(t, "effects before "+name, len(d.Effects()), 0)
			letGo(d, injection)
			synctest.Wait()
			same(t, "effects after "+name, len(d.Effects()), 1)
			c.answer()
		})
	}
}

func TestFaultStrikesSoManyTimes(t *testing.T) {
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, _ sim.Window) {
		d.Inject(sim.Fault{Kind: sim.UnexplainedError, Tool: "list_apps", Times: 2})
		c := connect(t, d)
		var failed []bool
		for _, tool := range []string{"list_apps", "list_windows", "list_apps", "list_apps"} {
			failed = append(failed, c.call(tool, args{}).Get("isError").Bool())
		}
		same(t, "failed", failed, []bool{true, false, true, false})

		loop := d.Inject(sim.Fault{Kind: sim.Crash, Step: sim.Launch, Times: sim.Forever, Text: "no luck"})
		for range 3 {
			_, stderr, code := start(t, d, "mcp").output()
			same(t, "crash", []any{code, strings.Contains(stderr, "no luck")}, []any{101, true})
		}
		loop.Release()
		connect(t, d).do("list_apps", args{})
	})
}

func TestFaultDeafensAnIdleDriver(t *testing.T) {
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, _ sim.Window) {
		c := connect(t, d)
		synctest.Wait()
		deaf := d.Inject(sim.Fault{Kind: sim.DeafStdin})
		same(t, "Wait", deaf.Wait(t.Context()), nil)
		stdin := c.stdin.(net.Conn)
		_ = stdin.SetWriteDeadline(time.Now().Add(time.Minute))
		if n, err := stdin.Write([]byte("{}\n")); n != 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("write = %d, %v; want nothing taken", n, err)
		}
		_ = stdin.SetWriteDeadline(time.Time{})
		deaf.Release()
		c.do("list_apps", args{})
	})
}

func TestFaultsInDiscovery(t *testing.T) {
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, _ sim.Window) {
		indexed := func(c *client) bool { return strings.Contains(c.request("tools/list", args{}).Raw, "element_index") }
		first := connect(t, d)
		d.Inject(sim.Fault{Kind: sim.FailedDiscovery})
		d.Inject(sim.Fault{Kind: sim.RepeatCursor, Times: 2})
		same(t, "failed", first.request("tools/list", args{}).Get("error").Exists(), true)
		cursor := first.request("tools/list", args{}).Get("result.nextCursor").Str
		same(t, "next cursor", first.request("tools/list", args{"cursor": cursor}).Get("result.nextCursor").Raw, `"`+cursor+`"`)

		d.Inject(sim.Fault{Kind: sim.SchemaChange})
		same(t, "old dialect", []bool{indexed(connect(t, d)), indexed(connect(t, d)), indexed(first)}, []bool{true, true, false})
		manifest, _, _ := start(t, d, "manifest").output()
		same(t, "version", gjson.Get(manifest, "binary_version").Str, oldVersion)
	})
}

func TestFaultFromAHook(t *testing.T) {
	var steps []sim.Step
	hook := func(at sim.Point) sim.Fault {
		if steps = append(steps, at.Step); at.Input && at.Session == "s" {
			return sim.Fault{Kind: sim.LateReply}
		}
		return sim.Fault{}
	}
	simulate(t, sim.DriverOptions{Hook: hook}, func(t *testing.T, d *sim.Driver, form sim.Window) {
		c := connect(t, d)
		c.send("type_text", on(form, "text", "x"))
		synctest.Wait()
		same(t, "steps", steps, []sim.Step{
			sim.Launch, sim.Initialize, sim.BeforeEffect, sim.AfterEffect, sim.MidReply, sim.BeforeRead, sim.BeforeEffect, sim.AfterEffect,
		})
		d.Heal()
		c.answer()
	})
}

func TestFaultThatCannotStrikeIsReported(t *testing.T) {
	d := sim.NewDriver(sim.DriverOptions{})
	err := d.Inject(sim.Fault{Kind: sim.LateReply, Step: sim.Launch}).Wait(t.Context())
	if err == nil || !strings.Contains(err.Error(), "after_effect") || !errors.Is(d.Err(), err) {
		t.Errorf("Wait = %v, Err = %v; want both to name the steps that suit", err, d.Err())
	}
}

package driverclient

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	"github.com/deskhand-engine/deskhand/sim"
)

func (r rig) target(more string) []byte {
	w := r.Windows()[0]
	return fmt.Appendf(nil, `{"session":"s","pid":%d,"window_id":%d%s}`, w.PID, w.ID, more)
}

func (r rig) typing() []byte { return r.target(`,"text":"a","delivery_mode":"foreground"`) }

func checkCapture(t *testing.T, reply Reply, err error) {
	t.Helper()
	structure := jsonscan.Value(reply.Structured)
	if err != nil || reply.IsError || structure.Get("elements").Kind() != jsonscan.Array {
		t.Fatalf("capture: %v %s", err, reply.Text())
	}
	image, _ := base64.StdEncoding.AppendDecode(nil, reply.ImageBase64)
	if _, err := png.Decode(bytes.NewReader(image)); err != nil || reply.ImageMIME != "image/png" {
		t.Errorf("image %q: %v", reply.ImageMIME, err)
	}
	if structure.Get(inlineField) != nil || structure.Get(outFileField) != nil {
		t.Error("the structure still tells how the image travelled")
	}
}

func TestEveryEndIsReportedOnceAndNothingIsResent(t *testing.T) {
	for fault, broken := range map[sim.Fault]bool{
		{Kind: sim.Crash, Step: sim.AfterEffect}:       false,
		{Kind: sim.CloseStdout, Step: sim.AfterEffect}: false,
		{Kind: sim.HalfFrame}:                          true,
		{Kind: sim.Oversized}:                          true,
	} {
		simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
			exits := make(chan error, 2)
			var d *Driver
			d = r.start(StartOptions{OnExit: func(err error) { d.Kill(); exits <- err }})
			r.Inject(fault)
			if _, err := d.Call(t.Context(), "type_text", r.typing()); !errors.Is(err, ErrClosed) || errors.Is(err, ErrNotSent) || errors.Is(err, ErrBroken) != broken {
				t.Errorf("%s: %v", fault.Kind, err)
			}
			if _, err := d.Send(t.Context(), "type_text", r.typing()); !errors.Is(err, ErrNotSent) || !errors.Is(d.Err(), ErrClosed) {
				t.Errorf("%s, the next call: %v", fault.Kind, err)
			}
			if synctest.Wait(); len(exits) != 1 || len(r.Effects()) != 1 || r.Live() > 0 {
				t.Errorf("%s: %d exits, %d effects, %d live", fault.Kind, len(exits), len(r.Effects()), r.Live())
			}
		})
	}
}

func TestAnswersThatAreNotSuccess(t *testing.T) {
	simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
		d := r.start(StartOptions{})
		r.Inject(sim.Fault{Kind: sim.InputRequired})
		if reply, err := d.Call(t.Context(), "type_text", r.typing()); err != nil || !reply.IsError || len(r.Requests("type_text")) != 1 {
			t.Errorf("input_required: %+v, %v", reply, err)
		}
		for _, text := range sim.CongestionTexts() {
			r.Inject(sim.Fault{Kind: sim.Congestion, Text: text})
			_, err := d.Call(t.Context(), "list_windows", nil)
			if answer, ok := errors.AsType[*RPCError](err); !ok || answer.Code != -32603 || !Congested(answer.Message) {
				t.Errorf("%s: %v", text, err)
			}
		}
		if Congested("no window to be reagained, reagain") {
			t.Error("prose passed for congestion")
		}
	})
}

func TestBadArgumentsAreNotSent(t *testing.T) {
	simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
		d := r.start(StartOptions{})
		for _, args := range []string{`[]`, `{"a":`, `{},"name":"click"`} {
			if _, err := d.Send(t.Context(), "list_windows", []byte(args)); !errors.Is(err, ErrNotSent) {
				t.Errorf("%s: %v", args, err)
			}
		}
		if mustCall(t, d, "list_windows", "{\n}\n"); len(r.Requests("")) != 1 {
			t.Errorf("%d requests arrived", len(r.Requests("")))
		}
	})
}

func TestACallerMayGiveUpAndWaitAgain(t *testing.T) {
	simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
		d := r.start(StartOptions{})
		r.Inject(sim.Fault{Kind: sim.LateReply, Delay: time.Minute})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		pending, _ := d.Send(ctx, "get_window_state", r.target(""))
		if _, err := d.Call(ctx, "list_windows", nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a call behind a stuck one: %v", err)
		}
		<-pending.Done()
		reply, err := pending.Reply()
		checkCapture(t, reply, err)
	})
}

func TestPrivateDaemonsDeathEndsTheConnection(t *testing.T) {
	simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
		exit := make(chan error)
		d := r.start(StartOptions{Unrestricted: true, OnExit: func(err error) { exit <- err }})
		r.KillDaemons()
		if err := <-exit; !errors.Is(err, errDaemonDied) || !errors.Is(d.Err(), ErrClosed) {
			t.Errorf("OnExit got %v; Err is %v", err, d.Err())
		}
		if _, err := d.Send(t.Context(), "list_windows", nil); !errors.Is(err, ErrNotSent) {
			t.Errorf("Send: %v", err)
		}
	})
}

func TestKillLetsNothingMoreLand(t *testing.T) {
	simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
		d := r.start(StartOptions{Unrestricted: true})
		held := r.Inject(sim.Fault{Kind: sim.LateEffect})
		d.Send(t.Context(), "type_text", r.typing())
		held.Wait(t.Context())
		began := time.Now()
		var stops sync.WaitGroup
		stops.Go(d.Stop)
		synctest.Wait()
		stops.Go(d.Kill)
		stops.Go(d.Kill)
		stops.Wait()
		held.Release()
		if synctest.Wait(); len(r.Effects()) > 0 || r.Live() > 0 || time.Since(began) > 0 {
			t.Errorf("%d effects and %d processes after %v", len(r.Effects()), r.Live(), time.Since(began))
		}
	})
}

func TestStopIsBoundedWhenItIsIgnored(t *testing.T) {
	simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
		d := r.start(StartOptions{Unrestricted: true})
		r.Inject(sim.Fault{Kind: sim.IgnoreShutdown, Times: sim.Forever})
		began := time.Now()
		if d.Stop(); r.Live() > 0 || time.Since(began) > 17*time.Second || len(r.launches("stop")) != 1 {
			t.Errorf("%d processes after %v", r.Live(), time.Since(began))
		}
	})
}

func TestCLIBringsAScreenshotBack(t *testing.T) {
	manifest := writeFile(t, "m.yaml", "version: 3\nallow: {tools: [get_window_state]}")
	for name, config := range map[string]driverio.Config{
		"by file": {}, "bounded": {Mode: driverio.ModeBounded, CapabilityManifest: manifest}, "sandbox": {Sandbox: []string{"box"}},
	} {
		simulated(t, config, func(t *testing.T, r rig) {
			d := r.start(StartOptions{})
			r.Inject(sim.Fault{Kind: sim.Noise, Step: sim.CLICall})
			reply, err := d.CallCLI(t.Context(), "get_window_state", r.target(""))
			checkCapture(t, reply, err)
			argv := r.launches("call")[0].Argv
			if strings.Contains(argv[2], outFileArg) != (name == "by file") || slices.Contains(argv, "--socket") != (name == "bounded") {
				t.Errorf("%s: %q", name, argv)
			}
			if d.OwnsInput() == (name == "sandbox") {
				t.Errorf("%s: OwnsInput is %v", name, d.OwnsInput())
			}
		})
	}
}

func TestCLIOutcomes(t *testing.T) {
	for fault, want := range map[sim.Fault]string{
		{Kind: sim.NoDaemon}:                                   "no daemon",
		{Kind: sim.Congestion}:                                 "retry",
		{Kind: sim.Hang}:                                       "retry",
		{Kind: sim.UnexplainedError}:                           "failure",
		{Kind: sim.ErrorAtExitZero}:                            "failure",
		{Kind: sim.ErrorAtExitZero, Text: `{"is_error":true}`}: "failure",
		{Kind: sim.ErrorAtExitZero, Text: `{"isError":true,"error":"os error 35"}`}:         "retry",
		{Kind: sim.CannedReply, Text: "{\n  \"a\": {\"b\":1}"}:                              "retry",
		{Kind: sim.CannedReply, Text: " "}:                                                  "retry",
		{Kind: sim.CannedReply, Text: `set {"a":1} as asked`}:                               "failure",
		{Kind: sim.CannedReply, Text: `{"refusal":{"code":"session_ended"}}`}:               "failure",
		{Kind: sim.CannedReply, Text: `{"code":"background_unavailable"}`}:                  "failure",
		{Kind: sim.CannedReply, Text: "Cua Driver daemon request on S failed: broken pipe"}: "retry",
		{Kind: sim.CannedReply, Text: "{x}\n{\"log\":1}\n{\n\"a\":1}\n{\"log\":2}"}:         "{\n\"a\":1}",
		{Kind: sim.CannedReply, Text: `{"content":[{"type":"text","text":"hi"}]}`}:          "hi",
	} {
		simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
			d := r.start(StartOptions{})
			fault.Step = sim.CLICall
			r.Inject(fault)
			reply, err := d.CallCLI(t.Context(), "get_window_state", r.target(""))
			got := reply.Text() + string(reply.Structured)
			switch {
			case errors.Is(err, ErrNoDaemon):
				got = "no daemon"
			case err != nil:
				got = "retry"
			case reply.IsError && reply.Text() != "":
				got = "failure"
			}
			if left, _ := os.ReadDir(os.TempDir()); got != want || len(left) > 0 {
				t.Errorf("%s %q: got %q (%v), want %q; left %v", fault.Kind, fault.Text, got, err, want, left)
			}
		})
	}
}

func summary(checks []Check) string {
	var parts []string
	for _, check := range checks {
		if check.Status == StatusFail && check.Remedy == "" {
			parts = append(parts, "NO REMEDY")
		}
		if check.Name == "daemon" {
			answer, _, _ := strings.Cut(check.Message, ":")
			parts = append(parts, "daemon:"+answer)
		} else if !strings.Contains(check.Name, ".") || check.Status == StatusFail {
			parts = append(parts, check.Name+":"+string(check.Status))
		}
	}
	return strings.Join(parts, " ")
}

func TestDiagnose(t *testing.T) {
	const sound = "binary:pass contract:pass permissions:pass "
	const degraded = `{"structuredContent":{"overall":"degraded","checks":[{"name":"ax","status":"fail","hint":"start the bus"}]}}`
	for fault, want := range map[sim.Fault]string{
		{Kind: sim.NoDaemon, Step: sim.Status}:  sound + "start:pass daemon:no health_report:pass",
		{Kind: sim.Hang, Step: sim.Status}:      sound + "start:pass daemon:unknown health_report:pass",
		{Kind: sim.Crash, Step: sim.Launch}:     sound + "start:fail daemon:",
		{Kind: sim.CannedReply, Text: degraded}: "health_report:fail health_report.ax:fail",
		{Kind: sim.Crash, Step: sim.Manifest}:   "binary:pass contract:fail",
	} {
		simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
			r.Inject(fault)
			if got := summary(r.launcher.Diagnose(t.Context(), StartOptions{})); !strings.Contains(got, want) || strings.Contains(got, "NO REMEDY") || r.Live() > 0 {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestDiagnoseSaysWhenADriverIsNewerThanAnyTested(t *testing.T) {
	for version, newer := range map[string]bool{"0.21.0": false, "0.37.4": false, "0.58.0": true, "0.100.0": true, "1.0.0": true} {
		launcher := NewLauncher(driverio.Config{InProcess: sim.NewDriver(sim.DriverOptions{Version: version}).Run}, nil)
		if got := summary(launcher.Diagnose(t.Context(), StartOptions{})); strings.Contains(got, "version:") != newer || strings.Contains(got, "fail") {
			t.Errorf("%s gave %s", version, got)
		}
		launcher.Close()
	}
}

func FuzzReplyAgreesWithEncodingJSON(f *testing.F) {
	f.Add([]byte(` {"isError":false,"isError":true,"structuredContent":{"a":[1]},"content":[{"text":"a\n\u00e9","type":"text"},` +
		`{"type":"audio","data":"x"},7,{"data":"iV\/B","mimeType":"image/png","type":"im\u0061ge"},{"type":"text","text":"b"}]}`))
	f.Add([]byte(`{"content":null,"structuredContent":null}`))
	f.Add([]byte("null"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if object, _ := lastObject(data); object != nil && !json.Valid(withoutMember(withMember(object, "k", "\n"), "a")) {
			t.Fatalf("editing %q broke it", object)
		}
		value, _ := jsonscan.Parse(data)
		var decoded any
		if json.Unmarshal(data, &decoded) != nil {
			return
		}
		got := parseReply(value)
		result, _ := decoded.(map[string]any)
		parts, listed := result["content"].([]any)
		if !listed && result["structuredContent"] == nil || result["resultType"] == "input_required" {
			if !got.IsError {
				t.Fatalf("%q passed for a success", data)
			}
			return
		}
		var texts []string
		var image string
		for _, entry := range parts {
			part, _ := entry.(map[string]any)
			if text, ok := part["text"].(string); ok && part["type"] == "text" {
				texts = append(texts, text)
			} else if part["type"] == "image" && image == "" {
				image, _ = part["data"].(string)
			}
		}
		if got.IsError != (result["isError"] == true) || got.Text() != strings.Join(texts, "\n") ||
			string(got.ImageBase64) != image || (got.Structured == nil) != (result["structuredContent"] == nil) {
			t.Fatalf("%q gives %+v", data, got)
		}
	})
}

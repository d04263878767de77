package actors

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/port"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// encodedPort passes on nothing but JSON, as the way to another node would.
type encodedPort struct {
	t    *testing.T
	next port.Port
}

func (p encodedPort) Send(_ context.Context, cmd port.Command) port.Reply {
	return recode(p.t, p.next.Send(context.Background(), recode(p.t, cmd)))
}

func recode[T any](t *testing.T, value T) (decoded T) {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &decoded)
	}
	if err != nil {
		t.Error(err)
	}
	return decoded
}

func TestCommandsAndRepliesSurviveEncoding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		driver, spans := sim.NewDriver(sim.DriverOptions{}), tracetest.NewSpanRecorder()
		engine, err := New(Config{Driver: driverio.Config{InProcess: driver.Run}, TracerProvider: sdk.NewTracerProvider(sdk.WithSpanProcessor(spans))})
		must(err)
		defer engine.Close()
		local, err := engine.Session("main")
		must(err)
		remote := *local
		remote.port = encodedPort{t, local.port}
		ctx := t.Context()

		must(remote.Configure(ctx, SessionOptions{Bypass: true}))
		seen, _ := remote.Do(ctx, m.Action{Kind: m.Capture, App: "zenity"})
		if !seen.OK || len(seen.Elements) == 0 || seen.Image == nil || seen.CallID == "" || remote.LastScreenshot() == nil {
			t.Fatalf("the capture gave %s", seen.Text())
		}
		for _, span := range spans.Ended() {
			if span.Name() != "deskhand.call" && !span.Parent().IsValid() {
				t.Errorf("span %s lost its parent", span.Name())
			}
		}
		want, err := local.Capabilities(ctx)
		must(err)
		got, err := remote.Capabilities(ctx)
		must(err)
		if !reflect.DeepEqual(got.Tools(), want.Tools()) || !got.Accepts("click", "pid") || got.CapabilityVersion() != want.CapabilityVersion() ||
			!reflect.DeepEqual(got.Capabilities("click"), want.Capabilities("click")) {
			t.Errorf("the catalog became %+v", got)
		}
		if res, _ := remote.Call(ctx, m.RawCall{Tool: "list_windows"}); !res.OK || len(res.Meta) == 0 {
			t.Errorf("the raw call gave %s", res.Text())
		}

		driver.Inject(sim.Fault{Kind: sim.Hang, Tool: "click"})
		soon, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, err = remote.Do(soon, m.Action{Kind: m.Click, Element: new(0)})
		if !errors.Is(err, m.Unknown) || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the click gave %v", err)
		}
		must(remote.Pause(ctx))
		if info, err := remote.Info(ctx); err != nil || !info.Paused {
			t.Errorf("the session is %+v, %v", info, err)
		}
		must(remote.Close())
	})
}

package actors_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// Actions on the simulator's sign-up form.
const (
	captureForm = `{"action":"capture","app":"zenity","no_marks":true}`
	clickName   = `{"action":"click","element":0}`
	listWindows = `{"action":"list_windows"}`
)

// desk is an engine on a simulated desktop, on virtual time. The bubble fails
// any test that leaves a goroutine behind.
type desk struct {
	*testing.T
	*deskhand.Engine
	driver  *sim.Driver
	session *deskhand.Session

	mu     sync.Mutex
	events []m.Event
	log    bytes.Buffer
}

type deskSetup struct {
	deskhand.Config
	sim   sim.DriverOptions
	agent sim.AgentOptions
}

// ungated is the setup of most tests: everything is granted.
func ungated(s *deskSetup) { s.Policy.Allow = []string{"cua:*"} }

func onDesk(t *testing.T, configure func(*deskSetup), test func(*desk)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var setup deskSetup
		configure(&setup)
		d := &desk{T: t, driver: sim.NewDriver(setup.sim)}
		if command := setup.Driver.Command; command == nil || command[0] == "sim" {
			setup.Driver.InProcess = d.driver.Run
		}
		if setup.Logger == nil {
			setup.Logger = slog.New(slog.NewTextHandler(d, &slog.HandlerOptions{Level: slog.LevelDebug}))
		}
		setup.Agents = []acp.Profile{{Name: "sim", InProcess: sim.NewAgent(setup.agent).Run, Workspace: t.TempDir()}}
		var err error
		d.Engine, err = deskhand.New(setup.Config)
		d.must(err)
		events := d.Subscribe(context.Background())
		go func() {
			for event := range events {
				d.mu.Lock()
				d.events = append(d.events, event)
				d.mu.Unlock()
			}
		}()
		defer func() {
			err := errors.Join(d.Close(), d.driver.Err())
			synctest.Wait()
			if live := d.driver.Live(); err != nil || live > 0 {
				t.Errorf("after Close: %d driver processes, error %v", live, err)
			}
		}()
		d.session = d.open("main")
		test(d)
	})
}

func (d *desk) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.Write(p)
}

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) open(id string) *deskhand.Session {
	d.Helper()
	s, err := d.Session(id)
	d.must(err)
	return s
}

func (d *desk) do(action string) m.Result {
	res, _ := d.session.DoJSON(d.Context(), []byte(action))
	return res
}

func (d *desk) raw(tool, arguments string) m.Result {
	res, _ := d.session.Call(d.Context(), deskhand.RawCall{Tool: tool, Arguments: []byte(arguments)})
	return res
}

func (d *desk) chat(ctx context.Context) (*m.ChatResponse, error) {
	agent, err := d.Agent("sim")
	d.must(err)
	return agent.Chat(ctx, m.ChatRequest{Messages: []m.ChatMessage{{Role: m.RoleUser, Content: "hi"}}})
}

// kill kills the driver, and lets the engine notice.
func (d *desk) kill() {
	d.driver.Kill()
	synctest.Wait()
}

// start runs an action in the background until it can get no further.
func (d *desk) start(ctx context.Context, s *deskhand.Session, action string) <-chan m.Result {
	done := make(chan m.Result, 1)
	go func() {
		res, _ := s.DoJSON(ctx, []byte(action))
		done <- res
	}()
	synctest.Wait()
	return done
}

func (d *desk) ok(res m.Result) m.Result {
	d.Helper()
	if !res.OK {
		d.Fatalf("want success, got %s", res.Text())
	}
	return res
}

func (d *desk) fails(res m.Result, outcome m.Outcome, code m.Code) m.Result {
	d.Helper()
	if err := res.Err(); !errors.Is(err, outcome) || !errors.Is(err, code) {
		d.Fatalf("want %s with %s, got %s", outcome, code, res.Text())
	}
	return res
}

func (d *desk) waiting(done <-chan m.Result) {
	d.Helper()
	synctest.Wait()
	select {
	case res := <-done:
		d.Fatalf("the call should still be waiting, but gave %s", res.Text())
	default:
	}
}

// landed checks the desktop's own count of inputs.
func (d *desk) landed(want int) {
	d.Helper()
	synctest.Wait()
	if got := len(d.driver.Effects()); got != want {
		d.Fatalf("%d inputs landed, want %d", got, want)
	}
}

func (d *desk) asked(tool string, want int) {
	d.Helper()
	synctest.Wait()
	if got := len(d.driver.Requests(tool)); got != want {
		d.Fatalf("the driver got %s %d times, want %d", tool, got, want)
	}
}

func (d *desk) info() m.SessionInfo {
	d.Helper()
	synctest.Wait()
	info, err := d.session.Info(d.Context())
	d.must(err)
	return info
}

func (d *desk) is(state m.State, generation uint64) {
	d.Helper()
	if info := d.info(); info.State != state || info.Generation != generation {
		d.Fatalf("the session is %+v, want %s in generation %d", info, state, generation)
	}
}

func (d *desk) seen(kind m.EventKind) []m.Event {
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.events), func(e m.Event) bool { return e.Kind != kind })
}

func (d *desk) states() (states []m.State) {
	for _, e := range d.seen(m.EventState) {
		states = append(states, e.State)
	}
	return states
}

// pending returns the one request that waits for an answer.
func (d *desk) pending() m.ApprovalRequest {
	d.Helper()
	synctest.Wait()
	requests, err := d.Approvals(d.Context())
	if err != nil || len(requests) != 1 {
		d.Fatalf("want one pending request, got %+v, %v", requests, err)
	}
	return requests[0]
}

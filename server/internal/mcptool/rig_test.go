package mcptool

import (
	"context"
	"encoding/json"
	"io"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	oldProtocol = "2025-06-18"
	captureForm = `{"action":"capture","app":"Zenity"}`
	clickName   = `{"action":"click","element":0}`
)

// rig is a simulated desktop behind ServeStdio.
type rig struct {
	*testing.T
	engine  *deskhand.Engine
	driver  *sim.Driver
	in      *io.PipeWriter
	out     *io.PipeReader
	stopped chan struct{}
	client  *mcp.ClientSession
}

func newRig(t *testing.T, policy approval.Policy) *rig {
	r := &rig{T: t, driver: sim.NewDriver(sim.DriverOptions{}), stopped: make(chan struct{})}
	var err error
	r.engine, err = deskhand.New(deskhand.Config{Approver: Approver(), Policy: policy, Driver: driverio.Config{InProcess: r.driver.Run}})
	r.must(err)
	session, err := r.engine.Session("test")
	r.must(err)
	var stdin *io.PipeReader
	var stdout *io.PipeWriter
	stdin, r.in = io.Pipe()
	r.out, stdout = io.Pipe()
	go func() {
		defer close(r.stopped)
		defer stdout.Close()
		if err := ServeStdio(context.Background(), session, stdin, stdout, StdioOptions{Queue: policy.Queue}); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		r.in.Close()
		<-r.stopped
		r.must(r.engine.Close())
	})
	return r
}

// connect joins with the Go SDK's client, and captures the form.
func (r *rig) connect(protocol string, options *mcp.ClientOptions) *rig {
	var err error
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, options)
	r.client, err = client.Connect(r.Context(), &mcp.IOTransport{Reader: r.out, Writer: r.in}, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	r.must(err)
	if got := r.client.InitializeResult().ProtocolVersion; got != protocol {
		r.Fatalf("negotiated %s, want %s", got, protocol)
	}
	if res := r.do(captureForm); !res.OK {
		r.Fatalf("capture: %+v", res)
	}
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func params(action string) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "computer_use", Arguments: json.RawMessage(action)}
}

func (r *rig) call(p *mcp.CallToolParams) *mcp.CallToolResult {
	r.Helper()
	out, err := r.client.CallTool(r.Context(), p)
	r.must(err)
	return out
}

func (r *rig) do(action string) messages.Result {
	r.Helper()
	return r.structured(r.call(params(action)))
}

func (r *rig) structured(out *mcp.CallToolResult) (res messages.Result) {
	r.Helper()
	data, _ := json.Marshal(out.StructuredContent)
	r.must(json.Unmarshal(data, &res))
	if out.IsError == res.OK {
		r.Errorf("isError is %t for %s", out.IsError, data)
	}
	return res
}

func (r *rig) wantEffects(n int) {
	r.Helper()
	if got := r.driver.Effects(); len(got) != n {
		r.Errorf("%d inputs landed, want %d: %+v", len(got), n, got)
	}
}

func (r *rig) pending() []messages.ApprovalRequest {
	r.Helper()
	pending, err := r.engine.Approvals(r.Context())
	r.must(err)
	return pending
}

func accept(answer string) *mcp.ElicitResult {
	if answer == "" {
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{}}
	}
	return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": answer}}
}

// answering is a client whose user gives each form to answer.
func answering(answer func(form *mcp.ElicitParams) (*mcp.ElicitResult, error)) *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return answer(req.Params)
	}}
}

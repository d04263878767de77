//nolint:staticcheck // The types that look needless are the check.
package apicheck_test

// What the manual and the examples showed of the packages other than messages at release 85e8e1d.

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/native"
	"github.com/deskhand-engine/deskhand/server"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak"
	"github.com/deskhand-engine/deskhand/sqlitestore"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// Package approval.
var (
	_ = []approval.Run{
		approval.Cron, approval.Server, approval.SingleQuery,
	}
	_ = []string{
		approval.ConfirmKey, approval.GetFileKey, approval.PutFileKey, approval.ScreenKey,
	}
)

// Package deskhand.
var (
	_ deskhand.Action
	_ deskhand.ApprovalRequest
	_ deskhand.ChatChunk
	_ deskhand.ChatError
	_ deskhand.ChatMessage
	_ deskhand.ChatRequest
	_ func() deskhand.Tool = deskhand.ComputerTool
	_ deskhand.Config
	_ deskhand.Decision
	_ deskhand.DesktopOptions
	_ error = deskhand.ErrMayStillLand
	_ deskhand.Event
	_ func(deskhand.Config) (*deskhand.Engine, error) = deskhand.New
	_ deskhand.Result
	_ deskhand.Session
	_ deskhand.SessionOptions
	_ deskhand.Store
)

// Package fleet.
var (
	_ func(context.Context, deskhand.Config, fleet.NodeOptions) (*fleet.Node, error) = fleet.Join
	_ func(context.Context, fleet.GateOptions) (*fleet.Gate, error)                  = fleet.OpenGate
)

// Package native.
var (
	_ func(*deskhand.Session, native.Dialect) (*native.Tool, error) = native.New
	_                                                               = []native.Dialect{
		native.Anthropic, native.Anthropic20241022, native.Anthropic20250124, native.Anthropic20251124,
		native.Gemini, native.GeminiInteractions, native.OpenAI, native.OpenAIPreview,
	}
)

// Package server.
var (
	_ func(*deskhand.Engine, server.Options) (*server.Server, error)            = server.New
	_ func(*deskhand.Session, server.ComputerOptions) (*server.Computer, error) = server.ShareComputer
)

// Package sim.
var (
	_ func(sim.AgentOptions) *sim.Agent   = sim.NewAgent
	_ func(sim.DriverOptions) *sim.Driver = sim.NewDriver
	_                                     = []int{
		sim.Forever,
	}
	_ = []sim.FaultKind{
		sim.Crash, sim.Hang,
	}
	_ = []sim.Step{
		sim.AfterEffect, sim.BeforeEffect, sim.Launch,
	}
	_ = []string{
		sim.AnyInput,
	}
)

// Package sqlitestore.
var (
	_ error                                                                          = sqlitestore.ErrCorrupt
	_ func(context.Context, string, sqlitestore.Options) (*sqlitestore.Store, error) = sqlitestore.Open
)

// Package soak.
var (
	_ func(context.Context, soak.Options) (*soak.Report, error) = soak.Run
)

func _(v *acp.PoolOptions) {
	var (
		_ int           = v.MaxProcesses
		_ int           = v.MaxTurns
		_ int           = v.MaxQueue
		_ int           = v.MaxSessions
		_ int           = v.MaxConversations
		_ time.Duration = v.KeepIdle
		_ bool          = v.PerRequest
	)
}

func _(v *acp.Profile) {
	var (
		_ string                                                                                       = v.Name
		_ string                                                                                       = v.Label
		_ []string                                                                                     = v.Command
		_ func(context.Context, []string, []string, io.ReadCloser, io.WriteCloser, io.WriteCloser) int = v.InProcess
		_ []string                                                                                     = v.Env
		_ bool                                                                                         = v.IsolateEnv
		_ string                                                                                       = v.Workspace
		_ []string                                                                                     = v.Protected
		_ string                                                                                       = v.Mode
		_ string                                                                                       = v.Effort
		_ map[string]string                                                                            = v.Options
		_ string                                                                                       = v.InstallHint
		_ string                                                                                       = v.LoginHint
		_ string                                                                                       = v.AuthMethod
		_ bool                                                                                         = v.CumulativeUsage
		_ time.Duration                                                                                = v.Timeout
		_ time.Duration                                                                                = v.IdleTimeout
		_ time.Duration                                                                                = v.StartTimeout
		_ time.Duration                                                                                = v.ListTimeout
		_ time.Duration                                                                                = v.StopTimeout
		_ acp.PoolOptions                                                                              = v.Pool
	)
}

func _(v *approval.Policy) {
	var (
		_ []string       = v.Allow
		_ []string       = v.Deny
		_ bool           = v.Bypass
		_ []approval.Run = v.Unattended
		_ bool           = v.Queue
		_ time.Duration  = v.Timeout
	)
}

func _(v *deskhand.Agent) {
	var (
		_ func(context.Context, messages.ChatRequest) (*messages.ChatResponse, error)                                 = v.Chat
		_ func(context.Context, string) error                                                                         = v.EndConversation
		_ func(context.Context, string, string) error                                                                 = v.EndConversationOf
		_ func(context.Context) ([]messages.ChatModel, error)                                                         = v.Models
		_ func() string                                                                                               = v.Name
		_ func(context.Context) ([]messages.AgentOption, error)                                                       = v.Options
		_ func(context.Context, messages.ChatRequest, func(messages.ChatChunk) error) (*messages.ChatResponse, error) = v.Stream
	)
}

func _(v *deskhand.Config) {
	var (
		_ approval.Approver       = v.Approver
		_ approval.Policy         = v.Policy
		_                         = v.Store
		_ string                  = v.StateDir
		_ trace.TracerProvider    = v.TracerProvider
		_ []acp.Profile           = v.Agents
		_                         = v.Fleet
		_ driverio.Config         = v.Driver
		_ bool                    = v.PrivateDesktop
		_ messages.DesktopOptions = v.Desktop
		_ []string                = v.DesktopReadable
		_ int                     = v.WarmDesktops
		_ bool                    = v.WarmStandby
		_ supervisor.Policy       = v.Restart
		_ time.Duration           = v.CallTimeout
		_ time.Duration           = v.QueueTimeout
		_ time.Duration           = v.IdleTimeout
		_ time.Duration           = v.CLIRetryDelay
		_ int                     = v.MaxQueue
		_ int                     = v.MaxSessions
		_ *int                    = v.MaxElements
		_ int                     = v.CaptureBudget
	)
}

func _(v *deskhand.Engine) {
	var (
		_ func(string) (*deskhand.Agent, error)                     = v.Agent
		_ func(context.Context, string, messages.Decision) error    = v.Answer
		_ func(context.Context) ([]messages.ApprovalRequest, error) = v.Approvals
		_ func() error                                              = v.Close
		_ func() []messages.NodeInfo                                = v.Nodes
		_ func(string) (*deskhand.Session, error)                   = v.Session
		_ func(context.Context) <-chan messages.Event               = v.Subscribe
		_ func(context.Context) <-chan messages.Event               = v.SubscribeSteps
	)
}

func _(v *deskhand.Session) {
	var (
		_ func(context.Context, messages.RawCall) (messages.Result, error)          = v.Call
		_ func() error                                                              = v.Close
		_ func(context.Context, deskhand.SessionOptions) error                      = v.Configure
		_ func(context.Context, messages.Action) (messages.Result, error)           = v.Do
		_ func(context.Context, []byte) (messages.Result, error)                    = v.DoJSON
		_ func() string                                                             = v.ID
		_ func(context.Context) (messages.SessionInfo, error)                       = v.Info
		_ func(context.Context) error                                               = v.Pause
		_ func(context.Context, string, io.Reader, string) (messages.Result, error) = v.PutFile
		_ func(context.Context) (*deskhand.View, error)                             = v.TakeOver
		_ func(context.Context) (*deskhand.View, error)                             = v.Watch
	)
}

func _(v *deskhand.SessionOptions) {
	var (
		_ approval.Approver       = v.Approver
		_ bool                    = v.Bypass
		_ approval.Run            = v.Run
		_ []string                = v.Env
		_ bool                    = v.PrivateDesktop
		_ messages.DesktopOptions = v.Desktop
		_ string                  = v.Client
		_ string                  = v.Owner
		_ map[string]string       = v.Labels
		_ string                  = v.Note
	)
}

func _(v *deskhand.Tool) {
	var (
		_ string          = v.Name
		_ json.RawMessage = v.Schema
	)
}

func _(v *deskhand.View) {
	var (
		_ func() error              = v.Close
		_ func([]byte) (int, error) = v.Write
	)
}

func _(v *driverio.Config) {
	var (
		_ []string                                                                                     = v.Command
		_ []string                                                                                     = v.Sandbox
		_ func(context.Context, []string, []string, io.ReadCloser, io.WriteCloser, io.WriteCloser) int = v.InProcess
		_ []string                                                                                     = v.Env
		_ string                                                                                       = v.OS
		_ driverio.Mode                                                                                = v.Mode
		_ string                                                                                       = v.CapabilityManifest
		_ driverio.Overlay                                                                             = v.Overlay
		_ bool                                                                                         = v.Wayland
		_ bool                                                                                         = v.Telemetry
		_ bool                                                                                         = v.AllowUnsignedApp
		_ time.Duration                                                                                = v.StartTimeout
		_ time.Duration                                                                                = v.StopTimeout
	)
}

func _(v *fleet.Gate) {
	var (
		_ func() error = v.Close
	)
}

func _(v *fleet.GateOptions) {
	var (
		_ string   = v.Certs
		_ string   = v.Listen
		_ string   = v.EtcdDir
		_ string   = v.EtcdListen
		_ []string = v.Etcd
	)
}

func _(v *fleet.Node) {
	var (
		_ func() error  = v.Close
		_ func() string = v.ID
	)
}

func _(v *fleet.NodeOptions) {
	var (
		_ string            = v.Certs
		_ []string          = v.Join
		_ string            = v.Listen
		_ string            = v.Gate
		_ string            = v.Name
		_ map[string]string = v.Labels
		_ int               = v.Capacity
		_ time.Duration     = v.Lease
	)
}

func _(v *native.Dialect) {
	var (
		_ func() string = v.Beta
	)
}

func _(v *native.Reply) {
	var (
		_ []json.RawMessage = v.Items
		_ []messages.Result = v.Results
	)
}

func _(v *native.Tool) {
	var (
		_ func(string) string                                 = v.Key
		_ func(context.Context) (json.RawMessage, error)      = v.Definition
		_ func(context.Context, []byte) (native.Reply, error) = v.Do
	)
}

func _(v *server.Computer) {
	var (
		_ func() error              = v.Close
		_ func() messages.MCPServer = v.MCPServer
	)
}

func _(v *server.Options) {
	var (
		_ string        = v.Token
		_ string        = v.AdminToken
		_ bool          = v.Computer
		_ []string      = v.Workspaces
		_ string        = v.NoVNC
		_ int           = v.MaxSessions
		_ time.Duration = v.IdleTimeout
		_ time.Duration = v.DrainTimeout
	)
}

func _(v *server.Server) {
	var (
		_ func() error                              = v.Close
		_ func(context.Context, net.Listener) error = v.Serve
		_ func(context.Context) error               = v.Shutdown
	)
}

func _(v *sim.Agent) {
	var (
		_ func(context.Context, []string, []string, io.ReadCloser, io.WriteCloser, io.WriteCloser) int = v.Run
	)
}

func _(v *sim.AgentOptions) {
	var (
		_ func(context.Context, *sim.AgentTurn) error = v.Script
		_ func(sim.AgentEvent) sim.AgentFault         = v.Fault
	)
}

func _(v *sim.Driver) {
	var (
		_ func(sim.Window) sim.Window                                                                  = v.AddWindow
		_ func(int)                                                                                    = v.CloseWindow
		_ func() []sim.Event                                                                           = v.Effects
		_ func()                                                                                       = v.Heal
		_ func(sim.Fault) *sim.Injection                                                               = v.Inject
		_ func(string) []sim.Event                                                                     = v.Requests
		_ func(int, string)                                                                            = v.Retitle
		_ func(context.Context, []string, []string, io.ReadCloser, io.WriteCloser, io.WriteCloser) int = v.Run
		_ func() [][]string                                                                            = v.Submitted
		_ func() []sim.Window                                                                          = v.Windows
	)
}

func _(v *sim.DriverOptions) {
	var (
		_ string       = v.Version
		_ string       = v.OS
		_ bool         = v.BackgroundUnavailable
		_ []sim.Window = v.Windows
	)
}

func _(v *sim.Fault) {
	var (
		_ sim.FaultKind = v.Kind
		_ sim.Step      = v.Step
		_ string        = v.Tool
		_ int           = v.Times
		_ time.Duration = v.Delay
		_ string        = v.Text
		_ int           = v.Size
	)
}

func _(v *sim.Field) {
	var (
		_ string = v.Label
		_ string = v.Value
	)
}

func _(v *sim.Window) {
	var (
		_ int         = v.ID
		_ int         = v.PID
		_ string      = v.App
		_ string      = v.Title
		_ []sim.Field = v.Fields
		_ []string    = v.Buttons
		_ bool        = v.Editor
	)
}

func _(v *soak.Options) {
	var (
		_ uint64        = v.Seed
		_ time.Duration = v.Slack
	)
}

func _(v *sqlitestore.Store) {
	var (
		_ func() error = v.Close
	)
}

func _(v *supervisor.Policy) {
	var (
		_ int           = v.MaxRestarts
		_ time.Duration = v.Window
		_ time.Duration = v.CoolDown
	)
}

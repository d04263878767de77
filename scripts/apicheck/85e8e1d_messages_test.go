//nolint:staticcheck // The types that look needless are the check.
package apicheck_test

// What the manual and the examples showed of package messages at release 85e8e1d.

import (
	"context"
	"encoding/json"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
)

// Package messages.
var (
	_ = []messages.Answer{
		messages.AnswerAlways, messages.AnswerCovered, messages.AnswerDeny, messages.AnswerOnce,
		messages.AnswerSession, messages.AnswerTimeout, messages.AnswerWithdrawn,
	}
	_ = []messages.CaptureMode{
		messages.ModeAX, messages.ModeSOM, messages.ModeVision,
	}
	_ = []messages.ChatCode{
		messages.ChatAgentError, messages.ChatAgentExited, messages.ChatAuthRequired, messages.ChatCancelled,
		messages.ChatClosed, messages.ChatIdleTimeout, messages.ChatInvalidAnswer, messages.ChatInvalidRequest,
		messages.ChatOverloaded, messages.ChatTimeout, messages.ChatUnavailable, messages.ChatUnknownAgent,
	}
	_ = []messages.Checked{
		messages.CheckedOn,
	}
	_ = []messages.Code{
		messages.CodeApprovalDenied, messages.CodeApprovalTimeout, messages.CodeApprovalUnavailable, messages.CodeBadDeliveryMode,
		messages.CodeBlocked, messages.CodeBringToFrontRequiresForeground, messages.CodeBringToFrontTargetRequired, messages.CodeBringToFrontUnsupported,
		messages.CodeCancelled, messages.CodeCaptureFailed, messages.CodeClosed, messages.CodeConditionUnknown,
		messages.CodeConditionUnsatisfied, messages.CodeDesktopLost, messages.CodeDriverError, messages.CodeDriverUnavailable,
		messages.CodeElementDisabled, messages.CodeElementNotFound, messages.CodeElementUnavailable, messages.CodeFileError,
		messages.CodeFileNotFound, messages.CodeForegroundUnsupported, messages.CodeFreshStateRequired, messages.CodeHumanHasControl,
		messages.CodeIdempotencyConflict, messages.CodeInputTargetMismatch, messages.CodeInternalError, messages.CodeInvalidAction,
		messages.CodeNoTarget, messages.CodeNodeLost, messages.CodeNodeUnreachable, messages.CodeOutOfBounds,
		messages.CodeOverloaded, messages.CodePageUnavailable, messages.CodePersonPending, messages.CodeStoreError,
		messages.CodeTargetChanged, messages.CodeTextMismatch, messages.CodeTimeoutOutcomeUnknown, messages.CodeTransportOutcomeUnknown,
		messages.CodeUnsupported, messages.CodeWindowNotFound,
	}
	_ = []messages.Confinement{
		messages.ConfineFiles, messages.ConfineNetwork, messages.ConfineNone,
	}
	_ = []messages.DeliveryMode{
		messages.Auto, messages.Background, messages.Foreground,
	}
	_ = []messages.Effect{
		messages.EffectConfirmed, messages.EffectPartial, messages.EffectRefused, messages.EffectSuspectedNoop,
		messages.EffectUnverifiable,
	}
	_ = []messages.EntryKind{
		messages.EntryApproval, messages.EntryInput, messages.EntryTurn,
	}
	_ = []messages.EventKind{
		messages.EventAction, messages.EventApproval, messages.EventMissed, messages.EventState,
		messages.EventSteps, messages.EventTurn, messages.EventWork,
	}
	_ = []messages.FinishReason{
		messages.FinishContentFilter, messages.FinishLength, messages.FinishStop, messages.FinishToolCalls,
	}
	_ = []messages.Kind{
		messages.AskPerson, messages.Batch, messages.Capture, messages.Click,
		messages.CloseWindow, messages.Confirm, messages.CursorPosition, messages.DoubleClick,
		messages.Drag, messages.FocusApp, messages.GetClipboard, messages.Hover,
		messages.Key, messages.KeyDown, messages.KeyUp, messages.LaunchApp,
		messages.ListApps, messages.ListWindows, messages.Menu, messages.MiddleClick,
		messages.MouseDown, messages.MouseUp, messages.MoveWindow, messages.Read,
		messages.RightClick, messages.Scroll, messages.SetClipboard, messages.SetValue,
		messages.TripleClick, messages.Type, messages.Wait, messages.WaitFor,
		messages.Zoom,
	}
	_ = []messages.NodeState{
		messages.NodeIncompatible, messages.NodeReady,
	}
	_ = []messages.Outcome{
		messages.Delivered, messages.NotSent, messages.Refused, messages.Unknown,
	}
	_ = []messages.SessionOrigin{
		messages.OriginKept, messages.OriginLoaded, messages.OriginNew, messages.OriginRebuilt,
		messages.OriginResumed,
	}
	_ = []messages.State{
		messages.StateClosed, messages.StateFailed, messages.StateReady,
	}
	_ = []messages.WorkStatus{
		messages.WorkFailed,
	}
	_ = []string{
		messages.FormatJSONSchema, messages.FormatText, messages.NextFreshState, messages.RoleTool,
		messages.VerdictDone, messages.VerdictEscalate, messages.VerdictVerify, messages.WarnAnswerRepaired,
		messages.WarnExtraToolCalls, messages.WarnFileRefused, messages.WarnForeignToolCall, messages.WarnHistoryLost,
		messages.WarnIgnoredParameter, messages.WarnLateText, messages.WarnMalformedToolCall, messages.WarnModelFallback,
		messages.WarnOptionIgnored, messages.WarnPermissionDenied, messages.WarnToolChoiceIgnored,
	}
)

func _(v *messages.Action) {
	var (
		_ messages.Kind         = v.Kind
		_ string                = v.App
		_ string                = v.Title
		_ int                   = v.PID
		_ int64                 = v.WindowID
		_ messages.CaptureMode  = v.Mode
		_ string                = v.Query
		_ *int                  = v.MaxElements
		_ bool                  = v.NoMarks
		_ int                   = v.MaxPixels
		_ bool                  = v.ForceImage
		_ bool                  = v.OnlyChanges
		_ int                   = v.Page
		_ *int                  = v.Element
		_ *messages.Point       = v.Coordinate
		_ string                = v.Button
		_ []string              = v.Modifiers
		_ *int                  = v.FromElement
		_ *int                  = v.ToElement
		_ *messages.Point       = v.FromCoordinate
		_ *messages.Point       = v.ToCoordinate
		_ []messages.Point      = v.Waypoints
		_ string                = v.Direction
		_ int                   = v.Amount
		_ []string              = v.Path
		_ string                = v.Text
		_ string                = v.Keys
		_ int                   = v.Repeat
		_ *string               = v.Value
		_ *float64              = v.Seconds
		_ string                = v.Role
		_ string                = v.Label
		_ string                = v.Until
		_ *messages.Rect        = v.Region
		_ string                = v.BundleID
		_ []string              = v.URLs
		_ []string              = v.Arguments
		_ bool                  = v.NewInstance
		_ bool                  = v.RaiseWindow
		_ messages.DeliveryMode = v.Delivery
		_ bool                  = v.BringToFront
		_ bool                  = v.CaptureAfter
		_ []messages.Action     = v.Steps
		_ string                = v.IdempotencyKey
	)
}

func _(v *messages.AgentOption) {
	var (
		_ string                 = v.ID
		_ string                 = v.Name
		_ string                 = v.Default
		_ []messages.OptionValue = v.Values
	)
}

func _(v *messages.AgentToolCall) {
	var (
		_ string              = v.ID
		_ string              = v.Title
		_ string              = v.Kind
		_ messages.WorkStatus = v.Status
	)
}

func _(v *messages.AgentWork) {
	var (
		_ string                  = v.CallID
		_ *messages.AgentToolCall = v.Tool
		_ []messages.PlanStep     = v.Plan
	)
}

func _(v *messages.App) {
	var (
		_ string = v.Name
		_ string = v.BundleID
		_ int    = v.PID
	)
}

func _(v *messages.ApprovalRequest) {
	var (
		_ string            = v.ID
		_ string            = v.Session
		_ string            = v.CallID
		_ string            = v.Owner
		_ string            = v.Client
		_ string            = v.Key
		_ string            = v.Action
		_ string            = v.Agent
		_ string            = v.App
		_ string            = v.WindowTitle
		_ *messages.Element = v.Element
		_ *messages.Point   = v.Coordinate
		_ *messages.Element = v.ToElement
		_ *messages.Point   = v.ToCoordinate
		_ *messages.Image   = v.Screenshot
		_ bool              = v.Foreground
		_ string            = v.Text
		_ string            = v.Unmasked
		_ string            = v.Detail
	)
}

func _(v *messages.Changes) {
	var (
		_ int   = v.Unchanged
		_ []int = v.Gone
	)
}

func _(v *messages.ChatChunk) {
	var (
		_ string                    = v.ID
		_ string                    = v.Object
		_ string                    = v.Model
		_ []messages.ChunkChoice    = v.Choices
		_ *messages.ChatUsage       = v.Usage
		_ *messages.TurnReport      = v.Report
		_ *messages.AgentWork       = v.Work
		_ func() messages.ChatDelta = v.Delta
	)
}

func _(v *messages.ChatDelta) {
	var (
		_ string                   = v.Role
		_ string                   = v.Content
		_ string                   = v.Reasoning
		_ []messages.ToolCallDelta = v.ToolCalls
	)
}

func _(v *messages.ChatError) {
	var (
		_ messages.ChatCode = v.Code
		_ string            = v.CallID
		_ string            = v.Message
		_ messages.Outcome  = v.Outcome
		_ string            = v.Partial
		_ func() bool       = v.PromptWritten
	)
}

func _(v *messages.ChatFunction) {
	var (
		_ string          = v.Name
		_ json.RawMessage = v.Parameters
		_ bool            = v.Strict
	)
}

func _(v *messages.ChatMessage) {
	var (
		_ string              = v.Role
		_ string              = v.Content
		_ []messages.ChatPart = v.Parts
		_ string              = v.Name
		_ string              = v.Reasoning
		_ []messages.ToolCall = v.ToolCalls
		_ func() string       = v.Text
	)
}

func _(v *messages.ChatModel) {
	var (
		_ string = v.ID
		_ string = v.Name
		_ bool   = v.Default
	)
}

func _(v *messages.ChatRequest) {
	var (
		_ string                  = v.Model
		_ []messages.ChatMessage  = v.Messages
		_ []messages.ChatTool     = v.Tools
		_ messages.ToolChoice     = v.ToolChoice
		_ *bool                   = v.ParallelToolCalls
		_ messages.ResponseFormat = v.ResponseFormat
		_ messages.StopSequences  = v.Stop
		_ string                  = v.Effort
		_ string                  = v.Conversation
		_ string                  = v.Workspace
		_ string                  = v.Mode
		_ map[string]string       = v.Options
		_ []messages.MCPServer    = v.MCPServers
		_ interface {
			Approve(context.Context, messages.ApprovalRequest) (messages.Decision, error)
		} = v.Approver
		_ string = v.Run
		_ string = v.Session
		_ string = v.Owner
		_ bool   = v.AnnounceStart
	)
}

func _(v *messages.ChatResponse) {
	var (
		_ string                      = v.ID
		_ string                      = v.Object
		_ string                      = v.Model
		_ []messages.ChatChoice       = v.Choices
		_ *messages.ChatUsage         = v.Usage
		_ messages.TurnReport         = v.Report
		_ func() messages.ChatMessage = v.Message
	)
}

func _(v *messages.ChatTool) {
	var (
		_ string                = v.Type
		_ messages.ChatFunction = v.Function
	)
}

func _(v *messages.ChatWarning) {
	var (
		_ string = v.Code
		_ string = v.Message
	)
}

func _(v *messages.Decision) {
	var (
		_ messages.Answer = v.Answer
		_ string          = v.Reason
		_ bool            = v.OnlyApp
	)
}

func _(v *messages.Delivery) {
	var (
		_ messages.DeliveryMode = v.Mode
		_ int                   = v.DeliveredCount
	)
}

func _(v *messages.DesktopInfo) {
	var (
		_ int                  = v.Width
		_ int                  = v.Height
		_ messages.Confinement = v.Confine
		_ string               = v.Home
		_ string               = v.Authority
	)
}

func _(v *messages.DesktopOptions) {
	var (
		_ int                  = v.Width
		_ int                  = v.Height
		_ string               = v.Home
		_ messages.Confinement = v.Confine
		_ bool                 = v.GLX
	)
}

func _(v *messages.Element) {
	var (
		_ int               = v.Index
		_ string            = v.Role
		_ string            = v.Label
		_ string            = v.Value
		_ messages.Rect     = v.Bounds
		_ bool              = v.Disabled
		_ bool              = v.Selected
		_ bool              = v.Focused
		_ messages.Checked  = v.Checked
		_ bool              = v.Expanded
		_ *messages.Options = v.Options
		_ bool              = v.LabelTruncated
		_ bool              = v.ValueTruncated
	)
}

func _(v *messages.Escalation) {
	var (
		_ string = v.Recommended
		_ string = v.Reason
	)
}

func _(v *messages.Event) {
	var (
		_ messages.EventKind  = v.Kind
		_ time.Time           = v.Time
		_ string              = v.Session
		_ string              = v.CallID
		_ messages.State      = v.State
		_ string              = v.Reason
		_ uint64              = v.Generation
		_ int                 = v.DriverPID
		_ string              = v.Action
		_ string              = v.Agent
		_ messages.Outcome    = v.Outcome
		_ messages.Code       = v.Code
		_ string              = v.Key
		_ messages.Answer     = v.Answer
		_ *messages.AgentWork = v.Work
		_ *[]messages.Step    = v.Steps
		_ int                 = v.Missed
	)
}

func _(v *messages.Evidence) {
	var (
		_ string = v.Kind
		_ string = v.Detail
	)
}

func _(v *messages.FunctionCall) {
	var (
		_ string = v.Name
		_ string = v.Arguments
	)
}

func _(v *messages.Image) {
	var (
		_ []byte        = v.Base64
		_ int           = v.Width
		_ int           = v.Height
		_ func() string = v.DataURL
	)
}

func _(v *messages.MCPServer) {
	var (
		_ string   = v.Name
		_ string   = v.URL
		_ []string = v.GatedTools
	)
}

func _(v *messages.NodeInfo) {
	var (
		_ string             = v.ID
		_ string             = v.Name
		_ messages.NodeState = v.State
		_ string             = v.Reason
		_ map[string]string  = v.Labels
		_ int                = v.Capacity
		_ []string           = v.Sessions
	)
}

func _(v *messages.Options) {
	var (
		_ []string = v.Labels
		_ int      = v.More
	)
}

func _(v *messages.Point) {
	var (
		_ int = v.X
		_ int = v.Y
	)
}

func _(v *messages.RawCall) {
	var (
		_ string          = v.Tool
		_ json.RawMessage = v.Arguments
		_ string          = v.IdempotencyKey
	)
}

func _(v *messages.Rect) {
	var (
		_ int = v.X
		_ int = v.Y
		_ int = v.Width
		_ int = v.Height
	)
}

func _(v *messages.ResponseFormat) {
	var (
		_ string                  = v.Type
		_ messages.ResponseSchema = v.JSONSchema
	)
}

func _(v *messages.ResponseSchema) {
	var (
		_ string          = v.Name
		_ json.RawMessage = v.Schema
	)
}

func _(v *messages.Result) {
	var (
		_ string              = v.CallID
		_ bool                = v.OK
		_ messages.Kind       = v.Action
		_ messages.Outcome    = v.Outcome
		_ messages.Code       = v.Code
		_ string              = v.Message
		_ string              = v.NextStep
		_ []string            = v.Notes
		_ bool                = v.Replayed
		_ bool                = v.MayStillLand
		_ messages.Verdict    = v.Verdict
		_ messages.Effect     = v.Effect
		_ string              = v.Route
		_ messages.Delivery   = v.Delivery
		_ []messages.Evidence = v.Evidence
		_ messages.Escalation = v.Escalation
		_ bool                = v.Degraded
		_ []messages.Window   = v.Opened
		_ []messages.Window   = v.Closed
		_ messages.Screen     = v.Screen
		_ []messages.App      = v.Apps
		_ []messages.Window   = v.Windows
		_ *int                = v.Count
		_ *messages.Point     = v.Pointer
		_ []messages.Result   = v.Steps
		_ json.RawMessage     = v.Meta
		_ func() string       = v.Text
	)
}

func _(v *messages.Screen) {
	var (
		_ messages.CaptureMode  = v.Mode
		_ string                = v.App
		_ string                = v.WindowTitle
		_ int                   = v.PID
		_ int64                 = v.WindowID
		_ int                   = v.Width
		_ int                   = v.Height
		_ bool                  = v.Covered
		_ []messages.Element    = v.Elements
		_ []messages.StaticText = v.Texts
		_ []string              = v.Folded
		_ *messages.Changes     = v.Changes
		_ int                   = v.TotalElements
		_ bool                  = v.Truncated
		_ *messages.Image       = v.Image
		_ bool                  = v.ScreenUnchanged
		_ string                = v.Content
		_ int                   = v.Page
		_ int                   = v.Pages
	)
}

func _(v *messages.SessionInfo) {
	var (
		_ string               = v.ID
		_ messages.State       = v.State
		_ string               = v.Reason
		_ uint64               = v.Generation
		_ int                  = v.DriverPID
		_ string               = v.Client
		_ string               = v.Owner
		_ string               = v.Display
		_ messages.DesktopInfo = v.Desktop
		_ string               = v.App
		_ string               = v.WindowTitle
		_ string               = v.Node
		_ string               = v.Note
	)
}

func _(v *messages.StaticText) {
	var (
		_ string = v.Text
		_ int    = v.Position
		_ int    = v.Index
		_ bool   = v.Truncated
	)
}

func _(v *messages.Step) {
	var (
		_ messages.Kind     = v.Action
		_ messages.Outcome  = v.Outcome
		_ messages.Code     = v.Code
		_ string            = v.App
		_ string            = v.WindowTitle
		_ *messages.Element = v.Element
		_ *messages.Point   = v.Coordinate
		_ *messages.Element = v.ToElement
		_ *messages.Point   = v.ToCoordinate
		_ string            = v.Detail
		_ *messages.Image   = v.Image
	)
}

func _(v *messages.ToolCall) {
	var (
		_ string                = v.ID
		_ string                = v.Type
		_ messages.FunctionCall = v.Function
	)
}

func _(v *messages.ToolChoice) {
	var (
		_ string                 = v.Mode
		_ string                 = v.Function
		_ *messages.AllowedTools = v.Allowed
	)
}

func _(v *messages.TurnReport) {
	var (
		_ string                 = v.CallID
		_ string                 = v.Agent
		_ string                 = v.StopReason
		_ messages.SessionOrigin = v.Session
		_ []messages.ChatWarning = v.Warnings
		_ []string               = v.Notices
	)
}

func _(v *messages.Verdict) {
	var (
		_ string = v.Decision
		_ string = v.Recommended
		_ string = v.Hint
	)
}

func _(v *messages.Window) {
	var (
		_ string = v.App
		_ string = v.Title
		_ int    = v.PID
		_ int64  = v.WindowID
	)
}

package sim

import (
	"maps"
	"slices"
	"time"
)

// A Step is a place in a driver's life where a fault can strike.
type Step string

// The steps.
const (
	Manifest   Step = "manifest"   // "manifest" is about to print
	Help       Step = "help"       // "--help" is about to print
	Serve      Step = "serve"      // a daemon is about to listen
	Status     Step = "status"     // "status" is about to look for its daemon
	Launch     Step = "launch"     // "mcp" has started and read nothing
	Initialize Step = "initialize" // the handshake has been read
	ListTools  Step = "list_tools" // a request for a page of tools has been read
	// BeforeRead lies between one tool call's answer and the next read; its
	// tool is the one just answered. An idle in-process driver is there too.
	BeforeRead   Step = "before_read"
	BeforeEffect Step = "before_effect" // a tool call has been read, and nothing done
	AfterEffect  Step = "after_effect"  // the tool has run, and nothing is written
	MidReply     Step = "mid_reply"     // half of the answer is written
	CLICall      Step = "cli_call"      // "call" is about to run its tool
	Shutdown     Step = "shutdown"      // stdin has ended, or "stop" or SIGTERM has come
)

// A FaultKind is a way for a driver to fail.
type FaultKind string

// Faults that end a process.
const (
	Crash     FaultKind = "crash"      // it prints a panic and exits with 101
	Killed    FaultKind = "killed"     // it dies of SIGKILL; in process it returns 137
	HalfFrame FaultKind = "half_frame" // it writes half of an answer and crashes
	// DaemonDeath kills the daemon behind a proxy, which lives on to report a
	// transport error. A process that runs its own tools dies itself.
	DaemonDeath FaultKind = "daemon_death"
)

// Faults that hold a process until [Injection.Release], [Driver.Heal], the end
// of Fault.Delay or its death. Once let go, it carries on.
const (
	Hang      FaultKind = "hang"
	LateReply FaultKind = "late_reply" // the tool runs and its answer is held
	// LateEffect holds a call before its tool runs. Behind a proxy the daemon
	// holds it, and runs it even if the proxy has died meanwhile.
	LateEffect     FaultKind = "late_effect"
	DeafStdin      FaultKind = "deaf_stdin"      // nothing is read
	CloseStdout    FaultKind = "close_stdout"    // stdout is closed; once let go, the process exits
	IgnoreShutdown FaultKind = "ignore_shutdown" // the end of stdin, "stop" and SIGTERM go unheeded
)

// Faults that spoil an answer or take its place. One that takes its place at
// BeforeEffect or CLICall also keeps the tool from running.
const (
	Noise            FaultKind = "noise"              // a line (Text) comes before the answer, or in its middle
	RepeatedID       FaultKind = "repeated_id"        // it comes under the previous id, then twice under its own
	Garbage          FaultKind = "garbage"            // a line (Text) that is not JSON comes instead
	Oversized        FaultKind = "oversized"          // a frame of over Size bytes comes instead
	WrongID          FaultKind = "wrong_id"           // an answer under an id that nobody used comes instead
	Congestion       FaultKind = "congestion"         // a transport error (Text); see [CongestionTexts]
	UnexplainedError FaultKind = "unexplained_error"  // a tool error (Text) with no code
	InputRequired    FaultKind = "input_required"     // a result that asks for the call to be sent again
	CannedReply      FaultKind = "canned_reply"       // Text is the result, as one line of JSON
	EmptyCapture     FaultKind = "empty_capture"      // a success with no window, element or image
	FailedDiscovery  FaultKind = "failed_discovery"   // tools/list fails
	RepeatCursor     FaultKind = "repeat_cursor"      // a page of tools names itself as the next
	NoDaemon         FaultKind = "no_daemon"          // "daemon is not running"
	ErrorAtExitZero  FaultKind = "error_at_exit_zero" // "call" prints isError (or Text) and exits with 0
)

// Faults that change what a driver is.
const (
	EndedSession FaultKind = "ended_session" // the call's session ends just before it
	SchemaChange FaultKind = "schema_change" // this and later processes speak the other dialect
)

var (
	everyStep = []Step{BeforeEffect, AfterEffect, MidReply, BeforeRead, Manifest, Help, Serve, Status, Launch, Initialize, ListTools, CLICall, Shutdown}

	stepsOf = map[FaultKind][]Step{
		Crash:            everyStep,
		Killed:           everyStep,
		Hang:             everyStep,
		HalfFrame:        {MidReply, BeforeEffect, Initialize, ListTools},
		DaemonDeath:      {BeforeEffect, AfterEffect},
		LateReply:        {AfterEffect},
		LateEffect:       {BeforeEffect},
		DeafStdin:        {BeforeRead, Launch},
		CloseStdout:      {BeforeEffect, AfterEffect, MidReply, BeforeRead, Launch, Initialize, ListTools},
		IgnoreShutdown:   {Shutdown},
		Noise:            {BeforeEffect, AfterEffect, MidReply, BeforeRead, Launch, Initialize, ListTools, Manifest, CLICall},
		RepeatedID:       {AfterEffect},
		Garbage:          {CLICall, Manifest, BeforeEffect, AfterEffect, Initialize, ListTools},
		Oversized:        {AfterEffect, BeforeEffect, Initialize, ListTools, CLICall},
		WrongID:          {AfterEffect, BeforeEffect, Initialize, ListTools},
		Congestion:       {BeforeEffect, AfterEffect, CLICall},
		UnexplainedError: {AfterEffect, BeforeEffect, CLICall},
		InputRequired:    {AfterEffect, BeforeEffect},
		CannedReply:      {BeforeEffect, AfterEffect, Initialize, ListTools, Manifest, Help, CLICall},
		EmptyCapture:     {BeforeEffect, AfterEffect, CLICall},
		FailedDiscovery:  {ListTools},
		RepeatCursor:     {ListTools},
		NoDaemon:         {CLICall, Status},
		ErrorAtExitZero:  {CLICall},
		EndedSession:     {BeforeEffect},
		SchemaChange:     {Launch, Serve},
	}
)

// FaultKinds returns every kind, in a fixed order.
func FaultKinds() []FaultKind { return slices.Sorted(maps.Keys(stepsOf)) }

// Steps returns the steps at which k can strike. The first is its default.
func (k FaultKind) Steps() []Step { return slices.Clone(stepsOf[k]) }

func (k FaultKind) suits(step Step) bool { return slices.Contains(stepsOf[k], step) }

func (k FaultKind) holds() bool {
	return slices.Contains([]FaultKind{Hang, LateReply, LateEffect, DeafStdin, CloseStdout, IgnoreShutdown}, k)
}

// CongestionTexts returns the ways in which real drivers word congestion.
// The first is the default.
func CongestionTexts() []string {
	return []string{
		"daemon transport error: the socket would block",
		"write failed (os error 35)",
		"Resource temporarily unavailable",
		"daemon proxy could not forward the call",
	}
}

const (
	// Forever is a Fault.Times that strikes until the fault is withdrawn. A crash
	// loop is Crash forever at Launch, or at BeforeRead for one that starts.
	Forever = -1
	// AnyInput is a Fault.Tool that matches each tool that changes the desktop.
	AnyInput = "<input>"
)

// A Fault is a failure to suffer. A Hook's fault strikes where it is returned,
// so its Step, Tool and Times are ignored.
type Fault struct {
	Kind FaultKind
	// Step is where it strikes. Default: the first of Kind.Steps.
	Step Step
	// Tool limits it to calls of one tool, or to [AnyInput]. Default: any call.
	Tool string
	// Times is how often it strikes, or [Forever]. Default: once.
	Times int
	// Delay ends a hold by itself. Default: it lasts until it is let go.
	Delay time.Duration
	// Text replaces the kind's own wording.
	Text string
	// Size is an oversized frame's padding, which is streamed. Default: 65 MiB.
	Size int
}

// A Point is where a process is when a Hook is asked.
type Point struct {
	Step    Step
	Process int
	// The rest describe the tool call, if the step has one.
	Request int64 // the Seq of its Requested event
	Session string
	Tool    string
	Input   bool // the tool changes the desktop
}

package settings

import (
	"log/slog"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// Sim selects the simulator, as a driver's or an agent's whole command.
const Sim = "sim"

// Settings are the values in force. The table below documents each.
type Settings struct {
	// File is the configuration file that was read, or empty.
	File     string
	StateDir string
	// Store is the address of a PostgreSQL database, or empty for SQLite.
	Store                   string
	StoreSizeMiB            int
	History                 bool
	HistoryDays, HistoryMiB int
	LogLevel                slog.Level

	Policy approval.Policy
	Cron   bool

	Driver          driverio.Config
	PrivateDesktop  bool
	Desktop         messages.DesktopOptions
	DesktopReadable []string
	WarmDesktops    int
	WarmStandby     bool
	Restart         supervisor.Policy

	CallTimeout, QueueTimeout, IdleTimeout, CLIRetryDelay time.Duration
	MaxQueue, MaxSessions, MaxElements, CaptureBudgetMiB  int

	Secrets []messages.Secret

	// Agents are those of the file, and those that --agent names.
	Agents []acp.Profile
	// Chosen are the names that --agent gave, in order.
	Chosen    []string
	Workspace string
	// AgentMode, Effort and AgentOptions rank above those of each profile.
	AgentMode, Effort string
	AgentOptions      map[string]string
	Listen            string

	// Report has each setting with its value and source, in the table's order.
	Report []Entry
	// Warnings name the values that were replaced by their default.
	Warnings []string
}

// Definition is one setting. Its key in the file also names its flag and its
// variable: call_timeout, --call-timeout, DESKHAND_CALL_TIMEOUT.
type Definition struct {
	Key     string
	Default string
	// Help is one line. The word in backquotes names the flag's argument.
	Help string

	value value
	// notInFile is why the file may not hold this setting.
	notInFile string
	// addsUp keeps the values of every source, instead of the highest one's.
	addsUp bool
	// lenient replaces an unreadable value by the default, with a warning.
	lenient bool
}

// Flag returns the name of the setting's flag, without dashes in front.
func (d Definition) Flag() string { return strings.ReplaceAll(d.Key, "_", "-") }

// Variable returns the name of the setting's environment variable.
func (d Definition) Variable() string { return "DESKHAND_" + strings.ToUpper(d.Key) }

// Choices returns the values worth offering in shell completion.
func (d Definition) Choices() []string { return d.value.choices }

// Definitions returns every setting.
func Definitions() []Definition { return new(Settings).table() }

func (s *Settings) table() []Definition {
	return []Definition{
		{Key: "config", Help: "Read settings from this YAML `FILE`", value: path(&s.File),
			notInFile: "one file cannot name another"},
		{Key: "state_dir", Help: "Keep the journal, grants and control sockets in `DIR`", value: path(&s.StateDir)},
		{Key: "store", Help: "Keep the journal, keys and grants in the PostgreSQL database at this `URL`, rather than in SQLite", value: database(&s.Store)},
		{Key: "store_size_mib", Default: "8192", Help: "Let the store grow to `N` MiB", value: number(&s.StoreSizeMiB, 1)},
		{Key: "history", Help: "Keep each step, with its picture, in the store; serve does unless this is false", value: boolean(&s.History)},
		{Key: "history_days", Default: "30", Help: "Keep history for `N` days", value: number(&s.HistoryDays, 1)},
		{Key: "history_size_mib", Default: "1024", Help: "Keep `N` MiB of history, within a quarter of the store", value: number(&s.HistoryMiB, 1)},
		{Key: "log_level", Default: "info", Help: "Log to stderr from this `LEVEL` up: debug, info, warn or error",
			value: choice(&s.LogLevel, []option[slog.Level]{{"debug", slog.LevelDebug}, {"info", slog.LevelInfo}, {"warn", slog.LevelWarn}, {"error", slog.LevelError}})},

		{Key: "allow", Help: "Grant a `KEY`, or a pattern such as 'cua:*'; repeatable", value: rules(&s.Policy.Allow)},
		{Key: "deny", Help: "Refuse a `KEY` or a pattern, whatever else grants it; repeatable", value: rules(&s.Policy.Deny), addsUp: true},
		{Key: "yolo", Default: "false", Help: "Bypass approval and run the driver unrestricted", value: boolean(&s.Policy.Bypass),
			notInFile: "a bypass is never read from a file; pass --yolo"},
		{Key: "queue", Default: "false", Help: "With nobody to ask, keep a request pending for 'engine approvals'", value: boolean(&s.Policy.Queue)},
		{Key: "approval_timeout", Default: "5m", Help: "Deny a request that has had no answer for this `DURATION`", value: duration(&s.Policy.Timeout)},
		{Key: "unattended", Help: "Allow everything in this `KIND` of run when nobody can be asked: cron, server or single_query; repeatable", value: runKinds(&s.Policy.Unattended)},
		{Key: "cron", Default: "false", Help: "Count this as a cron run, and never ask the terminal", value: boolean(&s.Cron),
			notInFile: "it describes one run; pass --cron"},

		{Key: "driver", Help: "The cua-driver command line (`CMD`), or sim for the simulator", value: command(&s.Driver.Command, Sim)},
		{Key: "desktop", Default: "shared", Help: "Which `DESKTOP` a session works on: shared, or private for a virtual one of its own",
			value: choice(&s.PrivateDesktop, []option[bool]{{"shared", false}, {"private", true}})},
		{Key: "desktop_size", Help: "Give each session a private desktop of this size (`WxH`), rather than 1280x800", value: desktopSize(&s.Desktop)},
		{Key: "desktop_home", Help: "Give each session a private desktop with this `HOME`: fresh, or a folder that is kept", value: desktopHome(&s.Desktop.Home)},
		{Key: "desktop_confine", Help: "Confine private desktops at this `LEVEL`: none, files or network, of which the last two imply one. Unless it is given, serve and node use files", value: confinement(&s.Desktop.Confine)},
		{Key: "desktop_hosts", Help: "Give each session a private desktop that reaches only these `HOSTS`, such as example.com,*.example.com:443; repeatable", value: desktopHosts(&s.Desktop.Hosts)},
		{Key: "desktop_memory", Help: "Give each session a private desktop with this much memory (`SIZE`), rather than 4GiB or half the machine's", value: byteSize(&s.Desktop.Memory)},
		{Key: "desktop_processes", Help: "Give each session a private desktop with at most `N` processes and threads, rather than 4096", value: number(&s.Desktop.Processes, 1)},
		{Key: "desktop_disk", Help: "Give each session a private desktop that may write this much (`SIZE`), rather than 8GiB", value: byteSize(&s.Desktop.Disk)},
		{Key: "desktop_glx", Default: "false", Help: "Give each session a private desktop with GLX, for apps that need OpenGL through it", value: boolean(&s.Desktop.GLX)},
		{Key: "desktop_readable", Help: "Let confined desktops read this `PATH` too; repeatable", value: paths(&s.DesktopReadable)},
		{Key: "warm_desktops", Default: "0", Help: "Keep `N` private desktops ready, with fresh homes and started drivers", value: number(&s.WarmDesktops, 0)},
		{Key: "driver_mode", Default: "standard", Help: "The driver's own permission `MODE`: standard or bounded", value: driverMode(&s.Driver.Mode), lenient: true},
		{Key: "capability_manifest", Help: "The `FILE` that lists what a bounded driver may do", value: path(&s.Driver.CapabilityManifest)},
		{Key: "sandbox", Help: "Run the driver behind this `PREFIX`, such as 'docker exec -i box'", value: command(&s.Driver.Sandbox)},
		{Key: "driver_env", Help: "Set `NAME=VALUE` for the driver; repeatable", value: variables(&s.Driver.Env)},
		{Key: "overlay", Default: "auto", Help: "`WHEN` the driver draws its own cursor: auto, on or off",
			value: choice(&s.Driver.Overlay, []option[driverio.Overlay]{{"auto", driverio.OverlayAuto}, {"on", driverio.OverlayOn}, {"off", driverio.OverlayOff}})},
		{Key: "wayland", Default: "false", Help: "Use the driver's native Wayland support", value: boolean(&s.Driver.Wayland)},
		{Key: "telemetry", Default: "false", Help: "Let the driver report usage to its makers", value: boolean(&s.Driver.Telemetry)},
		{Key: "allow_unsigned_app", Default: "false", Help: "Accept a macOS driver app that has no signing team", value: boolean(&s.Driver.AllowUnsignedApp)},
		{Key: "warm_standby", Default: "false", Help: "Keep a spare driver started for each active session", value: boolean(&s.WarmStandby)},

		{Key: "call_timeout", Default: "30s", Help: "Give up on a driver request after this `DURATION`", value: duration(&s.CallTimeout)},
		{Key: "start_timeout", Default: "30s", Help: "Give up on a driver's start after this `DURATION`", value: duration(&s.Driver.StartTimeout)},
		{Key: "stop_timeout", Default: "5s", Help: "Terminate a driver that has not exited after this `DURATION`", value: duration(&s.Driver.StopTimeout)},
		{Key: "queue_timeout", Default: "10m", Help: "Give up on a call that has waited in the queue for this `DURATION`", value: duration(&s.QueueTimeout)},
		{Key: "idle_timeout", Default: "10m", Help: "Stop a driver that is unused for this `DURATION`, or never", value: durationOrNever(&s.IdleTimeout)},
		{Key: "cli_retry_delay", Default: "500ms", Help: "The first pause (`DURATION`) between attempts of a congested read", value: duration(&s.CLIRetryDelay)},
		{Key: "max_elements", Default: "200", Help: "List at most `N` elements in a capture; 0 lifts the bound", value: number(&s.MaxElements, 0), lenient: true},
		{Key: "max_queue", Default: "256", Help: "Let at most `N` calls wait on one session", value: number(&s.MaxQueue, 1)},
		{Key: "max_sessions", Default: "16384", Help: "Keep at most `N` sessions open", value: number(&s.MaxSessions, 1)},
		{Key: "capture_budget_mib", Default: "32", Help: "Keep `N` MiB of last screenshots for approvers", value: number(&s.CaptureBudgetMiB, 0)},
		{Key: "max_restarts", Default: "10", Help: "Give up on a child after `N` restarts within the window", value: number(&s.Restart.MaxRestarts, 1)},
		{Key: "restart_window", Default: "30s", Help: "Count a child's failure for this `DURATION`", value: duration(&s.Restart.Window)},
		{Key: "restart_delay", Default: "50ms", Help: "The pause (`DURATION`) before a second restart in a row; it doubles", value: duration(&s.Restart.InitialDelay)},
		{Key: "restart_max_delay", Default: "1s", Help: "The longest pause (`DURATION`) before a restart", value: duration(&s.Restart.MaxDelay)},
		{Key: "restart_cool_down", Default: "5s", Help: "After giving up, refuse a new start for this `DURATION`", value: duration(&s.Restart.CoolDown)},

		{Key: "agent", Help: "Use this agent: a known or configured `NAME`, or NAME=CMD", value: s.agentChoice()},
		{Key: "cwd", Help: "The agent's workspace `DIR`", value: path(&s.Workspace)},
		{Key: "mode", Help: "Put the agent in this `MODE`, such as plan", value: text(&s.AgentMode)},
		{Key: "effort", Help: "Have the agent's model think at this `LEVEL`, such as low", value: text(&s.Effort)},
		{Key: "option", Help: "Set another of the agent's options, as `ID=VALUE`", value: agentOptions(&s.AgentOptions)},
		{Key: "listen", Default: "127.0.0.1:8765", Help: "Serve on this `ADDR`", value: text(&s.Listen)},
	}
}

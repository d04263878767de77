package driverclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

// Status is the result of a Check.
type Status string

// The statuses.
const (
	StatusPass Status = "pass"
	StatusFail Status = "fail"
	// StatusSkip means that the check does not apply, or could not decide.
	StatusSkip Status = "skip"
)

// Check is one finding of Diagnose.
type Check struct {
	// Name is binary, permissions, contract, version, start, daemon, telemetry,
	// health_report, or "health_report." and the name of one of the driver's own checks.
	Name   string
	Status Status
	// Message says what was found. The daemon's begins with yes, no or unknown.
	Message string
	// Remedy is set for every failure.
	Remedy string
}

// Diagnose checks the driver from its program to its own health report. It
// stops at a failure that leaves nothing more to check, and leaves no driver
// running. options.OnExit is not called.
func (l *Launcher) Diagnose(ctx context.Context, options StartOptions) []Check {
	options.OnExit = nil
	ctx, end, err := l.begin(ctx, 2*l.config.StartTimeout)
	if err != nil {
		return []Check{failed("binary", err, "use a launcher that is open")}
	}
	defer end()

	c, err := l.command(options)
	if err != nil {
		return []Check{failed("binary", err, installRemedy)}
	}
	checks := []Check{passed("binary", c.words())}
	p, err := l.probe(ctx, c)
	if err != nil {
		return append(checks, failed("contract", err, fmt.Sprintf("run `%s manifest` to see why", c.words())))
	}
	checks = append(checks, passed("contract", "version "+p.version))
	if isUntested(p.version) {
		checks = append(checks, Check{Name: "version", Status: StatusSkip, Message: fmt.Sprintf(
			"%s is newer than any driver tested with this engine; if it misbehaves, `engine install` fetches %s, to name with --driver", p.version, cuaruntime.ExecutableVersion)})
	}
	mode, err := l.permissions(c, options.Unrestricted)
	if err != nil {
		return append(checks, failed("permissions", err, "correct the driver's mode"))
	}
	checks = append(checks, passed("permissions", string(mode.mode)))

	d, err := l.Start(ctx, options)
	if err != nil {
		if mode.needDaemon() {
			return append(checks, failed("start", err, "check the capability manifest, and whether standard mode starts"))
		}
		return append(checks, failed("start", err, fmt.Sprintf("run `%s mcp` to see why", c.words())), checkDaemon(ctx, c))
	}
	defer d.Stop()
	if d.daemon != nil {
		c = d.daemon.command
	}
	checks = append(checks, checkCatalog(d.catalog), checkDaemon(ctx, c))
	if !d.ownsInput && d.daemon == nil && !c.sandboxed() && !l.config.Telemetry {
		checks = append(checks, Check{Name: "telemetry", Status: StatusSkip, Message: fmt.Sprintf(
			"a daemon that was already running keeps its own setting; to be sure that it is off, run `%s telemetry disable`", c.words())})
	}
	return append(checks, checkHealth(ctx, d)...)
}

func passed(name, message string) Check {
	return Check{Name: name, Status: StatusPass, Message: message}
}

// failed prefers the remedy that err itself has.
func failed(name string, err error, remedy string) Check {
	check := Check{Name: name, Status: StatusFail, Message: err.Error(), Remedy: remedy}
	if setup, ok := errors.AsType[*setupError](err); ok {
		check.Message, check.Remedy = setup.cause, setup.remedy
	}
	if carrier, ok := errors.AsType[*stderrError](err); ok && carrier.stderr != "" {
		check.Message += "; stderr: " + carrier.stderr
	}
	return check
}

func checkCatalog(catalog *Catalog) Check {
	if catalog == nil {
		return failed("start", errors.New("the driver started but did not list its tools"), upgradeRemedy)
	}
	return passed("start", fmt.Sprintf("%d tools", len(catalog.names)))
}

func checkDaemon(ctx context.Context, c command) Check {
	answer := c.liveness(ctx)
	check := Check{Name: "daemon", Status: StatusSkip, Message: string(answer) + ": "}
	switch {
	case answer == livenessYes:
		check.Status = StatusPass
		check.Message += "it is running"
	case answer == livenessUnknown:
		check.Message += "the status command gave no clear answer"
	case c.socket == "":
		check.Message += "none is running, and only the command-line fallback needs one"
	default:
		check.Status = StatusFail
		check.Message += "nothing listens on " + c.socket
		check.Remedy = fmt.Sprintf("start it with `%s serve --socket %s`", c.words(), c.socket)
	}
	return check
}

func checkHealth(ctx context.Context, d *Driver) []Check {
	const name, remedy = "health_report", "see the driver's own documentation for this check"
	if !d.catalog.Has(name) {
		return []Check{{Name: name, Status: StatusSkip, Message: "this driver has no health report"}}
	}
	reply, err := d.Call(ctx, name, nil)
	if err != nil {
		return []Check{failed(name, explained(ctx, err), upgradeRemedy)}
	}
	report := jsonscan.Value(reply.Structured)
	overall := report.Get("overall").Text()
	if overall == "" { // as when a capability manifest leaves the tool out
		return []Check{{Name: name, Status: StatusSkip, Message: "the driver gave no report: " + reply.Text()}}
	}
	checks := []Check{passed(name, overall)}
	if overall != "ok" {
		checks[0].Status, checks[0].Remedy = StatusFail, "put right the driver's failed checks"
	}
	for entry := range report.Get("checks").Elements() {
		check := Check{Name: name + "." + entry.Get("name").Text(), Status: StatusSkip, Message: entry.Get("message").Text()}
		switch Status(entry.Get("status").Text()) {
		case StatusPass:
			check.Status = StatusPass
		case StatusFail:
			check.Status, check.Remedy = StatusFail, cmp.Or(d.remedy(entry.Get("name").Text()), entry.Get("hint").Text(), remedy)
		case StatusSkip:
		}
		checks = append(checks, check)
	}
	return checks
}

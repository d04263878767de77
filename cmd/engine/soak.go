package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deskhand-engine/deskhand/sim/soak"
)

const soakChildVerb = "__soak-child"

type soakFlags struct {
	soak.Options
	json              bool
	timeline, history string
}

func (a *app) soakCommand() *cobra.Command {
	var f soakFlags
	cmd := &cobra.Command{
		Use:   "soak",
		Short: "Run sessions under injected faults, and check the promises",
		Long: `Soak runs the engine against drivers and agents that crash, hang and print
garbage, and checks its promises against their own logs. It never touches your
desktop or your state directory. It exits with 1 if a promise was broken.

Modes: in-process (simulators as goroutines, for volume), children (simulators as
real processes, with real signals), runtime (the real driver on private desktops),
apps (a page in Chromium and a GTK program, which change and freeze), fleet
(simulators behind a gate, three nodes and etcd, which are killed, frozen and cut
off), fleet-runtime (real desktops on those nodes, cut off by nftables).`,
		Example: `  engine soak
  engine soak --ops 1000000 --sessions 1000
  engine soak --mode children --sessions 200 --duration 20m --pace 50
  engine soak --mode runtime --timeline soak.html
  engine soak --mode fleet --duration 3m`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("seed") {
				_ = cmd.Flags().Set("seed", fmt.Sprint(mathrand.Uint32())) // It is a number.
			}
			replay := soakReplay(cmd.Flags())
			if cmd.Flags().Changed("fault-rate") && f.FaultRate == 0 {
				f.FaultRate = -1
			}
			return a.soak(cmd.Context(), &f, replay)
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&f.Mode), "mode", string(soak.InProcess), "in-process, children, runtime, apps, fleet or fleet-runtime")
	flags.Uint64Var(&f.Seed, "seed", 0, "fixes the calls and the planned faults (default: random)")
	flags.IntVar(&f.Sessions, "sessions", 0, "how many callers (default 20; 5 on the runtime, and 3 in its fleet)")
	flags.IntVar(&f.Ops, "ops", 0, "how many calls in all (default: a short run, unless --duration is given)")
	flags.DurationVar(&f.Duration, "duration", 0, "end the calls after this long")
	flags.Float64Var(&f.Pace, "pace", 0, "roughly the most calls a second (default: no limit)")
	flags.Float64Var(&f.FaultRate, "fault-rate", 0, "the share of calls with faults; 0 for none (default 0.06; 0.5 on the runtime)")
	flags.DurationVar(&f.CallTimeout, "call-timeout", 0, "scales every timeout and delay (default 100ms, 1s or 4s, by mode)")
	flags.BoolVar(&f.EmbeddedEtcd, "embedded-etcd", false, "have a fleet's gate embed etcd (default: a process of its own)")
	flags.BoolVar(&f.Postgres, "postgres", false, "keep a fleet's store in a PostgreSQL server of the soak's own (default: SQLite)")
	flags.StringSliceVar(&f.FleetFaults, "fleet-faults", nil, "disturb a fleet with only these `faults` (default: all)")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	flags.StringVar(&f.timeline, "timeline", "", "write a timeline to this HTML `file`")
	flags.StringVar(&f.history, "history", "", "save a failure's history to this `file` (default soak-SEED.jsonl)")
	completeWith(cmd, "mode", string(soak.InProcess), string(soak.Children), string(soak.Runtime), string(soak.Apps), string(soak.Fleet), string(soak.FleetRuntime))
	return showSettings(cmd, "driver")
}

// soakReplay returns the command that plans the same run.
func soakReplay(flags *pflag.FlagSet) string {
	replay := "engine soak"
	for name := range strings.FieldsSeq("mode seed sessions ops duration pace fault-rate call-timeout") {
		if flags.Changed(name) {
			replay += fmt.Sprintf(" --%s %s", name, flags.Lookup(name).Value)
		}
	}
	for _, name := range []string{"embedded-etcd", "postgres"} {
		if on, _ := flags.GetBool(name); on {
			replay += " --" + name
		}
	}
	if faults, _ := flags.GetStringSlice("fleet-faults"); len(faults) > 0 {
		replay += " --fleet-faults " + strings.Join(faults, ",")
	}
	return replay
}

func (a *app) soak(ctx context.Context, f *soakFlags, replay string) error {
	if err := a.chooseSoakChildren(&f.Options); err != nil {
		return err
	}
	var timeline *os.File // opened first, so that a bad path does not cost a long run
	if f.timeline != "" {
		var err error
		if timeline, err = os.Create(f.timeline); err != nil {
			return usageErrorf("--timeline: %w", err)
		}
		defer timeline.Close()
	}
	restore, err := watchThisProcess(&f.Options)
	if err != nil {
		return err
	}
	defer restore()

	a.log.Info("soaking: " + replay)
	f.Progress = a.soakProgress()
	report, err := soak.Run(ctx, f.Options)
	if isTerminal(a.stderr) {
		_, _ = fmt.Fprint(a.stderr, "\r\x1b[K")
	}
	if errors.Is(err, soak.ErrInvalidOptions) {
		return usageErrorf("%w", err)
	} else if err != nil {
		return err
	}

	if f.json {
		err = writeJSON(a.stdout, report)
	} else {
		err = report.WriteTable(a.stdout)
	}
	if timeline != nil {
		err = errors.Join(err, report.WriteTimeline(timeline), timeline.Close())
	}
	if report.Violations == 0 {
		return errors.Join(err, ctx.Err())
	}
	if f.history == "" {
		f.history = fmt.Sprintf("soak-%d.jsonl", f.Seed)
	}
	broken := fmt.Errorf("a promise was broken; the history is in %s\nThe same calls and faults, though not the same races: %s", f.history, replay)
	return errors.Join(broken, err, writeFileWith(f.history, report.WriteHistory))
}

func (a *app) chooseSoakChildren(options *soak.Options) error {
	if options.Mode == soak.Runtime || options.Mode == soak.Apps || options.Mode == soak.FleetRuntime {
		if isSim(a.settings.Driver.Command) || len(a.settings.Driver.Sandbox) > 0 {
			return usageErrorf("--mode %s needs the real driver on this machine; --mode children runs the simulator", options.Mode)
		}
		driver, _, err := a.driverConfig()
		if err != nil {
			return err
		}
		options.Command, options.Driver, options.Env = driver.Command, driver.Command, driver.Env
	}
	if options.Mode == soak.InProcess || options.Mode == soak.Runtime || options.Mode == soak.Apps {
		return nil
	}
	self, err := os.Executable()
	options.Command = []string{self, soakChildVerb}
	return err
}

// watchThisProcess plants a key in the environment, and gives the process a
// temporary folder in which whatever is left must be the engine's.
func watchThisProcess(options *soak.Options) (restore func(), err error) {
	if options.TempDir, err = os.MkdirTemp("", "soak"); err != nil {
		return nil, err
	}
	secret := rand.Text()
	options.Secrets = []string{secret}
	planted := map[string]string{
		"SOAK_API_KEY": secret, "SOAK_CACHE": "redis://soak:" + secret + "@cache", "DESKHAND_TOKEN": secret,
		"TMPDIR": options.TempDir, "TMP": options.TempDir,
	}
	for name, value := range planted {
		planted[name] = os.Getenv(name)
		err = errors.Join(err, os.Setenv(name, value))
	}
	return func() {
		for name, value := range planted {
			_ = os.Setenv(name, value)
		}
		_ = os.RemoveAll(options.TempDir)
	}, err
}

// soakProgress redraws one line on a terminal, and elsewhere logs now and then.
func (a *app) soakProgress() func(soak.Counts) {
	const logEvery = 10
	seconds := 0
	return func(c soak.Counts) {
		line := fmt.Sprintf("%v: %d operations, %d faults, %d violations", c.Elapsed.Round(time.Second), c.Ops, c.Faults, c.Violations)
		seconds++
		if isTerminal(a.stderr) {
			_, _ = fmt.Fprint(a.stderr, "\r\x1b[K"+line)
		} else if seconds%logEvery == 0 {
			a.log.Info(line)
		}
	}
}

func writeFileWith(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

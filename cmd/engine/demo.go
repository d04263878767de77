package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/demo"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

// demoCallTimeout is short, since the demo waits it out on a frozen driver.
const demoCallTimeout = 3 * time.Second

func (a *app) demoCommand() *cobra.Command {
	var screenshot string
	var inFleet bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Fill in a real form while the driver is frozen, then killed",
		Long: `Fill in a real zenity form on a private virtual desktop, while the driver is
frozen under one input and killed under another. Your own screen is not touched.

It needs Linux, and fetches the pinned driver if there is none.
With --driver sim it runs anywhere, and needs nothing.

With --fleet it clicks in xev through a gate and a node instead, while the link
between them is cut.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if inFleet {
				return a.fleetDemo(cmd.Context())
			}
			return a.demo(cmd.Context(), screenshot)
		},
	}
	cmd.Flags().BoolVar(&inFleet, "fleet", false, "Show a click that lands once, through a partition")
	cmd.Flags().StringVar(&screenshot, "screenshot", "deskhand-demo.png", "Save the filled-in form as this PNG `FILE`")
	cmd.MarkFlagsMutuallyExclusive("fleet", "screenshot")
	return showSettings(cmd, "driver")
}

// demo keeps no state, and of the settings takes only the driver's command, a
// call timeout and the deny rules.
func (a *app) demo(ctx context.Context, screenshot string) (err error) {
	simulated := isSim(a.settings.Driver.Command)
	if !simulated {
		if err := a.prepareRealDemo(ctx, demo.CheckZenity); err != nil {
			return cannotBeReal(err)
		}
	}
	driver, removeSim, err := a.driverConfig()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeSim()) }()

	var form demo.Form
	if simulated {
		fmt.Fprintln(a.stdout, "Filling in a simulated form, while the driver is frozen, then killed.")
		form, err = demo.OpenSimulated(simDriverDir(driver.Command))
	} else {
		fmt.Fprintln(a.stdout, "Filling in a real form on a private desktop, while the driver is frozen, then killed.")
		form, err = demo.OpenZenity(ctx)
		err = cannotBeReal(err)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, form.Close()) }()

	config := a.demoConfig(driver)
	config.CallTimeout = cmp.Or(config.CallTimeout, demoCallTimeout)
	return demo.Run(ctx, demo.Options{Engine: config, Form: form, Screenshot: screenshot, Out: a.stdout, Color: wantsColor(a.stdout)})
}

func (a *app) fleetDemo(ctx context.Context) error {
	if isSim(a.settings.Driver.Command) {
		return usageErrorf("--fleet needs the real driver; 'engine soak --mode fleet' runs a fleet on the simulator")
	}
	if err := a.prepareRealDemo(ctx, demo.CheckCounter); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, "Clicking in a real app through a gate and a node, while the link between them is cut.")
	return demo.RunFleet(ctx, demo.Options{Engine: a.demoConfig(a.settings.Driver), Out: a.stdout, Color: wantsColor(a.stdout)})
}

func (a *app) demoConfig(driver driverio.Config) deskhand.Config {
	config := deskhand.Config{
		Driver: driverio.Config{Command: driver.Command, Env: driver.Env},
		Policy: approval.Policy{Deny: a.settings.Policy.Deny},
	}
	if a.settings.IsSet("call_timeout") {
		config.CallTimeout = a.settings.CallTimeout
	}
	if a.settings.IsSet("log_level") { // Otherwise the log would tell the story twice.
		config.Logger = a.log
	}
	return config
}

func cannotBeReal(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nThe demo also runs without a desktop: engine demo --driver sim", err)
}

// prepareRealDemo fetches the driver if that is all that is missing.
func (a *app) prepareRealDemo(ctx context.Context, checkApp func() error) error {
	if len(a.settings.Driver.Sandbox) > 0 {
		return errors.New("the demo's desktop is on this machine, but the sandbox setting keeps the driver elsewhere")
	}
	if err := checkApp(); err != nil {
		return err
	}
	if command := a.settings.Driver.Command; len(command) > 0 {
		if filepath.Base(command[0]) != "cuahost" {
			return nil
		}
	} else if _, found := cuaruntime.FindExecutable(); found {
		return nil
	} else if !installed("cuahost") {
		return a.install(ctx, cuaruntime.Source{})
	}
	if _, err := cuaruntime.Find(cuaruntime.Version); err == nil || os.Getenv(cuaruntime.EnvLibrary) != "" {
		return nil
	}
	return a.installLibrary(ctx)
}

// installed looks where the engine looks for cuahost.
func installed(program string) bool {
	_, found := cuaruntime.FindNearby(program)
	return found
}

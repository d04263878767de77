package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

// version is set by the linker when make is given a VERSION.
var version string

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	// Runtime is the driver runtime that the demo installs.
	Runtime string `json:"driver_runtime"`
}

// currentBuild otherwise takes the module version that Go records from a tag or
// a commit, so that make, go install and go build name the same source alike.
func currentBuild() build {
	var recorded string
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		recorded = info.Main.Version
	}
	return build{cmp.Or(version, recorded, "devel"), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, cuaruntime.Version}
}

func (a *app) versionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "version",
		Short:             "Print the version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			b := currentBuild()
			if asJSON {
				return writeJSON(a.stdout, b)
			}
			_, err := fmt.Fprintf(a.stdout, "engine %s (%s, %s, driver runtime %s)\n", b.Version, b.Go, b.Platform, b.Runtime)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print JSON")
	return cmd
}

package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

// pipRemedies say how each system gets a program that can download a Python package.
var pipRemedies = map[string]string{
	"darwin":  "xcode-select --install",
	"linux":   "sudo apt-get install python3-pip",
	"windows": "winget install astral-sh.uv",
}

func (a *app) installCommand() *cobra.Command {
	var from cuaruntime.Source
	var library bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Fetch the pinned cua-driver for this system",
		Long: `Fetch the cua-driver executable from its makers' Python package, check it against
a pinned hash, and put it where the engine looks. Your own pip (or uv) downloads
it, so your index, proxy and certificates apply. No code of the package is run,
and the driver itself needs no Python.

On Linux without pip, it fetches the runtime for cuahost with npm instead.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if library {
				return a.installLibrary(cmd.Context())
			}
			return a.install(cmd.Context(), from)
		},
	}
	cmd.Flags().StringVar(&from.Index, "index-url", "", "Use the Python package index at this `URL`, and not pip's own")
	cmd.Flags().StringVar(&from.File, "from", "", "Use this wheel `FILE`, and download nothing")
	cmd.Flags().BoolVar(&library, "library", false, "Fetch the runtime library for cuahost, with npm (Linux)")
	cmd.MarkFlagsMutuallyExclusive("index-url", "from", "library")
	return showSettings(cmd)
}

func (a *app) install(ctx context.Context, from cuaruntime.Source) error {
	wheel, err := cuaruntime.WheelFor(cuaruntime.ExecutableVersion)
	if err != nil {
		return err
	}
	root, err := cuaruntime.DefaultRoot()
	if err != nil {
		return err
	}
	switch {
	case wheel.IsInstalled(root):
	case from.File != "":
		fmt.Fprintf(a.stderr, "Unpacking %s into %s\n", from.File, root)
	default:
		fmt.Fprintf(a.stderr, "Fetching %s with pip into %s\n", wheel.FileName(), root)
	}
	path, err := wheel.Install(ctx, root, from)
	switch noPip := errors.Is(err, cuaruntime.ErrNoPip); {
	case noPip && from.Index == "" && runtime.GOOS == "linux" && installed("npm") && installed("cuahost"):
		fmt.Fprintf(a.stderr, "%v, so cuahost will be the driver.\n", cuaruntime.ErrNoPip)
		return a.installLibrary(ctx)
	case noPip:
		return fmt.Errorf("%w; run `%s`, or download %s yourself and name it with --from", err, pipRemedies[runtime.GOOS], wheel.FileName())
	case err != nil:
		return err
	}
	fmt.Fprintf(a.stdout, "cua-driver %s is installed at %s\n", wheel.Version, path)
	if found, ok := cuaruntime.FindExecutable(); ok && found != path {
		fmt.Fprintf(a.stdout, "The engine prefers your own %s; to use this one, name it with --driver.\n", found)
	}
	_, err = fmt.Fprintln(a.stdout, asInstalled("Next, run: engine doctor"))
	return err
}

func (a *app) installLibrary(ctx context.Context) error {
	spec, err := cuaruntime.Package(cuaruntime.Version)
	if err != nil {
		return err
	}
	root, err := cuaruntime.DefaultRoot()
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "Fetching %s with npm pack into %s\n", spec, root)
	path, err := cuaruntime.Install(ctx, root, cuaruntime.Version)
	if err == nil {
		fmt.Fprintf(a.stderr, "The runtime for cuahost is installed at %s\n", path)
	}
	return err
}

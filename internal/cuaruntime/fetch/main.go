// Fetch installs cua-driver for `make tools` and `make demo`.
//
//	fetch library|executable ROOT VERSION...
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "fetch:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 3 || installers[args[0]] == nil {
		return errors.New("usage: fetch library|executable ROOT VERSION [VERSION]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, version := range args[2:] {
		path, err := installers[args[0]](ctx, args[1], version)
		if err != nil {
			return err
		}
		fmt.Println("installed", path)
	}
	return nil
}

var installers = map[string]func(ctx context.Context, root, version string) (string, error){
	"library":    cuaruntime.Install,
	"executable": installExecutable,
}

func installExecutable(ctx context.Context, root, version string) (string, error) {
	wheel, err := cuaruntime.WheelFor(version)
	if err != nil {
		return "", err
	}
	return wheel.Install(ctx, root, cuaruntime.Source{})
}

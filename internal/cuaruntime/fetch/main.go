// Fetch installs cua-driver runtimes for `make tools` and `make demo`.
//
//	fetch ROOT VERSION...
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
	if len(args) < 2 {
		return errors.New("usage: fetch ROOT VERSION [VERSION]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, version := range args[1:] {
		path, err := cuaruntime.Install(ctx, args[0], version)
		if err != nil {
			return err
		}
		fmt.Println("installed", path)
	}
	return nil
}

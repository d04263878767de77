package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/desktop"
)

// offerPackages asks the person at the terminal whether to install what a
// private desktop lacks. The checks that follow tell how that went.
func (a *app) offerPackages(ctx context.Context) {
	missing, lacks := errors.AsType[*desktop.MissingError](desktop.CheckFor(a.servedDesktop()))
	// Someone who has a display, and has not asked for another, may never need one.
	wanted := a.settings.Private() || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" && !isSim(a.settings.Driver.Command)
	if _, err := exec.LookPath("apt-get"); err != nil || !lacks || !wanted || !isTerminal(a.stdin) || !isTerminal(a.stdout) {
		return
	}
	commands := [][]string{{"apt-get", "update"}, append([]string{"apt-get", "install", "--yes"}, missing.Packages...)}
	fmt.Fprintf(a.stdout, "A private desktop lacks %s. This installs it:\n", strings.Join(missing.Programs, ", "))
	for i := range commands {
		if os.Geteuid() != 0 {
			commands[i] = slices.Insert(commands[i], 0, "sudo")
		}
		fmt.Fprintln(a.stdout, " ", strings.Join(commands[i], " "))
	}
	if !a.confirm(ctx, "Run that now?") {
		return
	}
	for _, argv := range commands { // One unreachable source fails the update, though the install may well succeed.
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, a.stdout, a.stderr
		if err := cmd.Run(); err != nil {
			a.log.Warn("the command failed", "command", strings.Join(argv, " "), "error", err)
		}
	}
}

// confirm takes anything but a yes for a no.
func (a *app) confirm(ctx context.Context, question string) bool {
	fmt.Fprint(a.stdout, question, " [y/N] ")
	answer := make(chan string, 1)
	go func() { // Nothing interrupts a read of stdin, so after a signal this ends with the process.
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-ctx.Done():
		return false
	}
}

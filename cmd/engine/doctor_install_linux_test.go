package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/creack/pty"
)

func TestDoctorInstallsWhatIsMissingOnlyAfterAYes(t *testing.T) {
	u, bin := newUser(t), t.TempDir()
	ran := filepath.Join(bin, "ran")
	os.WriteFile(filepath.Join(bin, "apt-get"), []byte("#!/bin/sh\necho \"$@\" >>"+ran), 0o700)
	os.WriteFile(filepath.Join(bin, "sudo"), []byte("#!/bin/sh\n\"$@\""), 0o700)
	u.env = append(u.env, "PATH="+bin)
	args := []string{"doctor", "--driver=sim", "--desktop=private"}
	u.feed("y\n", args...).exits(exitFailed).prints("apt-get install xvfb")

	for _, answer := range []string{"", "Y"} {
		if _, err := os.Stat(ran); err == nil {
			t.Fatal("apt-get was run unasked")
		}
		cmd := u.command(args...)
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		screen := cliTerminal{t, terminal, bufio.NewReader(terminal)}
		cliContains(t, screen.await("[y/N]"), "lacks Xvfb")
		fmt.Fprintln(terminal, answer)
		screen.await("Note:")
		cmd.Wait()
		terminal.Close()
	}
	got, _ := os.ReadFile(ran)
	cliContains(t, string(got), "update\ninstall --yes xvfb openbox dbus")
}

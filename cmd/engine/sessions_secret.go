package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/control"
	"github.com/deskhand-engine/deskhand/internal/secret"
	"github.com/deskhand-engine/deskhand/messages"
)

func secretWanted(r *messages.SecretRequest) string {
	return fmt.Sprintf("the secret %q for %s", r.Field, cmp.Or(r.Site, r.App))
}

// give takes no value among its arguments, which any process can read.
func (c *sessions) give(ctx context.Context, engines control.Engines, args []string) (changed, error) {
	open, unreached := engines.Sessions(ctx)
	i := slices.IndexFunc(open, func(info messages.SessionInfo) bool { return info.ID == args[0] })
	if i < 0 {
		return changed{}, cmp.Or(unreached, deskhand.ErrNotFound)
	}
	if open[i].Person == nil || open[i].Person.Secret == nil {
		return changed{}, fmt.Errorf("the session %q is not asking for a secret", args[0])
	}
	wanted := open[i].Person.Secret
	value, err := c.readSecret(ctx, "Enter "+secretWanted(wanted)+": ")
	if err != nil {
		return changed{}, err
	}
	return changed{ID: args[0], Done: "given"}, engines.GiveSecret(ctx, args[0], wanted.Name, value)
}

// readSecret returns the first line of stdin. A terminal is prompted, and does not show it.
func (c *sessions) readSecret(ctx context.Context, prompt string) (string, error) {
	file, isFile := c.stdin.(*os.File)
	if !isFile || !isTerminal(file) {
		value, err := interruptible(ctx, func() ([]byte, error) {
			line, err := secret.FirstLine(c.stdin)
			return []byte(line), err
		})
		return string(value), err
	}
	fd := int(file.Fd()) //nolint:gosec // A descriptor is small.
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, before) }() // An interrupted read would leave the echo off.
	fmt.Fprint(c.stderr, prompt)
	defer fmt.Fprintln(c.stderr)
	value, err := interruptible(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	return string(value), err
}

//go:build unix

package acpclient_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestRealProgramAtARelativePathReportsItsEarlyExit(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("agent", []byte("#!/bin/sh\necho no provider >&2\nexit 7\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	launcher, err := acpclient.NewLauncher(acp.Profile{Name: "script", Command: []string{"./agent", "--acp"}, IsolateEnv: true})
	if err != nil {
		t.Fatal(err)
	}
	defer launcher.Close()
	_, err = launcher.Start(t.Context(), t.TempDir())
	if !errors.Is(err, messages.ChatAgentExited) || !strings.Contains(err.Error(), "status 7\nstderr: no provider") {
		t.Errorf("got %v", err)
	}
}

package web

import (
	"context"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/tempdir"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	m "github.com/deskhand-engine/deskhand/messages"
)

// browser is a surface.Browser. A private desktop ends its own programs. On a shared
// one the browser is the engine's child, and ends with its session.
type browser struct {
	*chromium.Browser
	pid     atomic.Int64 // that of its windows, once it has told
	program string
	// extension is the folder of the one that turns its prompts off, or "" if its profile does.
	extension string

	// These are for a shared desktop.
	folder  *tempdir.Dir // its profile or its extension; nil unless it was made for this browser
	process *os.Process
	gone    chan struct{} // closed once the process and the folder are
}

// owns is false for a browser that does not speak its protocol, which tells of no tabs.
func (b *browser) owns(w surface.Window) bool { return int(b.pid.Load()) == w.PID && len(b.Tabs()) > 0 }

// run starts the browser on a shared desktop.
func (b *browser) run(env, argv []string, pipes []*os.File) (pid int, err error) {
	cmd := exec.CommandContext(context.Background(), argv[0], argv[1:]...) // It outlives the call.
	cmd.Env = child.Merge(env, apps.AccessibleEnv())
	release, err := startWithPipes(cmd, pipes)
	if err != nil {
		return 0, surface.Refused(m.CodeInvalidAction, "the browser was not started: %v", err)
	}
	b.process, b.gone = cmd.Process, make(chan struct{})
	go func() {
		defer close(b.gone)
		_ = cmd.Wait() // Its connection tells of its end.
		release()
		b.removeFolder()
	}()
	return cmd.Process.Pid, nil
}

// removeFolder tries for a while, since the browser's helpers write to it as they end.
func (b *browser) removeFolder() {
	settle.Until(context.Background(), settle.Effect, func() bool { return b.folder.Remove() == nil })
}

// Serve implements surface.Browser. A browser exits when its connection ends, and is killed if it does not.
func (b *browser) Serve() error {
	if b.process != nil {
		defer func() {
			kill := time.AfterFunc(settle.Effect, func() { _ = b.process.Kill() })
			defer kill.Stop()
			<-b.gone
		}()
	}
	return b.Browser.Serve()
}

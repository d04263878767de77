package acpclient

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient/workspace"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/text/redact"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// exitWait bounds the wait for an exit status once the connection has ended.
	exitWait = time.Second
	// stopGrace is short because some agents never exit when stdin closes.
	stopGrace = time.Second
)

// A Process is one running agent. Several conversations may use it at once.
// Whoever started it must call Stop or Kill, even after it has died.
type Process struct {
	launcher *Launcher
	profile  *acp.Profile
	child    *child.Process
	conn     *jsonrpc.Conn
	files    *workspace.Workspace
	guarded  *guarded
	secrets  []string
	can      capabilities // fixed before any session opens
	quirks   quirks       // likewise

	done    chan struct{}
	err     error        // set before done is closed
	replies atomic.Int32 // owed to the agent
	tried   atomic.Bool  // a turn has listened in full for late text
	mute    atomic.Bool  // it has yet to answer a request of awaitBacklog

	mu             sync.Mutex
	sessions       map[string]*session
	byConversation map[*Conversation]*session
	replays        map[string]*replay         // by the id of a session that is being loaded
	closing        map[string]<-chan struct{} // by the id of a session; closed once the agent has answered
	deleting       []<-chan struct{}          // each is closed once a session has been deleted
}

type capabilities struct {
	load, resume, close, delete, images, files, httpMCP bool
}

func newProcess(launcher *Launcher, started *child.Process, files *workspace.Workspace, guarded *guarded, secrets []string) *Process {
	p := &Process{
		launcher: launcher, profile: &launcher.profile, child: started, files: files, guarded: guarded, secrets: secrets, done: make(chan struct{}),
		sessions: map[string]*session{}, byConversation: map[*Conversation]*session{}, replays: map[string]*replay{},
		closing: map[string]<-chan struct{}{},
	}
	p.mu.Lock() // the reader may call back before New has returned
	defer p.mu.Unlock()
	p.conn = jsonrpc.New(started, jsonrpc.Options{Handle: p.receive, OnClose: p.closed})
	return p
}

func (p *Process) initialize(ctx context.Context) error {
	params := initializeParams{ProtocolVersion: protocolVersion}
	params.ClientCapabilities.FS.ReadTextFile, params.ClientCapabilities.FS.WriteTextFile = true, true
	params.ClientCapabilities.Meta.Copilot.Events = []string{copilotError, copilotWarning, copilotInfo}
	params.ClientInfo.Name, params.ClientInfo.Version = "deskhand", "1"
	reply, err := p.call(ctx, new(Conversation), "initialize", params)
	if err != nil {
		return err
	}
	if version := reply.Get("protocolVersion"); version.Int() != protocolVersion {
		return chaterr.New(messages.ChatUnavailable, "%s speaks ACP version %.20q, and only version %d is supported: use a release that has it",
			p.profile.Label, version.String(), protocolVersion)
	}
	has := func(path string) bool {
		value := reply.Get("agentCapabilities." + path)
		return value.IsObject() || value.Bool()
	}
	p.can = capabilities{
		load: has("loadSession"), resume: has("sessionCapabilities.resume"), close: has("sessionCapabilities.close"),
		delete: has("sessionCapabilities.delete"), images: has("promptCapabilities.image"), files: has("promptCapabilities.embeddedContext"),
		httpMCP: has("mcpCapabilities.http"),
	}
	p.quirks = quirksOf(reply.Get("agentInfo.name").Str, p.profile.Name)
	return p.guarded.check(reply.Get("agentInfo.name").Str)
}

// PID returns the process id, or 0 for an in-process agent.
func (p *Process) PID() int { return p.child.PID() }

// Current reports whether the directory that the process works in still has the
// path that it was started with, and settings that call for the same start.
func (p *Process) Current() bool { return p.files.InPlace() && p.guarded.current() }

// Done is closed once the process can no longer answer.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err is nil until Done is closed, and then says what happened.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

// Stop closes the agent's stdin, then signals its process group, then kills it.
// It returns once the process is reaped, and may be repeated.
func (p *Process) Stop() {
	p.flushCancels()
	p.flushDeletes()
	p.child.Stop(min(stopGrace, p.profile.StopTimeout))
	p.release()
}

// Kill is Stop without the waiting.
func (p *Process) Kill() {
	p.child.Kill()
	p.release()
}

func (p *Process) release() {
	p.conn.Close()
	<-p.done
	_, _ = p.files.Close(), p.guarded.temp.Remove()
}

func (p *Process) closed(reason error) {
	what := strings.TrimPrefix(reason.Error(), jsonrpc.ErrClosed.Error()+": ")
	switch {
	case errors.Is(reason, jsonrpc.ErrBroken):
	case errors.Is(reason, child.ErrBrokenPipe) && !p.child.Exited():
		what = "it is running but no longer reads its input" // the connection has waited already
	case p.child.Wait(exitWait):
		what = "it ended with " + p.child.Exit().String()
	}
	advice := p.explains(p.child.StderrTail())
	p.err = chaterr.New(messages.ChatAgentExited, "%s was lost: %s%s%s", p.profile.Label, what, remedy(advice), p.stderr())
	close(p.done)
}

// stderr returns the agent's last words as the tail of a message.
func (p *Process) stderr() string {
	if tail := strings.TrimSpace(p.child.StderrTail()); tail != "" {
		return "\nstderr: " + p.printable(tail)
	}
	return ""
}

// printable makes an agent's diagnostics fit for a log or a terminal.
func (p *Process) printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || 0x7f <= r && r < 0xa0 {
			return -1
		}
		return r
	}, fmt.Sprintf("%.4096s", redact.Text(text, p.secrets...)))
}

// describe includes an error's data, where some agents put the real cause.
func (p *Process) describe(refusal *rpcError) string {
	data := gjson.ParseBytes(refusal.Data)
	if message := data.Get("message"); message.Type == gjson.String {
		data = message
	}
	if detail := data.String(); detail != "" && detail != "{}" && !strings.Contains(refusal.Message, detail) {
		return p.printable(refusal.Message + ": " + detail)
	}
	return p.printable(refusal.Message)
}

func (p *Process) alive() bool { return p.conn.Err() == nil && !p.child.Exited() }

package acpclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mattn/go-shellwords"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient/workspace"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	acpFlag      = "--acp"
	probeTimeout = 10 * time.Second
)

// A Launcher starts the processes of one agent. It is safe for concurrent use.
type Launcher struct {
	// Log may be set before the first Start. Default: nothing is logged.
	Log *slog.Logger
	// Denies may be too. It reports that a rule forbids an approval key. Default: none does.
	Denies func(key string) bool

	profile    acp.Profile
	host       *child.Host
	hasFlag    atomic.Pointer[bool] // nil until a probe gives a definite answer
	speaksLate atomic.Bool          // the agent has sent text after a result
	contexts   sync.Map             // each model's context length, once it is known
}

// NewLauncher checks the profile and starts nothing.
func NewLauncher(profile acp.Profile) (*Launcher, error) {
	profile, err := resolve(profile)
	if err != nil {
		return nil, err
	}
	return &Launcher{Log: slog.New(slog.DiscardHandler), Denies: func(string) bool { return false }, profile: profile, host: child.NewHost()}, nil
}

// Profile returns the profile with its defaults filled in.
func (l *Launcher) Profile() acp.Profile { return l.profile }

// Close kills the processes that still run.
func (l *Launcher) Close() { l.host.Close() }

// Start runs the agent in a workspace and completes the handshake. ctx governs
// the start only. Errors are of type *messages.ChatError.
func (l *Launcher) Start(ctx context.Context, dir string) (*Process, error) {
	spec, err := l.spec()
	if err != nil {
		return nil, err
	}
	files, err := workspace.Open(dir, workspace.Options{Protected: l.profile.Protected, Home: child.Getenv(spec.Env, "HOME")})
	if err != nil {
		return nil, chaterr.New(messages.ChatInvalidRequest, "the workspace must be an existing directory: %w", err)
	}
	spec.Dir = files.Dir()
	guarded, err := l.guard(spec)
	var started *child.Process
	if err == nil {
		started, err = l.spawn(ctx, spec, guarded)
	}
	if err != nil {
		_, _ = files.Close(), guarded.temp.Remove()
		return nil, err
	}
	p := newProcess(l, started, files, guarded, credentials(spec.Env))
	if err := p.initialize(ctx); err != nil {
		failure := p.failure(err, messages.NotSent)
		p.Kill()
		return nil, failure
	}
	return p, nil
}

func (l *Launcher) spec() (child.Spec, error) {
	profile := &l.profile
	argv := slices.Clone(profile.Command)
	if len(argv) == 0 {
		argv = []string{profile.Name}
	}
	if program := strings.TrimSpace(os.Getenv(profile.CommandVar)); program != "" {
		argv[0] = program
	}
	if words := strings.TrimSpace(os.Getenv(profile.ArgsVar)); words != "" {
		args, err := shellwords.Parse(words)
		if err != nil {
			return child.Spec{}, chaterr.New(messages.ChatUnavailable, "%s must hold shell-style words: %w", profile.ArgsVar, err)
		}
		argv = append(argv[:1], args...)
	}
	// A relative path would otherwise name a file in the workspace, which the agent can write.
	if program, err := filepath.Abs(argv[0]); err == nil && filepath.Base(argv[0]) != argv[0] {
		argv[0] = program
	}
	var env []string
	if !profile.IsolateEnv {
		clouds := quirksOf(profile.Name).cloudCredentials(child.Merge(os.Environ(), profile.Env))
		env = child.AgentEnv(os.Environ(), slices.Concat(profile.Credentials, clouds))
	}
	return child.Spec{Argv: argv, Env: child.Merge(env, profile.Env), Program: profile.InProcess, Tree: true}, nil
}

func (l *Launcher) spawn(ctx context.Context, spec child.Spec, guarded *guarded) (*child.Process, error) {
	label, program := l.profile.Label, spec.Argv[0]
	if l.lacksFlag(ctx, spec) {
		return nil, chaterr.New(messages.ChatUnavailable, "%s cannot be used: the help of %s lists no %s, so it is too old or another program%s",
			label, program, acpFlag, remedy(l.profile.InstallHint))
	}
	started, err := l.startGuarded(ctx, spec, guarded)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, chaterr.Ended(ctx)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		elsewhere := ""
		if l.profile.CommandVar != "" {
			elsewhere = fmt.Sprintf("set %s to its path", l.profile.CommandVar)
		}
		return nil, chaterr.New(messages.ChatUnavailable, "%s was not found (%w)%s", label, err, remedy(l.profile.InstallHint, elsewhere))
	case err != nil:
		return nil, chaterr.New(messages.ChatUnavailable, "%s cannot be started: %w", label, err)
	}
	return started, nil
}

// lacksFlag reports that the program's help definitely omits the --acp that it is
// about to be given. Such a program tends to wait for input rather than exit.
func (l *Launcher) lacksFlag(ctx context.Context, spec child.Spec) bool {
	at := slices.Index(spec.Argv, acpFlag)
	if at < 1 {
		return false
	}
	if has := l.hasFlag.Load(); has != nil {
		return !*has
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	spec.Argv = append(slices.Clone(spec.Argv[:at]), "--help") // keeps a launcher's own arguments
	result, err := l.host.Output(ctx, spec)
	help := string(result.Stdout) + result.Stderr
	has := strings.Contains(help, acpFlag)
	if !has && (err != nil || !result.Exit.Success() || strings.TrimSpace(help) == "") {
		return false
	}
	l.hasFlag.Store(&has)
	return !has
}

var credentialName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD)$`)

// credentials returns the values in env that an agent's diagnostics must not repeat.
func credentials(env []string) (values []string) {
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); credentialName.MatchString(name) {
			values = append(values, value)
		}
	}
	return values
}

// remedy joins the hints that are set into the tail of a message.
func remedy(hints ...string) string {
	hints = slices.DeleteFunc(hints, func(hint string) bool { return hint == "" })
	if len(hints) == 0 {
		return ""
	}
	return "; " + strings.Join(hints, ", or ")
}

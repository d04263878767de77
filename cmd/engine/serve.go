package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/server"
)

const (
	tokenVariable      = "DESKHAND_TOKEN"
	adminTokenVariable = "DESKHAND_ADMIN_TOKEN"
)

func (a *app) serveCommand() *cobra.Command {
	var options server.Options
	var gate gateFlags
	var exitWithStdin, temporary bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve an OpenAI-style endpoint, MCP and the approval page over HTTP",
		Long: `Serve the agents at /v1/chat/completions, computer_use at /mcp, private desktops
at /v1/desktops, and a page at / on which you answer their requests.

DESKHAND_TOKEN opens chat, models, MCP and desktops. DESKHAND_ADMIN_TOKEN opens the
page, approvals, sessions, events and metrics. One that is unset is made up: the first
is printed, and in place of the second a link that opens the page once.`,
		Example: `  engine serve --agent opencode
  engine serve --agent opencode --computer --desktop private
  engine serve --fleet`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			if exitWithStdin {
				go func() {
					defer stop()
					_, _ = io.Copy(io.Discard, a.stdin) // However it ends, the parent has gone.
				}()
			}
			if temporary {
				dir, err := os.MkdirTemp("", "deskhand-")
				if err != nil {
					return err
				}
				defer os.RemoveAll(dir)
				a.settings.StateDir = dir
			}
			return a.serve(ctx, options, gate)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Computer, "computer", false, "Hand each conversation's agent the computer_use tool")
	flags.StringArrayVar(&options.Hosts, "allow-host", nil, "Answer to this host `NAME` as well as to localhost and IP addresses; repeatable")
	flags.StringArrayVar(&options.Workspaces, "allow-workspace", nil, "Let a client choose its agent's workspace within this `DIR`; repeatable")
	flags.DurationVar(&options.DrainTimeout, "drain-timeout", 10*time.Second, "On a signal, let requests finish for this `DURATION`")
	flags.BoolVar(&exitWithStdin, "exit-with-stdin", false, "Stop once stdin ends, as it does when the program that started this one dies")
	flags.BoolVar(&temporary, "temporary-state", false, "Use a new state directory, and remove it at the end")
	gate.add(cmd)
	return showSettings(cmd, stateSettings, "allow deny yolo", desktopSettings, agentSettings, optionSettings, "history warm-desktops listen")
}

func (a *app) serve(ctx context.Context, options server.Options, flags gateFlags) error {
	gate, err := a.openGate(ctx, flags)
	if err != nil {
		return err
	}
	adjustments := []func(*deskhand.Config){func(config *deskhand.Config) { confineByDefault(config, flags.options.Certs) }}
	if gate == nil {
		if err := a.requireConfinement(ctx); err != nil {
			return err
		}
	} else {
		defer gate.Close()
		var stop func()
		ctx, stop = untilDeposed(ctx, gate)
		defer stop()
		options.MaxSessions = a.settings.MaxSessions // The default suits one machine.
		adjustments = append(adjustments, func(config *deskhand.Config) { config.Fleet = gate })
	}

	// A standby listens only now, so that its clients have not waited at a door that was shut.
	listener, err := listen(a.settings.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()

	// The page answers from the queue, and with it the engine keeps input off the page.
	a.settings.Policy.Queue = true
	eng, err := a.startEngine(ctx, adjustments...)
	if err != nil {
		return err
	}
	defer a.closeEngine(eng)
	a.announcePending(ctx, eng)

	options.Token, options.AdminToken, options.Logger = os.Getenv(tokenVariable), os.Getenv(adminTokenVariable), a.log
	options.History = a.history(true)
	srv, err := server.New(eng.Engine, options)
	if err != nil {
		return usageErrorf("%w", err)
	}
	base := baseURL(listener.Addr().(*net.TCPAddr))
	a.listenForControl(eng, adminWithLinks(base, srv))
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		a.log.Warn("other machines can connect, and HTTP carries the tokens in the clear; put a TLS proxy in front", "listen", listener.Addr())
	}
	fmt.Fprint(a.stdout, serveBanner(base, srv, options, eng.Engine))
	if gate != nil {
		fmt.Fprint(a.stdout, gateBanner(gate))
	}
	if strings.TrimSpace(options.AdminToken) == "" && isTerminal(a.stdout) && !a.settings.Private() {
		fmt.Fprint(a.stdout, "Open the link now: a client can capture this terminal, and the link works for whoever is first.\n\n")
	}
	defer context.AfterFunc(ctx, func() { a.log.Info("stopping; a second signal stops at once") })()
	err = srv.Serve(ctx, listener)
	if errors.Is(context.Cause(ctx), errDeposed) {
		return errDeposed
	}
	return err
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if _, malformed := errors.AsType[*net.AddrError](err); malformed {
		return nil, usageErrorf("--listen: %q is not like 127.0.0.1:8765", address)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

func baseURL(addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		return "http://127.0.0.1:" + strconv.Itoa(addr.Port)
	}
	return "http://" + addr.String()
}

// serveBanner is for stdout, not the log. It shows a token only if that was made
// up, and never the admin token.
func serveBanner(base string, srv *server.Server, given server.Options, eng *deskhand.Engine) string {
	page := base + "/  (sign in with $" + adminTokenVariable + ")"
	if strings.TrimSpace(given.AdminToken) == "" {
		page = pageLink(base, srv) + "  (works once; 'engine page' prints another)"
	}
	token := "$" + tokenVariable
	if strings.TrimSpace(given.Token) == "" {
		token = srv.Token()
	}
	models := "no agents: add --agent NAME"
	if names := eng.Agents(); len(names) > 0 {
		models = "models: " + strings.Join(names, ", ")
	}
	return fmt.Sprintf("Serving on %s\n\n  Approvals  %s\n  OpenAI     %s/v1  (%s)\n  MCP        %s/mcp\n  API key    %s\n\n",
		base, page, base, models, base, token)
}

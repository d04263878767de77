package sim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/deskhand-engine/deskhand/sim/internal/cua"
)

const driverUsage = `A simulated cua-driver.

  manifest
  mcp [--socket S] [--embedded] [--grant G] [--no-overlay]
  serve --socket S [--permission-mode M] [--capability-manifest FILE] [--no-overlay]
  status --socket S
  stop --socket S
  call TOOL [JSON] [--socket S] [--screenshot-out-file FILE]`

// A commandLine holds the flags that matter to the simulation.
type commandLine struct {
	socket, mode, manifest string
	imageFile              string
	approved, bypass       bool
}

// flags returns a subcommand's flags, or nil if there is no such subcommand.
func (c *commandLine) flags(subcommand string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(subcommand, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	switch subcommand {
	case "manifest":
		return flags
	case "mcp":
		flags.StringArray("grant", nil, "")
	case "serve":
		flags.StringVar(&c.mode, "permission-mode", "standard", "")
		flags.StringVar(&c.manifest, "capability-manifest", "", "")
		flags.BoolVar(&c.approved, "approve-capability-manifest", false, "")
		flags.BoolVar(&c.bypass, "dangerously-bypass-approvals", false, "")
		flags.Bool("no-permissions-gate", false, "")
	case "call":
		flags.StringVar(&c.imageFile, "screenshot-out-file", "", "")
	case "status", "stop":
	default:
		return nil
	}
	flags.StringVar(&c.socket, "socket", "", "")
	flags.Bool("embedded", false, "")
	flags.Bool("no-overlay", false, "")
	return flags
}

func (p *process) command(args []string) {
	if len(args) == 0 || args[0] == "--help" || args[0] == "-h" {
		p.probe(Help, driverUsage)
		return
	}
	if args[0] == "--version" {
		p.print("cua-driver " + p.driver.version())
		return
	}
	var c commandLine
	flags := c.flags(args[0])
	if flags == nil {
		p.fail(exitUsage, "unknown command %q; try --help", args[0])
		return
	}
	if err := flags.Parse(args[1:]); errors.Is(err, pflag.ErrHelp) {
		p.probe(Help, driverUsage)
		return
	} else if err != nil {
		p.fail(exitUsage, "%v; try --help", err)
		return
	}
	switch args[0] {
	case "manifest":
		p.probe(Manifest, p.driver.manifest())
	case "mcp":
		p.mcp(c.socket)
	case "serve":
		if bounds, err := c.bounds(); err != nil {
			p.fail(exitUsage, "%v", err)
		} else {
			p.serve(c.socket, bounds)
		}
	case "status":
		if f, alive := p.pass(Status, nil); f.Kind == NoDaemon {
			p.noDaemon(c.socket)
		} else if alive {
			p.tell(c.socket, ping, "the daemon is running")
		}
	case "stop":
		p.tell(c.socket, halt, "the daemon is stopping")
	case "call":
		p.callOnce(&c, flags.Arg(0), cmp.Or(flags.Arg(1), "{}"))
	}
}

func (p *process) probe(step Step, output string) {
	switch f, _ := p.pass(step, nil); f.Kind {
	case Garbage, CannedReply:
		p.print(cmp.Or(f.Text, garbageLine))
	default:
		p.print(output)
	}
}

func (p *process) tell(socket string, verb verb, done string) {
	if _, err := p.ask(socket, errand{Verb: verb}); err != nil {
		p.noDaemon(socket)
		return
	}
	p.print(done)
}

func (d *Driver) version() (version string) {
	d.view(func(s *state) { version = s.Traits.Version })
	return version
}

// manifest names its command without a path, so that a host keeps the command
// line by which it found the simulator.
func (d *Driver) manifest() string {
	var subcommands []cua.Object
	for _, name := range []string{"manifest", "mcp", "serve", "status", "stop", "call"} {
		args := []cua.Object{}
		new(commandLine).flags(name).VisitAll(func(f *pflag.Flag) {
			args = append(args, cua.Object{"name": "--" + f.Name, "type": f.Value.Type()})
		})
		subcommands = append(subcommands, cua.Object{"name": name, "args": args})
	}
	return string(cua.Encode(cua.Object{
		"schema_version": "1", "binary_version": d.version(), "binary_path": "cua-driver",
		"mcp_invocation": cua.Object{"command": "cua-driver", "args": []string{"mcp"}},
		"subcommands":    subcommands,
	}))
}

// bounds checks a daemon's permission mode, and returns its limits, if it has any.
func (c *commandLine) bounds() (*cua.Bounds, error) {
	switch {
	case c.mode != "standard" && c.mode != "bounded" && c.mode != "unrestricted":
		return nil, fmt.Errorf("unknown permission mode %q", c.mode)
	case c.mode == "unrestricted" && !c.bypass:
		return nil, errors.New("unrestricted mode needs --dangerously-bypass-approvals")
	case c.mode != "bounded" && c.manifest == "":
		return nil, nil
	case c.manifest == "" || !c.approved:
		return nil, errors.New("give both --capability-manifest and --approve-capability-manifest")
	}
	var manifest struct {
		Allow     struct{ Tools []string }
		Resources struct{ Desktop struct{ Display bool } }
	}
	data, err := os.ReadFile(c.manifest)
	if err == nil {
		err = yaml.Unmarshal(data, &manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("read the capability manifest: %w", err)
	}
	if c.mode != "bounded" {
		return nil, nil
	}
	return &cua.Bounds{Tools: manifest.Allow.Tools, Display: manifest.Resources.Desktop.Display}, nil
}

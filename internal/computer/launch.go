package computer

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (t performer) LaunchApp(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.launchRequest, send: t.sendLaunch, finish: reportLaunch})
}

// launchRequest works round the Linux driver, which knows no bundle ids, and
// given URLs opens them in the default app, whatever app was named.
func (t *Tool) launchRequest(ctx context.Context, c *change, _ *driverio.Catalog) (Request, error) {
	a := &c.Action
	name, bundle, path, urls, arguments := a.App, a.BundleID, "", a.URLs, a.Arguments
	if t.OS == "linux" {
		urls, arguments = nil, slices.Concat(arguments, urls)
	}
	if t.OS == "linux" && bundle != "" {
		installed, err := t.apps(ctx)
		if err != nil {
			return Request{}, unsent(err)
		}
		i := slices.IndexFunc(installed, func(a app) bool { return strings.EqualFold(a.BundleID, bundle) })
		if i < 0 {
			return Request{}, notSent(m.CodeInvalidAction, "no installed app has the bundle id %.64q; list_apps shows them", bundle)
		}
		name, bundle, path = "", "", installed[i].launchPath
		if path == "" {
			name = installed[i].Name
		}
	}
	return Request{Tool: "launch_app", Args: func(args *Args) {
		for _, arg := range [][2]string{{"name", name}, {"bundle_id", bundle}, {"launch_path", path}} {
			if arg[1] != "" {
				args.Text(arg[0], arg[1])
			}
		}
		args.List("urls", urls)
		args.List("additional_arguments", arguments)
		if a.NewInstance {
			args.Bool("creates_new_application_instance", true)
		}
	}}, nil
}

// programOf is what a grant for a launch can be narrowed to. It is empty for any
// other action, and for a raw launch that leaves the driver a choice of programs.
func (t *Tool) programOf(c *change) string {
	if c.Kind != m.LaunchApp {
		return ""
	}
	name := cmp.Or(c.BundleID, c.App)
	if c.raw != nil {
		names := slices.Concat(appendTexts(nil, c.raw.args["launch_path"]), appendTexts(nil, c.raw.args["name"]), appendTexts(nil, c.raw.args["bundle_id"]))
		if len(names) != 1 || len(c.URLs) > 0 {
			return ""
		}
		name = names[0]
	}
	// On Linux a name such as "Text Editor" is an app's, unless its first word can be run.
	if words := strings.Fields(name); t.OS == "linux" && len(words) > 1 {
		if _, err := exec.LookPath(words[0]); err == nil {
			return words[0]
		}
	}
	return strings.TrimSpace(name)
}

func reportLaunch(_ context.Context, _ *change, reply driverio.Reply, res *m.Result) {
	if res.OK {
		launched := structure(reply)
		res.PID, res.Windows = int(number(launched.Get("pid"))), publicWindows(decodeWindows(launched))
	}
}

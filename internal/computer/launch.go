package computer

import (
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (t performer) LaunchApp(ctx context.Context, p *action.Plan) (m.Result, error) {
	return t.change(ctx, &change{Plan: p, build: t.launchRequest, finish: reportLaunch})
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

func reportLaunch(_ context.Context, _ *change, reply driverio.Reply, res *m.Result) {
	if res.OK {
		launched := structure(reply)
		res.PID, res.Windows = int(number(launched.Get("pid"))), publicWindows(decodeWindows(launched))
	}
}

package acpclient

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/acpclient/opencode"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// configureOpenCode returns the variables that make OpenCode ask. They rank above
// the user's configuration, so that is read first, to keep what it denies. known is
// false if it could not be.
func (l *Launcher) configureOpenCode(ctx context.Context, spec child.Spec, demands opencode.Demands) (env []string, known bool, err error) {
	settings := opencode.Settings{Permission: child.Getenv(spec.Env, opencode.PermissionVariable), Content: child.Getenv(spec.Env, opencode.ContentVariable)}
	var config gjson.Result
	if known = settings.Permission != ""; !known {
		spec.Env = child.Merge(spec.Env, []string{opencode.ContentVariable + "=" + settings.Marked()})
		if config, err = l.readOpenCodeConfig(ctx, spec); err != nil {
			return nil, false, err
		}
		known = opencode.HasMark(config)
	}
	for model, length := range opencode.ContextLengths(config) {
		l.contexts.Store(model, length)
	}
	settings = settings.Asking(config, demands)
	return []string{opencode.PermissionVariable + "=" + settings.Permission, opencode.ContentVariable + "=" + settings.Content}, known, nil
}

// acpInScript finds the subcommand in a command line that is given to a shell.
var acpInScript = regexp.MustCompile(`(opencode\S*\s+)acp\b`)

// readOpenCodeConfig asks OpenCode, which merges a dozen sources, some of them remote.
// There is no result if the command is a wrapper that takes no other subcommand.
func (l *Launcher) readOpenCodeConfig(ctx context.Context, spec child.Spec) (gjson.Result, error) {
	argv := slices.Clone(spec.Argv)
	switch at, script := slices.Index(argv, "acp"), slices.IndexFunc(argv, acpInScript.MatchString); {
	case spec.Program != nil:
		return gjson.Result{}, nil
	case at > 0:
		argv = append(argv[:at], "debug", "config")
		if slices.Contains(spec.Argv[at:], "--pure") {
			argv = append(argv, "--pure")
		}
	case script > 0:
		argv[script] = acpInScript.ReplaceAllString(argv[script], "${1}debug config")
	default:
		return gjson.Result{}, nil
	}
	spec.Argv = argv
	ctx, cancel := context.WithTimeout(ctx, l.profile.StartTimeout)
	defer cancel()
	result, err := l.host.Output(ctx, spec)
	printed := "\n" + string(result.Stdout)
	printed = printed[strings.LastIndex(printed, "\n{")+1:] // A plugin may print first.
	if err != nil || !result.Exit.Success() || !gjson.Valid(printed) {
		return gjson.Result{}, err
	}
	return gjson.Parse(printed), nil
}

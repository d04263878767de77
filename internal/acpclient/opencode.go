package acpclient

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/acpclient/opencode"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// configureOpenCode returns the variables that make OpenCode ask. They rank above
// the user's configuration, so that is read first, to keep what it denies.
func configureOpenCode(ctx context.Context, l *Launcher, spec child.Spec) (env []string, err error) {
	settings := opencode.Settings{Permission: child.Getenv(spec.Env, opencode.PermissionVariable), Content: child.Getenv(spec.Env, opencode.ContentVariable)}
	var config gjson.Result
	if settings.Permission == "" {
		if config, err = l.readOpenCodeConfig(ctx, spec); err != nil {
			return nil, err
		}
	}
	for model, length := range opencode.ContextLengths(config) {
		l.contexts.Store(model, length)
	}
	settings = settings.Asking(config)
	return []string{opencode.PermissionVariable + "=" + settings.Permission, opencode.ContentVariable + "=" + settings.Content}, nil
}

// readOpenCodeConfig asks OpenCode, which merges a dozen sources, some of them remote.
// There is no result if the command is a wrapper that takes no other subcommand.
func (l *Launcher) readOpenCodeConfig(ctx context.Context, spec child.Spec) (gjson.Result, error) {
	at := slices.Index(spec.Argv, "acp")
	if at < 1 || spec.Program != nil {
		return gjson.Result{}, nil
	}
	argv := slices.Concat(spec.Argv[:at], []string{"debug", "config"})
	if slices.Contains(spec.Argv[at:], "--pure") {
		argv = append(argv, "--pure")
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

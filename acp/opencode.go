package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/acp/internal/opencode"
	"github.com/deskhand-engine/deskhand/internal/text/redact"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// configureOpenCode returns the variables that make OpenCode ask. They rank above
// the user's configuration, so that is read first, to keep what it denies.
func configureOpenCode(ctx context.Context, l *Launcher, spec child.Spec) ([]string, error) {
	var config gjson.Result
	permission := child.Getenv(spec.Env, opencode.PermissionVariable)
	if at := slices.Index(spec.Argv, "acp"); permission == "" && at > 0 && spec.Program == nil {
		var err error
		if config, err = l.readOpenCodeConfig(ctx, spec, at); err != nil {
			return nil, err
		}
	}
	for model, length := range opencode.ContextLengths(config) {
		l.contexts.Store(model, length)
	}
	return []string{
		opencode.PermissionVariable + "=" + cmp.Or(permission, opencode.Permission(config)),
		opencode.ContentVariable + "=" + opencode.Content(config, child.Getenv(spec.Env, opencode.ContentVariable)),
	}, nil
}

// readOpenCodeConfig asks OpenCode, which merges a dozen sources, some of them remote.
// at is the place of the subcommand in spec.Argv.
func (l *Launcher) readOpenCodeConfig(ctx context.Context, spec child.Spec, at int) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, l.profile.StartTimeout)
	defer cancel()
	argv := slices.Concat(spec.Argv[:at], []string{"debug", "config"})
	if slices.Contains(spec.Argv[at:], "--pure") {
		argv = append(argv, "--pure")
	}
	spec.Argv = argv
	result, err := l.host.Output(ctx, spec)
	if err != nil {
		return gjson.Result{}, err
	}
	printed := "\n" + string(result.Stdout)
	printed = printed[strings.LastIndex(printed, "\n{")+1:] // A plugin may print first.
	if !result.Exit.Success() || !json.Valid([]byte(printed)) {
		return gjson.Result{}, fmt.Errorf("`opencode debug config` gave no configuration (%v), so what it denies is unknown; mend it, or set %s\nstderr: %.4096s",
			result.Exit, opencode.PermissionVariable, redact.Text(result.Stderr, credentials(spec.Env)...))
	}
	return gjson.Parse(printed), nil
}

package chat

import (
	"cmp"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const (
	modeHeader      = "X-Deskhand-Mode"
	effortHeader    = "X-Deskhand-Effort"
	optionHeader    = "X-Deskhand-Option"
	workspaceHeader = "X-Deskhand-Workspace"

	maxOptions = 32
)

// readChoices gives req what its headers choose. The engine sees to it that a
// mode which asks less needs a grant.
func (a *API) readChoices(header http.Header, req *messages.ChatRequest) *reply.Failure {
	req.Mode, req.Effort = header.Get(modeHeader), cmp.Or(header.Get(effortHeader), req.Effort)
	if list := strings.Join(header.Values(optionHeader), ","); list != "" {
		req.Options = map[string]string{}
		for item := range strings.SplitSeq(list, ",") {
			id, value, _ := strings.Cut(item, "=")
			id, value = strings.TrimSpace(id), strings.TrimSpace(value)
			if id == "" || value == "" || len(req.Options) == maxOptions {
				return invalid("%s takes up to %d of ID=VALUE, joined by commas; /v1/agents/AGENT/options lists them", optionHeader, maxOptions)
			}
			req.Options[id] = value
		}
	}
	var failure *reply.Failure
	if dir := header.Get(workspaceHeader); dir != "" {
		req.Workspace, failure = a.allowedWorkspace(dir)
	}
	return failure
}

// allowedWorkspace follows links first. A path that is missing gets the same
// answer as one that is not allowed, so that a client learns nothing of the disk.
func (a *API) allowedWorkspace(given string) (string, *reply.Failure) {
	if dir, err := filepath.EvalSymlinks(given); err == nil && filepath.IsAbs(given) {
		for _, root := range a.workspaces {
			if inside, err := filepath.Rel(root, dir); err == nil && filepath.IsLocal(inside) {
				return dir, nil
			}
		}
	}
	return "", &reply.Failure{
		Status: http.StatusForbidden, Code: "workspace_not_allowed",
		Message: workspaceHeader + " must be the absolute path of a directory within one that the server was given with --allow-workspace",
	}
}

// AgentOptions answers GET /v1/agents/{name}/options.
func (a *API) AgentOptions(w http.ResponseWriter, r *http.Request) {
	agent, _, failure := a.resolve(r.PathValue("name"))
	if failure != nil {
		failure.Send(w)
		return
	}
	options, err := agent.Options(r.Context())
	if err != nil {
		failureOf(err).Send(w)
		return
	}
	reply.JSON(w, map[string][]messages.AgentOption{"data": append([]messages.AgentOption{}, options...)})
}

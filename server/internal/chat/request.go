package chat

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const (
	conversationHeader = "X-Deskhand-Conversation"
	keyHeader          = "Idempotency-Key"
	maxHeaderValue     = 256
)

// request is a turn that a client asked for, in either dialect.
type request struct {
	messages.ChatRequest
	stream   bool
	warnings []messages.ChatWarning // about the request itself

	// These are set by address.
	agent *deskhand.Agent
	key   string
}

// decode reads the body of r into wire, and also returns it. what names the
// kind of request.
func decode(r *http.Request, what string, wire any) (gjson.Result, *reply.Failure) {
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, wire)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return gjson.Result{}, invalid("%s may not be a JSON %s", strings.TrimPrefix(wrong.Field, "ChatRequest."), wrong.Value)
	}
	if err != nil {
		return gjson.Result{}, invalid("the body is not a %s request: %v", what, err)
	}
	return gjson.ParseBytes(body), nil
}

// address completes req from the headers of r, and finds its agent.
func (a *API) address(r *http.Request, req *request) (failure *reply.Failure) {
	req.Conversation, req.key = r.Header.Get(conversationHeader), r.Header.Get(keyHeader)
	req.Owner, req.Run = guard.Owner(r), string(approval.Server)
	switch {
	case max(len(req.Conversation), len(req.key)) > maxHeaderValue:
		return invalid("%s and %s may each have %d bytes at most", conversationHeader, keyHeader, maxHeaderValue)
	case req.Model == "":
		return invalid("model is required; %s", a.onOffer())
	}
	if failure := a.readChoices(r.Header, &req.ChatRequest); failure != nil {
		return failure
	}
	req.agent, req.Model, failure = a.resolve(req.Model)
	return failure
}

// fingerprint tells requests apart by all that the agent would see. Stored keys
// depend on it, so a new field must add nothing while it has its default.
func (req *request) fingerprint() []byte {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q %q ", req.agent.Name(), req.Conversation, req.Workspace, req.Mode, req.Options)
	_ = json.NewEncoder(hash).Encode(req.ChatRequest) // It was decoded from JSON.
	return hash.Sum(nil)
}

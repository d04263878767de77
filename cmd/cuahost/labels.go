package main

import (
	"encoding/json"
	"sync"
)

const labelTaken = "session is not available to this transport"

// labelOwners gives each session label for good to the client that first used
// it, as the executable's daemon does. The library sees only one client.
type labelOwners struct{ byLabel sync.Map }

// refusal returns the result for a call with another client's label, or nil.
func (o *labelOwners) refusal(req request) []byte {
	var call struct {
		Name      string
		Arguments struct{ Session string }
	}
	if json.Unmarshal(req.Params, &call) != nil || call.Arguments.Session == "" {
		return nil
	}
	owner, _ := o.byLabel.LoadOrStore(call.Arguments.Session, req.Client)
	switch {
	case owner == req.Client:
		return nil
	case call.Name == "start_session":
		return toolFailure(labelTaken, `{"code":"session_unavailable"}`)
	}
	return toolFailure(labelTaken, `{"status":"refused","refusal":{"code":"session_ended","message":"`+labelTaken+`"}}`)
}

package port

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/messages"
)

// Reply answers a Command. Result says whether it succeeded.
type Reply struct {
	Result  messages.Result       `json:"result"`
	Catalog *driverclient.Catalog `json:"catalog,omitempty"`
	Info    messages.SessionInfo  `json:"info,omitzero"`
	Steps   []messages.Step       `json:"steps,omitempty"`
	Size    int64                 `json:"size,omitempty"`
	Data    []byte                `json:"data,omitempty"`
}

// Done is the reply to a command that has no result of its own.
func Done(err error) Reply {
	if err != nil {
		return Reply{Result: computer.Failed("", err)}
	}
	return Reply{Result: messages.Result{OK: true}}
}

// Failed is the reply to c when err kept it from a result.
func (c Command) Failed(err error) Reply { return Reply{Result: computer.Failed(c.Kind(), err)} }

// Kind is the action or the tool that c asks for, if any.
func (c Command) Kind() messages.Kind {
	switch {
	case c.Plan != nil:
		return c.Plan.Kind
	case c.Raw != nil:
		return raw.Kind(c.Raw.Tool)
	case c.Op == BeginUpload, c.Op == PutFile:
		return messages.PutFile
	case c.Op == GetFile:
		return messages.GetFile
	default:
		return ""
	}
}

// causes are the errors behind a Result that callers match with errors.Is.
// They travel by name, since an error cannot be encoded.
var causes = map[string]error{
	"cancelled":        context.Canceled,
	"deadline":         context.DeadlineExceeded,
	"may_still_land":   computer.ErrMayStillLand,
	"driver_closed":    driverclient.ErrClosed,
	"driver_not_sent":  driverclient.ErrNotSent,
	"driver_permanent": driverclient.ErrPermanent,
}

// replyFields is Reply without its methods.
type replyFields Reply

type replyJSON struct {
	replyFields
	Causes []string `json:"causes,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (r Reply) MarshalJSON() ([]byte, error) {
	wire := replyJSON{replyFields: replyFields(r)}
	for name, cause := range causes {
		if errors.Is(r.Result.Cause, cause) {
			wire.Causes = append(wire.Causes, name)
		}
	}
	return json.Marshal(wire)
}

// UnmarshalJSON implements json.Unmarshaler. It ignores a cause that it does not know.
func (r *Reply) UnmarshalJSON(data []byte) error {
	var wire replyJSON
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	*r = Reply(wire.replyFields)
	for _, name := range wire.Causes {
		r.Result.Cause = errors.Join(r.Result.Cause, causes[name])
	}
	return nil
}

package actors

import (
	"context"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// withDesktopNotes adds to a call's result what the session's private desktop
// has been kept from since the last one. To a model, a blocked host or a killed
// page would otherwise look like a site that is down.
type withDesktopNotes struct {
	call.Work[port.Reply]
	*sessionDeps
	config  *sessionConfig
	command port.Command
}

// Do implements call.Work.
func (w withDesktopNotes) Do(ctx context.Context) port.Reply {
	reply := w.Work.Do(ctx)
	desk := w.drivers.desktop.last(w.config)
	if desk == nil || !w.command.UsesScreen() || ctx.Err() != nil { // Nobody would read them.
		return reply
	}
	res := &reply.Result
	res.Notes = append(res.Notes, desk.TakeLimitsMet()...)
	res.BlockedHosts = desk.TakeBlocked()
	w.entered.Mask().All(&res.BlockedHosts) // A page can put a secret in a host's name.
	if len(res.BlockedHosts) > 0 {
		res.Notes = append(res.Notes, "blocked, since this desktop may reach only the hosts on its list: "+strings.Join(res.BlockedHosts, ", "))
	}
	for _, host := range res.BlockedHosts {
		err := w.workers.Gate.Store.Record(ctx, messages.JournalEntry{
			Time: time.Now(), Kind: messages.EntryBlocked, Session: w.id, Owner: w.config.Owner, CallID: w.command.CallID,
			Action: "connect", App: host, Outcome: messages.Refused,
		})
		if err != nil {
			w.log.Error("could not record a blocked host", "call", w.command.CallID, "err", err)
		}
	}
	return reply
}

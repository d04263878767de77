package actors

import (
	"context"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/internal/desktop"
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
	isRead := (w.command.Op == port.Act || w.command.Op == port.CallRaw) && ctx.Err() == nil // A file's transfer shows no notes.
	if desk == nil || !isRead {
		return reply
	}
	res := &reply.Result
	res.Notes = append(res.Notes, desk.TakeLimitsMet()...)
	res.BlockedHosts = w.recordBlocked(ctx, desk, w.config.Owner, w.command.CallID)
	if len(res.BlockedHosts) > 0 {
		res.Notes = append(res.Notes, "blocked, since this desktop may reach only the hosts on its list: "+strings.Join(res.BlockedHosts, ", "))
	}
	return reply
}

// recordBlocked journals and returns the hosts that desk was kept from since it was last called.
func (d *sessionDeps) recordBlocked(ctx context.Context, desk *desktop.Desktop, owner, callID string) []string {
	hosts := desk.TakeBlocked()
	d.entered.Mask().All(&hosts) // A page can put a secret in a host's name.
	for _, host := range hosts {
		err := d.workers.Gate.Store.Record(ctx, messages.JournalEntry{
			Time: time.Now(), Kind: messages.EntryBlocked, Session: d.id, Owner: owner, CallID: callID,
			Action: "connect", App: host, Outcome: messages.Refused,
		})
		if err != nil {
			d.log.Error("could not record a blocked host", "call", callID, "err", err)
		}
	}
	return hosts
}

// recordLastBlocked journals the hosts that were blocked after the session's last result.
func (d *sessionDeps) recordLastBlocked(config *sessionConfig) {
	if desk := d.drivers.desktop.last(config); desk != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		d.recordBlocked(ctx, desk, config.Owner, "")
	}
}

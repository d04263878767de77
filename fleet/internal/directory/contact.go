package directory

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/records"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
)

// tidyBeats is how often a node is searched for sessions that the gate has closed.
const tidyBeats = 20

// keepInTouch replaces each connection that ends, and counts the node's silence
// across them. It leaves the last one open, for the calls that a close cuts short.
func (d *Directory) keepInTouch(ctx context.Context, m *member, node records.Node) {
	beats := time.NewTicker(link.Beat(node.Lease))
	defer beats.Stop()
	greet := sync.OnceFunc(func() { close(m.greeted) })
	for silent, vacant := 0, 0; ctx.Err() == nil; {
		conn := d.endpoint.Dial(m.id, node.Address, link.Epoch(d.lastEpoch.Add(1)), node.Lease, handler{d})
		m.conn.Store(conn)
		// One that never came up is replaced only at a beat, or a refusal would make this spin.
		up, ended := conn.Up(), (<-chan struct{})(nil)
		for heard, open := uint64(0), true; open; {
			select {
			case <-up:
				up, ended = nil, conn.Done()
				silent, vacant = 0, 0
				d.setSilence(m, 0, false)
				greet()
				d.log.Info("a node is in touch", "node", m.id, "address", node.Address)
				d.running.Go(func() { d.keepTidy(ctx, m, conn, tidyBeats*link.Beat(node.Lease)) })
			case <-ended:
				d.log.Warn("a node is out of touch", "node", m.id, "address", node.Address)
				open = false
			case <-beats.C:
				if silent++; conn.Heard() != heard {
					heard, silent = conn.Heard(), 0
				}
				// A vacancy must be found twice running, and then stands until the node is heard.
				if silent < link.SilentBeats-1 || vacant < 2 && !conn.Misdialed() && !isVacant(ctx, node) {
					vacant = 0
				} else {
					vacant++
				}
				if silent >= link.SilentBeats {
					d.setSilence(m, time.Duration(silent)*link.Beat(node.Lease), vacant >= 2)
				} else {
					d.setSilence(m, 0, false)
				}
				open = ended != nil || !conn.HasEnded()
			case <-ctx.Done():
				return
			}
		}
	}
}

// setSilence also has the input of a node that falls silent wait for a capture,
// since its desktops go on unseen.
func (d *Directory) setSilence(m *member, silence time.Duration, vacated bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if silence > 0 && m.silence == 0 {
		d.log.Warn("a node is silent; its desktops are kept for its return", "node", m.id, "sessions", len(m.sessions), "for", m.record.Keep)
		doubt := fmt.Sprint(d.lastEpoch.Add(1))
		for _, id := range m.sessions {
			if s := d.sessions[id]; s != nil {
				s.doubt = doubt
			}
		}
	}
	if m.silence, m.vacated = silence, vacated; !vacated && d.members[m.id] == m {
		d.setDead(m, false)
	}
}

// isVacant reports whether a node's process seems to have ended: its address refuses
// a connection, or a proxy there hangs up. A node that is frozen or cut off does neither.
func isVacant(ctx context.Context, node records.Node) bool {
	wait := link.Beat(node.Lease) / 3
	conn, err := (&net.Dialer{Timeout: wait}).DialContext(ctx, "tcp", node.Address)
	if err != nil {
		return errors.Is(err, errRefused)
	}
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(wait)) // It fails only once conn is closed.
	_, err = conn.Read(make([]byte, 1))
	return err != nil && !errors.Is(err, os.ErrDeadlineExceeded)
}

// keepTidy ends the sessions that were closed, or never fully opened, while their node was out of reach.
func (d *Directory) keepTidy(ctx context.Context, m *member, conn *link.Conn, interval time.Duration) {
	for {
		answer, _ := wire.Call(ctx, conn, wire.KindList, struct{}{}) // After a failure it lists none.
		d.mu.Lock()
		strays := slices.DeleteFunc(answer.Held, func(held wire.Held) bool { return m.sessions[held.Scope] != "" })
		d.mu.Unlock()
		var closing errgroup.Group
		closing.SetLimit(maxAtOnce)
		for _, stray := range strays {
			closing.Go(func() error {
				_, err := wire.Call(ctx, conn, wire.KindCommand, wire.Command{Session: stray, Command: port.Command{Op: port.Close}})
				return err
			})
		}
		_ = closing.Wait() // The next round tries again.
		select {
		case <-time.After(interval):
		case <-conn.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

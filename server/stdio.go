package server

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/server/internal/admin"
	"github.com/deskhand-engine/deskhand/server/internal/mcptool"
)

// StdioOptions configure ServeStdio.
type StdioOptions struct {
	// Session replaces the session's options. Unless it names an approver or a
	// cron run, the host's user is asked about each input.
	Session deskhand.SessionOptions
	// Queue says that the engine's policy keeps requests pending, so that they
	// can also be answered by their id.
	Queue bool
	// Results is "text" for a host whose model should get only the text and the
	// picture, or "full" for a program. Default: it goes by the host's name.
	Results string
}

// ServeStdio gives the MCP host at the other end of in and out the
// computer_use tool of one session. It returns when in or ctx ends.
func ServeStdio(ctx context.Context, session *deskhand.Session, in io.Reader, out io.Writer, opts StdioOptions) error {
	results := mcptool.Results(opts.Results)
	if err := results.Check(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalidOptions, err)
	}
	if opts.Session.Approver == nil && opts.Session.Run != approval.Cron {
		opts.Session.Approver = mcptool.Approver()
	}
	if err := session.Configure(ctx, opts.Session); err != nil {
		return err
	}
	var following sync.WaitGroup
	defer following.Wait() // It ends with the context that Named is given.
	return mcptool.ServeStdio(ctx, session, in, out, mcptool.StdioOptions{Queue: opts.Queue, Results: results, Named: func(ctx context.Context, client string) {
		opts.Session.Client = cmp.Or(opts.Session.Client, client)
		_ = session.Configure(ctx, opts.Session) // The same options were just taken, and the session works without a name.
		following.Go(admin.HoldStdio(ctx, session, visible.Text(fmt.Sprintf("%.300s", opts.Session.Client)), opts.Session.Owner))
	}})
}

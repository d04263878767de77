package runner

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/deskhand-engine/deskhand"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/workload"
)

// client is the engine's side of a caller: a desktop session or a conversation.
type client interface {
	open(ctx context.Context) error
	do(ctx context.Context, call *history.Call) history.Result
	close(ctx context.Context) error
}

type desktopClient struct {
	engine  *deskhand.Engine
	id      string
	options deskhand.SessionOptions
	apps    []string    // by the workload's window number
	only    *m.Window   // if set, the driver may see no other, so a capture names it by its ids
	till    *tillClient // if set, it makes the calls
	session *deskhand.Session
}

func (c *desktopClient) open(ctx context.Context) error {
	return despiteFaults(func() (err error) {
		c.session, err = c.engine.Session(c.id)
		if err != nil {
			return err
		}
		return c.session.Configure(ctx, c.options)
	})
}

func (c *desktopClient) close(context.Context) error { return c.session.Close() }

func (c *desktopClient) do(ctx context.Context, call *history.Call) history.Result {
	if c.till != nil {
		return c.till.do(ctx, c.session, call)
	}
	var res m.Result // It holds all that the error would.
	if call.Raw {
		res, _ = c.session.Call(ctx, workload.Raw(call))
	} else {
		action := workload.Action(call, c.apps[call.Window])
		if c.only != nil && action.Kind == m.Capture {
			action.App, action.PID, action.WindowID = "", c.only.PID, c.only.WindowID
		}
		res, _ = c.session.Do(ctx, action)
	}
	return history.Summarize(&res)
}

// revoke allows for a yes that came too late to make a grant.
func (c *desktopClient) revoke(grant history.Grant) error {
	held := m.Grant{Key: grant.Key, App: grant.App}
	if grant.Answer == m.AnswerSession {
		held.Session = c.id
	}
	err := despiteFaults(func() error { return c.engine.Revoke(context.Background(), held) })
	if !errors.Is(err, deskhand.ErrNotFound) {
		return err
	}
	return nil
}

// signal kills or stops the session's driver, and reports whether it had one.
func (c *desktopClient) signal(act nemesis.Act, thawAfter time.Duration) bool {
	before, _ := c.session.Info(context.Background())
	if before.DriverPID == 0 {
		return false
	}
	driver, err := os.FindProcess(before.DriverPID)
	if err != nil {
		return false
	}
	// If the engine still has the driver now, then its pid had gone to nobody
	// else when the handle was taken.
	if now, _ := c.session.Info(context.Background()); now.DriverPID != before.DriverPID {
		_ = driver.Release()
		return false
	}
	if act == nemesis.Freeze {
		return freeze(driver, thawAfter)
	}
	defer func() { _ = driver.Release() }()
	return driver.Kill() == nil
}

type agentClient struct {
	agent        *deskhand.Agent
	conversation string
}

func (c *agentClient) open(context.Context) error { return nil }

func (c *agentClient) close(ctx context.Context) error {
	return despiteFaults(func() error { return c.agent.EndConversation(ctx, c.conversation) })
}

func (c *agentClient) do(ctx context.Context, call *history.Call) history.Result {
	req := m.ChatRequest{Messages: []m.ChatMessage{{Role: "user", Content: promptFor(call)}}}
	if call.Conversation {
		req.Conversation = c.conversation
	}
	var resp *m.ChatResponse
	var err error
	if call.Stream {
		resp, err = c.agent.Stream(ctx, req, func(m.ChatChunk) error { return nil })
	} else {
		resp, err = c.agent.Chat(ctx, req)
	}
	if err == nil {
		return history.Result{CallID: resp.Report.CallID, OK: true, Outcome: m.Delivered, Message: resp.Message().Content}
	}
	res := history.Result{Message: err.Error()}
	if failure, typed := errors.AsType[*m.ChatError](err); typed {
		res.CallID, res.Outcome, res.Code = failure.CallID, failure.Outcome, m.Code(failure.Code)
	}
	return res
}

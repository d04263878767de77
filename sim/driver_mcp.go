package sim

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim/internal/cua"
)

const (
	maxRequest = 64 << 20
	readBuffer = 512 // small, because thousands of drivers may sit idle

	codeParse         = -32700
	codeNoSuchMethod  = -32601
	codeInvalidParams = -32602
	codeInternal      = -32603
)

// A server speaks MCP on a process's streams, one request at a time.
type server struct {
	*process
	socket string // of the daemon that runs the tools; empty if this process does
	traits cua.Traits
	in     *bufio.Reader
	listed bool // the handshake is over

	id, previousID string   // of the request in hand and the one before, as JSON
	call           *request // nil unless the request in hand is a tool call
}

func (p *process) mcp(socket string) {
	if _, alive := p.pass(Launch, nil); !alive {
		return
	}
	s := &server{process: p, socket: socket, in: bufio.NewReaderSize(p.stdin, readBuffer)}
	if socket == "" {
		s.traits = p.boot(nil)
	} else if answer, err := p.ask(socket, errand{Verb: ping}); err != nil || json.Unmarshal(answer, &s.traits) != nil {
		p.noDaemon(socket)
	} else if !s.traits.Old() {
		defer p.followDaemon(socket)()
	}
	for p.ctx.Err() == nil {
		line, err := s.readLine()
		if err != nil {
			if p.ctx.Err() == nil {
				p.shutdown()
			}
			return
		}
		s.handle(string(line))
	}
}

func (s *server) readLine() ([]byte, error) {
	var line []byte
	for len(line) <= maxRequest {
		part, err := s.in.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case errors.Is(err, os.ErrDeadlineExceeded): // see interruptRead
			s.setReadDeadline(time.Time{})
			if s.listed {
				if _, alive := s.pass(BeforeRead, nil); !alive {
					return nil, s.ctx.Err()
				}
			}
		default:
			return line, err
		}
	}
	s.fail(1, "a request is longer than %d bytes", maxRequest)
	return nil, bufio.ErrTooLong
}

func (s *server) handle(line string) {
	s.call = nil
	if !gjson.Valid(line) {
		s.id = "null"
		s.send(rpcError(codeParse, "Parse error"))
		return
	}
	id, method, params := gjson.Get(line, "id"), gjson.Get(line, "method"), gjson.Get(line, "params")
	if !id.Exists() || !method.Exists() {
		return // notifications are ignored, cancellations too
	}
	s.previousID, s.id = s.id, strings.Clone(id.Raw)
	switch method.Str {
	case "initialize":
		s.initialize()
	case "tools/list":
		s.listTools(params.Get("cursor").Str)
	case "tools/call":
		s.callTool(params)
	default:
		s.send(rpcError(codeNoSuchMethod, "Method not found: "+method.Str))
	}
}

func (s *server) initialize() {
	if f, alive := s.pass(Initialize, nil); alive && !s.preempt(f) {
		s.send(rpcResult(cua.Encode(cua.Object{
			"protocolVersion": "2025-06-18",
			"capabilities":    cua.Object{"tools": cua.Object{}},
			"serverInfo":      cua.Object{"name": "cua-driver", "title": "simulator", "version": s.traits.Version},
		})))
	}
}

func (s *server) listTools(cursor string) {
	f, alive := s.pass(ListTools, nil)
	if !alive || s.preempt(f) {
		return
	}
	tools := s.traits.Tools()
	from, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || from < 0 || from >= len(tools) {
		s.send(rpcError(codeInvalidParams, "Unknown cursor"))
		return
	}
	to := len(tools)
	s.driver.view(func(st *state) {
		if st.PageSize > 0 {
			to = min(to, from+st.PageSize)
		}
	})
	page := cua.Object{"tools": tools[from:to], "capability_version": "1"}
	switch {
	case f.Kind == RepeatCursor:
		page["nextCursor"] = strconv.Itoa(from)
	case to < len(tools):
		page["nextCursor"] = strconv.Itoa(to)
	default:
		s.listed = true
	}
	s.send(rpcResult(cua.Encode(page)))
}

func (s *server) callTool(params gjson.Result) {
	s.listed = true
	s.call = s.receive(params.Get("name").Str, params.Get("arguments").Raw, false)

	before := s.draw(BeforeEffect, s.call)
	var body []byte
	if s.socket != "" && before.Kind.belongsToDaemon() {
		body = s.relay(perform, before)
	} else if !s.suffer(before, s.call) || s.preempt(before) {
		return
	} else if s.socket != "" {
		body = s.relay(perform, planned{})
	} else {
		body = rpcResult(s.execute(s.call))
	}
	if s.ctx.Err() != nil {
		return
	}

	after := s.draw(AfterEffect, s.call)
	if s.socket != "" && after.Kind.belongsToDaemon() {
		body = s.relay(ping, after)
	} else if !s.suffer(after, s.call) || s.preempt(after) {
		return
	}
	if after.Kind == RepeatedID {
		s.write(rpcFrame(cmp.Or(s.previousID, s.id), body))
		s.write(rpcFrame(s.id, body))
	}
	s.send(body)
}

// relay has the daemon suffer f and then do as the verb says.
func (s *server) relay(verb verb, f planned) []byte {
	answer, err := s.ask(s.socket, errand{Verb: verb, Call: s.call, Fault: f})
	if err != nil {
		if !s.traits.Old() {
			s.lostDaemon()
		}
		return rpcError(codeInternal, "daemon transport error: "+err.Error())
	}
	if text := gjson.GetBytes(answer, "content.0.text").Str; gjson.GetBytes(answer, "isError").Bool() && cua.IsRejection(text) {
		answer = cua.Encode(s.traits.Rejection(text))
	}
	return rpcResult(answer)
}

package mcptool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

func onBothProtocols(t *testing.T, test func(t *testing.T, protocol string)) {
	for _, protocol := range []string{oldProtocol, roundTripProtocol} {
		t.Run(protocol, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, protocol) }) })
	}
}

func TestCaptureHasTextImageAndStructure(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, protocol string) {
		r := newRig(t, approval.Policy{}).connect(protocol, nil)
		if r.client.InitializeResult().Instructions != deskhand.ComputerTool().Guidance {
			t.Error("the instructions are not the tool's guidance")
		}
		out := r.call(params(`{"action":"capture","app":"Mousepad"}`))
		res := r.structured(out)
		if len(out.Content) != 2 || res.Image != nil || len(res.Elements) == 0 || res.Outcome != messages.Delivered {
			t.Fatalf("got %d blocks and %+v", len(out.Content), res)
		}
		if text := out.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, `"File"`) {
			t.Errorf("the text lacks the elements: %s", text)
		}
		if size, err := png.DecodeConfig(bytes.NewReader(out.Content[1].(*mcp.ImageContent).Data)); err != nil || size.Width != res.Width {
			t.Errorf("the image is %+v, %v; want a PNG %d wide", size, err, res.Width)
		}
		if res := r.structured(r.call(&mcp.CallToolParams{Name: "computer_use"})); res.Code != messages.CodeInvalidAction {
			t.Errorf("no arguments: %+v", res)
		}
	})
}

func TestEachInputIsAskedOnceAndSentOnce(t *testing.T) {
	for name, c := range map[string]struct {
		action, answer string
		asks, clicks   int
	}{
		"click":             {clickName, "once", 1, 1},
		"bare accept":       {`{"action":"batch","steps":[` + clickName + `,` + clickName + `]}`, "", 2, 2},
		"bring to front":    {`{"action":"click","element":0,"delivery_mode":"foreground","bring_to_front":true}`, "once", 2, 1},
		"batch":             {`{"action":"batch","steps":[` + clickName + `,` + clickName + `,` + clickName + `]}`, "once", 3, 3},
		"batch for session": {`{"action":"batch","steps":[` + clickName + `,` + clickName + `]}`, "session", 1, 2},
		"prepare":           {`{"action":"batch","steps":[` + clickName + `,{"action":"type","element":1,"text":"a"},` + clickName + `]}`, "session:prepare", 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			onBothProtocols(t, func(t *testing.T, protocol string) {
				var asked []string
				r := newRig(t, approval.Policy{}).connect(protocol, answering(func(form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
					if schema := fmt.Sprint(form.RequestedSchema); !strings.Contains(schema, "enum:[session:prepare once ") {
						t.Errorf("cua:prepare is not offered first: %s", schema)
					}
					asked = append(asked, form.Message)
					return accept(c.answer), nil
				}))
				res := r.do(c.action)
				if clicks := len(r.driver.Requests("click")); !res.OK || len(asked) != c.asks || clicks != c.clicks {
					t.Fatalf("asked %q and clicked %d times: %+v", asked, clicks, res)
				}
				if !strings.Contains(asked[0], "Click field “Name”") || !strings.Contains(asked[0], `"Sign up"`) {
					t.Errorf("the question does not name the target: %s", asked[0])
				}
			})
		})
	}
}

func TestAnythingButAYesIsADenial(t *testing.T) {
	for name, reply := range map[string]*mcp.ElicitResult{
		"deny":    accept("deny"),
		"decline": {Action: "decline", Content: map[string]any{"answer": "once"}},
		"cancel":  {Action: "cancel"},
	} {
		t.Run(name, func(t *testing.T) {
			onBothProtocols(t, func(t *testing.T, protocol string) {
				r := newRig(t, approval.Policy{}).connect(protocol, answering(func(*mcp.ElicitParams) (*mcp.ElicitResult, error) { return reply, nil }))
				if res := r.do(clickName); res.Code != messages.CodeApprovalDenied || res.Outcome != messages.NotSent ||
					strings.Contains(res.Message, "--queue") != (reply.Action != "accept") {
					t.Errorf("got %+v", res)
				}
				r.wantEffects(0)
			})
		})
	}
}

func TestOnlyADeclineThatAPersonGaveEndsAQueuedRequest(t *testing.T) {
	for delay, effects := range map[time.Duration]int{0: 1, 5 * time.Second: 0} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, approval.Policy{Queue: true}).connect(oldProtocol, answering(func(*mcp.ElicitParams) (*mcp.ElicitResult, error) {
				time.Sleep(delay)
				return &mcp.ElicitResult{Action: "decline"}, nil
			}))
			later := time.AfterFunc(time.Minute, func() {
				r.engine.Answer(t.Context(), r.pending()[0].ID, messages.Decision{Answer: messages.AnswerOnce})
			})
			defer later.Stop()
			if res := r.do(clickName); res.OK != (effects == 1) || strings.Contains(res.Message, "--queue") {
				t.Errorf("a decline after %v gave %+v", delay, res)
			}
			r.wantEffects(effects)
		})
	}
}

func TestResultsFitTheHost(t *testing.T) {
	for _, c := range []struct {
		client              string
		results             Results
		structured, isError bool
	}{
		{"mine", "", true, true}, {"mine", ResultsText, false, false},
		{"mcp", ResultsAuto, false, false}, {"mcp", ResultsFull, true, true},
		{"claude-code", "", false, true},
	} {
		mistake, outage := toolResult(deskhand.Result{Code: messages.CodeElementNotFound}), toolResult(deskhand.Result{Code: messages.CodeDriverUnavailable})
		traitsOf(c.client, c.results).fit(mistake)
		traitsOf(c.client, c.results).fit(outage)
		if (mistake.StructuredContent != nil) != c.structured || mistake.IsError != c.isError || !outage.IsError {
			t.Errorf("%+v gets %+v and %+v", c, mistake, outage)
		}
	}
}

func TestClientThatCannotElicitIsToldAtOnce(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, protocol string) {
		r := newRig(t, approval.Policy{}).connect(protocol, nil)
		began := time.Now()
		res := r.do(clickName)
		if res.Code != messages.CodeApprovalUnavailable || !strings.Contains(res.Message, "--queue") || time.Since(began) > 0 {
			t.Errorf("after %v: %+v", time.Since(began), res)
		}
		r.wantEffects(0)
	})
}

func TestQueuedCallReportsProgressUntilAnswered(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, protocol string) {
		var notices atomic.Int32
		r := newRig(t, approval.Policy{Queue: true}).connect(protocol, &mcp.ClientOptions{
			ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { notices.Add(1) },
		})
		time.AfterFunc(5*progressInterval/2, func() {
			r.engine.Answer(t.Context(), r.pending()[0].ID, messages.Decision{Answer: messages.AnswerOnce})
		})
		click := params(clickName)
		click.SetProgressToken("p")
		res := r.structured(r.call(click))
		time.Sleep(time.Minute)
		if !res.OK || notices.Load() != 2 {
			t.Errorf("%d notices, then %+v", notices.Load(), res)
		}
		r.wantEffects(1)
	})
}

func TestLateApprovalSendsNothingForACallerThatHasGone(t *testing.T) {
	for _, how := range []string{"cancel", "disconnect"} {
		t.Run(how, func(t *testing.T) {
			onBothProtocols(t, func(t *testing.T, protocol string) {
				r := newRig(t, approval.Policy{Queue: true}).connect(protocol, answering(func(*mcp.ElicitParams) (*mcp.ElicitResult, error) {
					<-t.Context().Done()
					return accept("once"), nil
				}))
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				go r.client.CallTool(ctx, params(clickName))
				synctest.Wait()
				id := r.pending()[0].ID
				if how == "cancel" {
					cancel()
				} else {
					r.in.Close()
				}
				synctest.Wait()
				if err := r.engine.Answer(t.Context(), id, messages.Decision{Answer: messages.AnswerOnce}); !errors.Is(err, deskhand.ErrNotFound) {
					t.Errorf("the late answer gave %v", err)
				}
				synctest.Wait()
				r.wantEffects(0)
			})
		})
	}
}

// parked leaves a click between rounds, and returns the request that answers it.
func parked(t *testing.T) (*rig, *mcp.CallToolParams) {
	options := answering(nil)
	options.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	r := newRig(t, approval.Policy{}).connect(roundTripProtocol, options)
	again := params(clickName)
	again.RequestState = r.call(params(clickName)).RequestState
	again.InputResponses = mcp.InputResponseMap{inputName: accept("once")}
	if len(again.RequestState) < 26 || len(r.pending()) != 1 {
		t.Fatalf("state %q, pending %+v", again.RequestState, r.pending())
	}
	return r, again
}

func TestRoundStateIsGoodOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, again := parked(t)
		if res := r.structured(r.call(again)); !res.OK {
			t.Errorf("got %+v", res)
		}
		if _, err := r.client.CallTool(t.Context(), again); err == nil || !strings.Contains(err.Error(), "sent nothing") {
			t.Errorf("a second use gave %v", err)
		}
		r.wantEffects(1)
	})
}

func TestAnswerWithoutAStateApprovesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, again := parked(t)
		denied := *again
		denied.InputResponses = nil
		if res := r.structured(r.call(&denied)); res.Code != messages.CodeApprovalDenied {
			t.Errorf("a round without an answer gave %+v", res)
		}
		again.RequestState = ""
		if out := r.call(again); !out.NeedsInput() {
			t.Errorf("an answer to no question gave %+v", out)
		}
		r.wantEffects(0)
	})
}

func TestParkedCallEnds(t *testing.T) {
	for name, end := range map[string]func(*rig, *mcp.CallToolParams){
		"with its client": func(r *rig, _ *mcp.CallToolParams) { r.in.Close(); <-r.stopped },
		"with its approval": func(r *rig, again *mcp.CallToolParams) {
			time.Sleep(6 * time.Minute)
			if res := r.structured(r.call(again)); res.Code != messages.CodeApprovalTimeout {
				r.Errorf("got %+v", res)
			}
		},
		"and is forgotten": func(r *rig, again *mcp.CallToolParams) {
			time.Sleep(6*time.Minute + keepResult)
			if _, err := r.client.CallTool(r.Context(), again); err == nil {
				r.Error("the state has not expired")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, again := parked(t)
				end(r, again)
				synctest.Wait()
				if pending := r.pending(); len(pending) != 0 {
					t.Errorf("still pending: %+v", pending)
				}
				r.wantEffects(0)
			})
		})
	}
}

func TestBadLinesAreAnsweredAndNoRequestIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, approval.Policy{})
		go func() {
			defer r.in.Close()
			io.WriteString(r.in, "\ufeff"+`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}`+
				"\r\n\r\nhello\n[]\n"+`{"id":7,"method":"ping"}`+"\n"+strings.Repeat("x", maxLine+1)+"\n"+`{"jsonrpc":"2.0","id":"last","method":"tools/list"}`)
		}()
		out, _ := io.ReadAll(r.out)
		var got []string
		for line := range strings.Lines(string(out)) {
			got = append(got, gjson.Get(line, "[id,error.code,result.tools.0.name]").Raw)
		}
		slices.Sort(got)
		if want := []string{`["last","computer_use"]`, `[-32600]`, `[-32600]`, `[-32700]`, `[1]`, `[7,-32600]`}; !slices.Equal(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestCancelledRequestGetsNoReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, approval.Policy{})
		go func() {
			defer r.in.Close()
			for _, message := range []string{
				`"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}`,
				`"id":2,"method":"tools/call","params":{"name":"computer_use","arguments":{"action":"wait","seconds":10}}`,
				`"method":"notifications/cancelled","params":{"requestId":2}`,
				`"id":3,"method":"ping"`,
			} {
				io.WriteString(r.in, `{"jsonrpc":"2.0",`+message+"}\n")
				synctest.Wait()
			}
		}()
		out, _ := io.ReadAll(r.out)
		if ids := gjson.GetBytes(out, "..#.id").Raw; ids != "[1,3]" {
			t.Errorf("the replies have the ids %s", ids)
		}
	})
}

func FuzzScreen(f *testing.F) {
	f.Add("\ufeff{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\r\n\n{]\n[1]")
	f.Fuzz(func(t *testing.T, input string) {
		var passed, refused strings.Builder
		if err := newWire(&refused).screen(strings.NewReader(input), &passed); !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		for line := range strings.Lines(passed.String() + refused.String()) {
			if !gjson.Valid(line) || !gjson.Parse(line).IsObject() {
				t.Errorf("not a message: %q", line)
			}
		}
	})
}

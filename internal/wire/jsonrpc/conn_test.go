package jsonrpc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// TestMain also plays a real child, which echoes params and exits when told.
func TestMain(m *testing.M) {
	if os.Getenv("JSONRPC_TEST_CHILD") == "" {
		goleak.VerifyTestMain(m)
	}
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadBytes('\n')
		f, _ := classify(line)
		if err != nil || f.method.Text() == "crash" {
			os.Exit(7)
		}
		fmt.Printf("chatter\n{\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":%s}\n", f.id, f.params)
		if f.method.Text() == "last" {
			os.Exit(0)
		}
	}
}

// peer is the child's side of a connection, worked by the test.
type peer struct {
	stdin  io.ReadCloser
	lines  *bufio.Reader
	stdout io.WriteCloser
	exit   chan int
}

func (p *peer) say(lines ...string) { io.WriteString(p.stdout, strings.Join(lines, "\n")+"\n") }

func (p *peer) hear() string {
	line, _ := p.lines.ReadString('\n')
	return strings.TrimSuffix(line, "\n")
}

func connect(t *testing.T, spec child.Spec, options Options) *Conn {
	host := child.NewHost()
	t.Cleanup(host.Close)
	process, err := host.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	return New(process, options)
}

// withPeer runs a test on a fake clock, with request 1 written and unanswered.
func withPeer(t *testing.T, options Options, test func(*testing.T, *Conn, *peer, *Pending)) {
	synctest.Test(t, func(t *testing.T) {
		p := &peer{exit: make(chan int)}
		conn := connect(t, child.Spec{Program: func(ctx context.Context, _, _ []string, stdin io.ReadCloser, stdout, _ io.WriteCloser) int {
			p.stdin, p.lines, p.stdout = stdin, bufio.NewReader(stdin), stdout
			p.hear()
			select {
			case code := <-p.exit:
				return code
			case <-ctx.Done():
				return 0
			}
		}}, options)
		first, err := conn.Send(t.Context(), "first")
		if err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		test(t, conn, p, first)
	})
}

func TestWhatIsWritten(t *testing.T) {
	withPeer(t, Options{}, func(t *testing.T, c *Conn, p *peer, _ *Pending) {
		go func() {
			c.Send(t.Context(), "a", []byte("{\r\n\"k\":"), []byte("1}"))
			c.Notify(t.Context(), "b\"")
			c.Reply(t.Context(), []byte(`"x"`), nil)
			c.ReplyError(t.Context(), []byte(`5`), &Error{Code: CodeInvalidParams, Message: "no", Data: []byte(`[1]`)})
		}()
		for _, want := range []string{
			`{"jsonrpc":"2.0","id":2,"method":"a","params":{"k":1}}`,
			`{"jsonrpc":"2.0","method":"b\""}`,
			`{"jsonrpc":"2.0","id":"x","result":null}`,
			`{"jsonrpc":"2.0","id":5,"error":{"code":-32602,"message":"no","data":[1]}}`,
		} {
			if got := p.hear(); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	})
}

func TestNoiseIsSkippedAndCounted(t *testing.T) {
	withPeer(t, Options{Strict: true}, func(t *testing.T, c *Conn, p *peer, first *Pending) {
		p.say("", "banner", `{"level":"info"}`,
			`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"parse"}}`,
			`{"jsonrpc":"2.0","id":99,"result":"unknown id"}`,
			`{"jsonrpc":"2.0","id":1}`,
			`glued{"jsonrpc":"2.0","id":1,"result":"right","error":null}`,
			`{"jsonrpc":"2.0","id":1,"result":"repeated"}`)
		synctest.Wait()
		if result, err := first.Result(); string(result) != `"right"` || err != nil || c.Noise() != 7 || c.Err() != nil {
			t.Errorf("result %s, %v; noise %d; connection %v", result, err, c.Noise(), c.Err())
		}
	})
}

func TestErrorAnswer(t *testing.T) {
	withPeer(t, Options{}, func(t *testing.T, _ *Conn, p *peer, first *Pending) {
		p.say(`{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"log in","data":{"a":1}}}`)
		_, err := first.Result()
		if answer, ok := errors.AsType[*Error](err); !ok || answer.Code != -32000 || answer.Message != "log in" || string(answer.Data) != `{"a":1}` {
			t.Errorf("error = %#v", err)
		}
	})
}

func TestHowAConnectionEnds(t *testing.T) {
	const half = `{"jsonrpc":"2.0","id":1,"res`
	for name, test := range map[string]struct {
		act    func(*Conn, *peer)
		broken bool
		says   string
	}{
		"exit":          {func(_ *Conn, p *peer) { p.exit <- 3 }, false, "exit status 3"},
		"closed stdout": {func(_ *Conn, p *peer) { p.stdout.Close() }, false, "closed its output"},
		"half a frame":  {func(_ *Conn, p *peer) { io.WriteString(p.stdout, half); p.exit <- 1 }, true, "cut short"},
		"broken frame":  {func(_ *Conn, p *peer) { p.say(half) }, true, "not JSON"},
		"oversized":     {func(_ *Conn, p *peer) { p.say(strings.Repeat("x", 1001)) }, true, "limit of 1000 bytes"},
		"our reason":    {func(c *Conn, _ *peer) { c.Fail(errors.New("enough")); c.Close() }, false, "enough"},
	} {
		t.Run(name, func(t *testing.T) {
			closed := make(chan error, 2)
			options := Options{Strict: true, MaxFrame: 1000, OnClose: func(err error) { closed <- err }}
			withPeer(t, options, func(t *testing.T, c *Conn, p *peer, first *Pending) {
				test.act(c, p)
				_, err := first.Result()
				if !errors.Is(err, ErrClosed) || errors.Is(err, ErrNotSent) || errors.Is(err, ErrBroken) != test.broken || !strings.Contains(err.Error(), test.says) {
					t.Errorf("the pending call got %v", err)
				}
				<-c.Done()
				if _, err := c.Send(t.Context(), "next"); !errors.Is(err, ErrNotSent) || !errors.Is(err, ErrClosed) {
					t.Errorf("the next call got %v", err)
				}
				if synctest.Wait(); len(closed) != 1 || !errors.Is(<-closed, err) {
					t.Error("OnClose was not called once with that reason")
				}
			})
		})
	}
}

func TestUnsentLeavesTheConnectionUsable(t *testing.T) {
	withPeer(t, Options{MaxFrame: 100}, func(t *testing.T, c *Conn, p *peer, _ *Pending) {
		var callers sync.WaitGroup
		for i, params := range []string{`{}`, `{}`, `{"cut":`, `"` + strings.Repeat("x", 100) + `"`} {
			callers.Go(func() { // one blocks in the write, and the others behind it
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i+1)*time.Second)
				defer cancel()
				if _, err := c.Send(ctx, "m", []byte(params)); !errors.Is(err, ErrNotSent) || errors.Is(err, ErrClosed) {
					t.Errorf("%s: %v", params, err)
				}
			})
		}
		callers.Wait()
		go c.Notify(t.Context(), "clean")
		if line := p.hear(); line != `{"jsonrpc":"2.0","method":"clean"}` || len(c.pending) != 1 {
			t.Errorf("next line %s; %d pending", line, len(c.pending))
		}
	})
}

func TestDeadlineBoundsTheWriteAndTheWaitForItsTurn(t *testing.T) {
	withPeer(t, Options{}, func(t *testing.T, c *Conn, _ *peer, _ *Pending) {
		var callers sync.WaitGroup
		for _, limit := range []time.Duration{time.Minute, time.Second} { // the first blocks in the write
			callers.Go(func() {
				deadline := time.Now().Add(limit)
				ctx, cancel := context.WithDeadline(t.Context(), deadline)
				defer cancel()
				_, err := c.Send(ctx, "m")
				if !errors.Is(err, ErrNotSent) || !errors.Is(err, context.DeadlineExceeded) || !time.Now().Equal(deadline) {
					t.Errorf("%v after the deadline: %v", time.Since(deadline), err)
				}
			})
			synctest.Wait()
		}
		callers.Wait()
	})
}

func TestPartialWriteIsNotUnsentAndEndsTheConnection(t *testing.T) {
	withPeer(t, Options{}, func(t *testing.T, c *Conn, p *peer, first *Pending) {
		go p.stdin.Read(make([]byte, 5))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := c.Send(ctx, "m"); errors.Is(err, ErrNotSent) || !errors.Is(err, ErrBroken) || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Send: %v", err)
		}
		if _, err := first.Result(); !errors.Is(err, ErrBroken) || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the other call: %v", err)
		}
	})
}

func TestBrokenStdinStillLetsALastReplyIn(t *testing.T) {
	withPeer(t, Options{}, func(t *testing.T, c *Conn, p *peer, first *Pending) {
		p.stdin.Close()
		began := time.Now()
		if _, err := c.Send(t.Context(), "m"); !errors.Is(err, ErrNotSent) || !errors.Is(err, child.ErrBrokenPipe) || c.Err() == nil {
			t.Errorf("Send: %v", err)
		}
		p.say(reply)
		if _, err := first.Result(); err != nil {
			t.Error(err)
		}
		if <-c.Done(); time.Since(began) != deafWait {
			t.Errorf("it ended after %v", time.Since(began))
		}
	})
}

func TestLateReplyReachesOnlyItsOwnCaller(t *testing.T) {
	withPeer(t, Options{}, func(t *testing.T, c *Conn, p *peer, first *Pending) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go p.hear()
		if _, err := c.Call(ctx, "given up"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Call: %v", err)
		}
		if _, err := first.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Wait: %v", err)
		}
		p.say(`{"jsonrpc":"2.0","id":2,"result":2}`, `{"jsonrpc":"2.0","id":1,"result":1}`)
		if result, _ := first.Wait(t.Context()); string(result) != "1" || c.Noise() != 1 {
			t.Errorf("result %s, noise %d", result, c.Noise())
		}
	})
}

func TestHandlerSeesMessagesInOrderBeforeTheResult(t *testing.T) {
	var seen []string
	handle := func(m Message) { seen = append(seen, fmt.Sprintf("%s %s %s", m.ID, m.Method, m.Params)) }
	withPeer(t, Options{Handle: handle}, func(t *testing.T, _ *Conn, p *peer, first *Pending) {
		p.say(`{"jsonrpc":"2.0","method":"update","params":[1]}`, `{"jsonrpc":"2.0","broken`,
			`{"jsonrpc":"2.0","id":1,"method":"ask","params":{}}`, reply)
		if _, err := first.Result(); err != nil || !slices.Equal(seen, []string{" update [1]", "1 ask {}"}) {
			t.Errorf("saw %q, %v", seen, err)
		}
	})
}

func TestUnhandledRequestsAreRefusedWithoutStallingTheReader(t *testing.T) {
	withPeer(t, Options{}, func(t *testing.T, _ *Conn, p *peer, first *Pending) {
		p.say(append(slices.Repeat([]string{`{"jsonrpc":"2.0","id":"r","method":"ping"}`}, 100), reply)...)
		<-first.Done()
		if line := p.hear(); !strings.Contains(line, `"id":"r","error":{"code":-32601`) {
			t.Errorf("answer: %s", line)
		}
	})
}

func realChild(t *testing.T) *Conn {
	return connect(t, child.Spec{Argv: os.Args[:1], Env: []string{"JSONRPC_TEST_CHILD=1", "GORACE=atexit_sleep_ms=0"}}, Options{Strict: true})
}

func TestRealChildAnswersManyCallersAndKeepsItsLastReply(t *testing.T) {
	c := realChild(t)
	call := func(method string, n int) {
		params := `"` + strings.Repeat(strconv.Itoa(n), n*n*100) + `"`
		if result, err := c.Call(t.Context(), method, []byte(params)); string(result) != params {
			t.Errorf("call %d got %d bytes, %v", n, len(result), err)
		}
	}
	var callers sync.WaitGroup
	for n := range 30 {
		callers.Go(func() { call("echo", n) })
	}
	callers.Wait()
	call("last", 50)
}

func TestRealChildTellsUnansweredFromUnsent(t *testing.T) {
	c := realChild(t)
	if _, err := c.Call(t.Context(), "crash"); !errors.Is(err, ErrClosed) || errors.Is(err, ErrNotSent) {
		t.Errorf("the call that killed it: %v", err)
	}
	if _, err := c.Call(t.Context(), "echo"); !errors.Is(err, ErrNotSent) {
		t.Errorf("the call after: %v", err)
	}
}

func TestExitStatusIsGivenWhoeverNoticesFirst(t *testing.T) {
	c := realChild(t)
	if _, err := c.Send(t.Context(), "crash"); err != nil {
		t.Fatal(err)
	}
	for !c.process.Exited() { // to beat the reader
		runtime.Gosched()
	}
	<-c.process.Done() // so that a slow machine cannot use up the wait
	if _, err := c.Send(t.Context(), "echo"); !errors.Is(err, ErrClosed) || !strings.Contains(err.Error(), "exit status 7") {
		t.Error(err)
	}
}

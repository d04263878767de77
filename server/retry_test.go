package server_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

const keyHeader = "Idempotency-Key"

func crashing(after time.Duration) setup {
	return playing(func(_ context.Context, turn *sim.AgentTurn) {
		time.Sleep(after)
		turn.Fail(sim.AgentCrash)
	})
}

// open returns a response as soon as its headers have come.
func (c caller) open(ctx context.Context, route, body string, headers ...string) *http.Response {
	c.Helper()
	res, err := c.http.Do(c.request(ctx, token, route, body, headers...))
	c.must(err)
	c.Cleanup(func() { res.Body.Close() })
	return res
}

func TestFailedTurnStandsForIdenticalRequests(t *testing.T) {
	for route, body := range map[string]string{chatRoute: hello, responsesRoute: respondHello} {
		simulated(t, crashing(time.Second), func(r *rig) {
			first := r.want(502, token, route, body)
			time.Sleep(4 * time.Minute)
			again := r.want(502, token, route, body, "X-Stainless-Retry-Count", "0")
			if again.body != first.body || again.Header.Get("Idempotent-Replayed") != "true" ||
				first.get("error.call_id") == "" || again.Header.Get("X-Request-Id") != first.get("error.call_id") {
				r.Errorf("got %s, then %v %s", first.body, again.Header, again.body)
			}
			r.wantPrompts(1)
			r.want(502, token, route, body, "X-Deskhand-Owner", "ada")
			r.wantPrompts(2)
			time.Sleep(time.Minute)
			r.want(502, token, route, body)
			r.wantPrompts(3)
			r.want(502, token, route, body, keyHeader, "new")
			r.wantPrompts(4)
		})
	}
}

func TestKeysAndFailuresOutliveTheServerWithoutTheirText(t *testing.T) {
	dir := t.TempDir()
	serve := func(test func(r *rig)) {
		synctest.Test(t, func(t *testing.T) {
			store, err := sqlitestore.Open(t.Context(), dir, sqlitestore.Options{})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { store.Close() })
			s := playing(func(_ context.Context, turn *sim.AgentTurn) {
				turn.Say("private answer")
				if strings.Contains(turn.Text, "crash") {
					turn.Fail(sim.AgentCrash)
				}
			})
			s.store = store
			test(newRig(t, s))
		})
	}
	answered, failed := strings.Replace(hello, "hello", "private task", 1), strings.Replace(hello, "hello", "private crash", 1)
	var first response
	serve(func(r *rig) {
		r.want(200, token, chatRoute, answered, keyHeader, "k")
		first = r.want(502, token, chatRoute, failed)
	})
	serve(func(r *rig) {
		if res := r.want(409, token, chatRoute, answered, keyHeader, "k"); res.get("error.[code,outcome]") != `["answer_not_kept","delivered"]` {
			r.Errorf("got %s", res.body)
		}
		r.want(422, token, chatRoute, failed, keyHeader, "k")
		const outcome = "error.[code,outcome,call_id]"
		if res := r.want(502, token, chatRoute, failed); res.get(outcome) != first.get(outcome) {
			r.Errorf("got %s after %s", res.body, first.body)
		}
		r.wantPrompts(0)
	})
	files, _ := filepath.Glob(filepath.Join(dir, "state.db*"))
	for _, file := range files {
		if data, err := os.ReadFile(file); err != nil || strings.Contains(string(data), "private") {
			t.Errorf("%s holds text, or cannot be read: %v", file, err)
		}
	}
}

func TestIdenticalRequestsThatSucceedEachRun(t *testing.T) {
	simulated(t, playing(slowly), func(r *rig) {
		var both sync.WaitGroup
		both.Go(func() { r.want(200, token, chatRoute, hello) })
		both.Go(func() { r.want(200, token, chatRoute, helloStream) })
		both.Wait()
		r.want(200, token, chatRoute, hello)
		r.wantPrompts(3)
	})
}

func TestSilentStreamOpensInTimeAndIsNotRunAgainIfCutOff(t *testing.T) {
	for route, body := range map[string]string{chatRoute: helloStream, responsesRoute: respondHelloStream} {
		simulated(t, playing(slowly), func(r *rig) {
			began := time.Now()
			res := r.open(r.Context(), route, body)
			if waited := time.Since(began); res.StatusCode != http.StatusOK || waited > 16*time.Second || res.Header.Get("X-Request-Id") == "" {
				r.Errorf("got %d after %v, with %v", res.StatusCode, waited, res.Header)
			}
			res.Body.Close()
			synctest.Wait()
			r.want(503, token, route, body)
			r.wantPrompts(1)
		})
	}
}

func TestFailureThatDidNothingHasItsStatusAndIsRetried(t *testing.T) {
	for _, c := range []struct {
		cause, code string
		status      int
	}{
		{"Rate limit reached", "rate_limit_exceeded", 429},
		{"prompt is too long", "context_length_exceeded", 400},
		{"Incorrect API key provided", "auth_required", 401},
		{"the provider is down", "agent_error", 502},
	} {
		for _, request := range [][2]string{{chatRoute, hello}, {chatRoute, helloStream}, {responsesRoute, respondHelloStream}} {
			var prompts atomic.Int32
			simulated(t, setup{agent: sim.AgentOptions{Script: func(_ context.Context, turn *sim.AgentTurn) error {
				if prompts.Add(1) <= 2 {
					return errors.New(c.cause)
				}
				turn.Say("ok")
				return nil
			}}}, func(r *rig) {
				for _, key := range []string{"", "k"} {
					got := r.want(c.status, token, request[0], request[1], keyHeader, key)
					if got.get("error.code") != c.code || got.get("error.outcome") != "refused" || (got.Header.Get("X-Should-Retry") == "false") != (c.status == 401 || c.status == 502) {
						r.Errorf("got %v %s", got.Header, got.body)
					}
				}
				r.want(200, token, request[0], request[1], keyHeader, "k")
			})
		}
	}
}

func TestStreamThatFailsBeforeThePromptKeepsItsStatus(t *testing.T) {
	refuse := func(sim.AgentEvent) sim.AgentFault { return sim.AgentCrash }
	simulated(t, setup{agent: sim.AgentOptions{Fault: refuse}}, func(r *rig) {
		for range 2 {
			res := r.open(r.Context(), chatRoute, helloStream)
			if res.StatusCode < 500 || res.Header.Get("Idempotent-Replayed") != "" {
				r.Errorf("got %d, with %v", res.StatusCode, res.Header)
			}
		}
	})
}

// readWithin reads a body whose every byte must come as soon as Node demands.
func readWithin(t *testing.T, began time.Time, res *http.Response) (body string, err error) {
	t.Helper()
	for buffer := make([]byte, 4096); err == nil; began = time.Now() {
		var n int
		n, err = res.Body.Read(buffer)
		body += string(buffer[:n])
		if silence := time.Since(began); silence >= 300*time.Second {
			t.Errorf("nothing came for %v", silence)
		}
	}
	return body, err
}

func TestLongTurnIsKeptAliveAndSoIsItsCopy(t *testing.T) {
	simulated(t, playing(func(_ context.Context, turn *sim.AgentTurn) {
		time.Sleep(9 * time.Minute)
		turn.Say("done")
	}), func(r *rig) {
		var copies sync.WaitGroup
		for _, request := range []string{hello, hello, helloStream} {
			copies.Go(func() {
				began := time.Now()
				body, err := readWithin(r.T, began, r.open(r.Context(), chatRoute, request, keyHeader, "k"))
				if !errors.Is(err, io.EOF) || !strings.Contains(body, `"content":"done"`) || request == hello && !gjson.Valid(body) {
					r.Errorf("got %q, %v", body, err)
				}
			})
			synctest.Wait()
		}
		copies.Wait()
		r.wantPrompts(1)
	})
}

func TestLongTurnThatFailsIsNoSuccess(t *testing.T) {
	simulated(t, crashing(9*time.Minute), func(r *rig) {
		body, err := readWithin(r.T, time.Now(), r.open(r.Context(), chatRoute, hello))
		if !errors.Is(err, io.ErrUnexpectedEOF) || gjson.Get(body, "error.code").Str != "agent_exited" {
			r.Errorf("got %q, %v", body, err)
		}
		r.want(502, token, chatRoute, hello)
		r.wantPrompts(1)
	})
}

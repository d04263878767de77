package server_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

const ownerHeader = "X-Deskhand-Owner"

func (c caller) newToken(name, owner string) string {
	c.Helper()
	return c.want(200, adminToken, "POST /v1/tokens", `{"name":"`+name+`","owner":"`+owner+`"}`).get("secret")
}

func openStore(t *testing.T, dir string) *sqlitestore.Store {
	opened, err := sqlitestore.Open(context.Background(), dir, sqlitestore.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { opened.Close() })
	return opened
}

func TestStopEndsASessionForGoodAndFreesItsPlace(t *testing.T) {
	simulated(t, setup{options: server.Options{MaxSessions: 2}}, func(r *rig) {
		runaway := r.mcpAs("a", token, nil)
		runaway.want("", captureForm)
		_, path := r.card("a", "id")
		click := runaway.start(r.Context(), clickName)
		req := r.nextApproval()
		namesake := r.mcpAs("a", token, nil)
		for range 2 {
			r.want(204, adminToken, "POST "+path+"/stop", "")
		}
		if res := <-click; res.Code != messages.CodeStopped || res.Outcome != messages.NotSent {
			r.Errorf("the waiting click gave %+v", res)
		}
		r.answer(404, req.ID, "once")
		r.want(404, adminToken, "POST "+path+"/resume", "")
		r.want(404, adminToken, "POST /v1/sessions/nobody/stop", "")
		runaway.want(messages.CodeStopped, captureForm)
		if _, err := r.engine.Session(req.Session); !strings.Contains(err.Error(), "stopped") {
			r.Errorf("its id opened again: %v", err)
		}
		r.wantSessions(0)
		synctest.Wait()
		if got, _ := r.card("a", "[state,stopped,paused]"); got != `["closed",true,false]` {
			r.Errorf("its card says %s", got)
		}
		namesake.want("", captureForm)
		r.mcpAs("third", token, nil).want("", captureForm)
		r.wantEffects(0)
	})
}

func TestStopCancelsAConversationsTurn(t *testing.T) {
	working := make(chan struct{}, 1)
	s := playing(func(ctx context.Context, turn *sim.AgentTurn) {
		if strings.Contains(turn.Text, "for ever") {
			working <- struct{}{}
			<-ctx.Done()
		}
		turn.Say("done")
	})
	s.tcp, s.options = true, server.Options{Computer: true}
	r := newRig(t, s)
	answered := make(chan response)
	go func() {
		answered <- r.want(410, token, chatRoute, `{"model":"sim","messages":[{"role":"user","content":"for ever"}]}`, conversation, "build")
	}()
	<-working
	_, path := r.card("sim (build)", "id")
	r.want(204, adminToken, "POST "+path+"/stop", "")
	if got := (<-answered).get("error.code"); got != "stopped" {
		t.Errorf("the turn ended with %s", got)
	}
	r.want(410, token, chatRoute, hello, conversation, "build")
	r.wantPrompts(1)
	r.want(204, token, "DELETE /v1/conversations/build", "")
	r.want(200, token, chatRoute, hello, conversation, "build")
}

func TestBarsAndTokensOutlastARestart(t *testing.T) {
	s := allowAll
	s.tcp, s.store = true, openStore(t, t.TempDir())
	r := newRig(t, s)
	ada, bob, eve := r.newToken("laptop", "ada"), r.newToken("bob", ""), r.newToken("eve", "")
	r.want(204, adminToken, "POST /v1/bars", `{"kind":"owner","name":"ada","reason":"a note"}`)
	r.want(204, adminToken, "POST /v1/bars", `{"kind":"token","name":"shared"}`)
	r.want(204, adminToken, "DELETE /v1/tokens/eve", "")
	r.stop()

	r = newRig(t, s)
	if res := r.mcp(ada, nil).want(messages.CodeBarred, captureForm); strings.Contains(res.Message, "a note") {
		t.Errorf("the client was told the reason: %s", res.Message)
	}
	r.want(403, ada, chatRoute, hello)
	r.want(403, ada, "POST /v1/desktops", `{}`)
	r.want(403, ada, chatRoute, hello, ownerHeader, "bob")
	r.want(403, token, chatRoute, hello, ownerHeader, "somebody new")
	r.want(401, eve, chatRoute, hello)
	r.want(403, bob, "DELETE /v1/bars?kind=owner&name=ada", "")
	r.wantPrompts(0)
	r.mcpAs("bob's", bob, nil).want("", captureForm)
	if owner, _ := r.card("bob's", "owner"); owner != "bob" {
		t.Errorf("the token's session belongs to %q", owner)
	}
	r.want(204, adminToken, "DELETE /v1/bars?kind=owner&name=ada", "")
	r.want(200, ada, chatRoute, hello, ownerHeader, "ada")

	stored, err := s.store.AccessRules(t.Context())
	r.must(err)
	for _, rule := range stored {
		if rule.Digest == ada || strings.Contains(r.admin("/v1/overview").body+r.admin("/v1/tokens").body, ada) {
			t.Error("a secret is kept")
		}
	}
}

func TestBadBarsAndTokensAreRefused(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		r.newToken("ci", "")
		for _, body := range []string{``, `{"kind":"everyone"}`, `{"kind":"owner"}`, `{"kind":"all","name":"ada"}`, `{"kind":"token","name":"cl"}`, `{"kind":"all","owner":"ada"}`} {
			r.want(400, adminToken, "POST /v1/bars", body)
		}
		for _, body := range []string{``, `{"name":"ci"}`, `{"name":"shared"}`, `{"name":"a/b"}`, `{"name":"x","owner":" ada"}`, `{"name":"x","owner":"a\nb"}`} {
			r.want(400, adminToken, "POST /v1/tokens", body)
		}
		r.want(404, adminToken, "DELETE /v1/bars?kind=all", "")
		r.want(404, adminToken, "DELETE /v1/tokens/cl", "")
		r.want(401, "", chatRoute, hello)
	})
}

func TestANewRuleCancelsWhatItForbids(t *testing.T) {
	for name, forbid := range map[string][2]string{
		"the hold": {"POST /v1/bars", `{"kind":"all"}`}, "a bar of the owner": {"POST /v1/bars", `{"kind":"owner","name":"ada"}`},
		"a bar of the token": {"POST /v1/bars", `{"kind":"token","name":"laptop"}`}, "a revocation": {"DELETE /v1/tokens/laptop", ""},
	} {
		t.Run(name, func(t *testing.T) {
			simulated(t, playing(func(ctx context.Context, _ *sim.AgentTurn) { <-ctx.Done() }), func(r *rig) {
				ada := r.newToken("laptop", "ada")
				client := r.mcp(ada, nil)
				client.want("", captureForm)
				click := client.start(r.Context(), clickName)
				req, turn := r.nextApproval(), make(chan response)
				go func() { turn <- r.want(403, ada, chatRoute, hello) }()
				synctest.Wait()
				r.want(204, adminToken, forbid[0], forbid[1])
				r.answer(404, req.ID, "once")
				if res, code := <-click, (<-turn).get("error.code"); res.OK || code != "barred" {
					r.Errorf("the click gave %+v, and the turn %s", res, code)
				}
				r.wantEffects(0)
			})
		})
	}
}

func TestHoldReachesEveryEngineOfTheStoreAndLosesNoSession(t *testing.T) {
	s := setup{store: store.NewMemory()}
	simulated(t, s, func(r *rig) {
		other, err := deskhand.New(deskhand.Config{Store: s.store})
		r.must(err)
		defer other.Close()
		// Without a stream, its session would expire.
		transport := &mcp.StreamableClientTransport{Endpoint: r.url + "/mcp", HTTPClient: &http.Client{Transport: bearing{token, r.http.Transport}}, DisableStandaloneSSE: true}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(r.Context(), transport, nil)
		r.must(err)
		defer session.Close()
		client := toolClient{session, r.T}
		client.want("", captureForm)
		click := client.start(r.Context(), clickName)
		r.nextApproval()
		began := time.Now()
		r.must(other.Bar(r.Context(), messages.Bar{Kind: messages.BarAll}))
		if res := <-click; res.Code != messages.CodeBarred || time.Since(began) > time.Second {
			r.Errorf("after %v the click gave %+v", time.Since(began), res)
		}
		r.mcpAs("new", token, nil).want(messages.CodeBarred, captureForm)
		if barred, _ := r.card("test", "barred"); barred != "true" {
			r.Error("its card does not say so")
		}
		time.Sleep(time.Hour)
		r.must(other.Lift(r.Context(), messages.Bar{Kind: messages.BarAll}))
		time.Sleep(time.Second)
		client.want("", captureForm)
	})
}

func TestNamesakeNeitherEndsAPauseNorIsStranded(t *testing.T) {
	simulated(t, allowAll, func(r *rig) {
		pathOf := func(n string) string { return "/v1/sessions/" + r.admin("/v1/overview").get("sessions."+n+".id") }
		runaway := r.mcpAs("a", token, nil)
		runaway.want("", captureForm)
		paused := pathOf("0")
		r.want(204, adminToken, "POST "+paused+"/pause", "")
		runaway.Close()
		time.Sleep(time.Second)

		namesake := r.mcpAs("a", token, nil)
		namesake.want(messages.CodeHumanHasControl, captureForm)
		r.want(204, adminToken, "POST "+pathOf("1")+"/resume", "")
		namesake.want("", captureForm)
		time.Sleep(time.Second)

		back := r.mcpAs("a", token, nil)
		back.want(messages.CodeHumanHasControl, captureForm)
		time.Sleep(time.Second)
		r.want(204, adminToken, "POST "+paused+"/resume", "")
		back.want("", captureForm)
	})
}

func TestLateAnswerSaysWhatBecameOfTheRequest(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		client := r.mcp(token, nil)
		client.want("", captureForm)
		for answer, want := range map[string]string{"once": "already been allowed", "deny": "already been denied"} {
			click := client.start(r.Context(), clickName)
			id := r.nextApproval().ID
			r.answer(204, id, answer)
			<-click
			if got := r.want(404, adminToken, "POST /v1/approvals/"+id, `{"answer":"deny"}`).get("error.message"); !strings.Contains(got, want) {
				r.Errorf("after %s: %s", answer, got)
			}
		}
	})
}

func TestLinkWorksOnceAndOpensNothingElse(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		link, unused := r.server.LinkToken(), r.server.LinkToken()
		r.want(401, link, "GET /v1/overview", "")
		r.want(401, link, chatRoute, hello)
		r.want(401, token, "POST /v1/sign-in", "")
		if got := r.want(200, link, "POST /v1/sign-in", "").get("token"); got != adminToken {
			r.Errorf("it gave %q", got)
		}
		time.Sleep(11 * time.Minute)
		for spent, want := range map[string]string{link: "link_used", unused: "link_expired"} {
			if got := r.want(401, spent, "POST /v1/sign-in", "").get("error.code"); got != want {
				r.Errorf("got %s, want %s", got, want)
			}
		}
	})
}

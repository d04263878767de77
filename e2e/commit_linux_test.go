package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

const checkout = `<!doctype html><meta charset=utf-8><title>Checkout</title>
<script>const post = (path, body) => fetch(path, {method: "POST", body}).catch(() => {})</script>
<form method=post action=/order><label>Name <input name=name></label><label>Word <input name=w type=password></label><button>Next</button></form>
<label><input type=checkbox onchange="post('/tick', JSON.stringify({news: this.checked}))">News</label>
<button onclick="post('/graphql', JSON.stringify({query: '{ cart { id } }'}))">Look</button>
<button onclick="setTimeout(() => navigator.sendBeacon('/timer', 'late'), 1500)">Timer</button>
<button onclick="new Worker('/worker.js')">Worker</button>
<button onclick="new SharedWorker('/worker.js')">Shared</button>
<button onclick="navigator.serviceWorker.register('/worker.js')">Service</button>
<button onclick="const f = document.createElement('iframe'); f.src = '//localhost:' + location.port + '/posts'; document.body.append(f)">Frame</button>
<button onclick="open('/posts', '', 'noopener')">Tab</button>
<button onclick="const r = new XMLHttpRequest(); r.open('DELETE', '/sync', false); r.send()">Blocking</button>
<button onclick="new WebSocket('ws://' + location.host + '/socket')">Connect</button>
<button>Pay now</button>`

const payDesk = `<!doctype html><meta charset=utf-8><title>Till</title>
<script>const post = (path, body) => fetch(path, {method: "POST", body}).catch(() => {})</script>
<form method=post action=/paid><input type=hidden name=action value=buy><input type=hidden name=sum value=12>
<label>Note <textarea name=note></textarea></label><label>Word <input name=w type=password></label>
<button name=how value=card>Pay</button>
<button onclick="form.sum.value = 1200">Pay more</button>
<button type=submit onclick="event.preventDefault(); for (const _ of [1, 2]) post('/paid', new URLSearchParams(new FormData(form)))">Pay twice</button></form>
<button onclick="post('/draft?at=' + ++this.dataset.n, 'x')" data-n=0>Keep</button>
<button onclick="post('/draft', new URLSearchParams('_method=delete'))">Drop</button>
<button onclick="navigator.sendBeacon('/seen')">Count</button>`

// shop is a site that logs what is written to it, and the person who is asked about that.
type shop struct {
	*rig
	url           string
	mu            sync.Mutex
	answer        m.Answer
	scope         m.Scope
	then          func() // runs after each answer
	asked, writes []string
	// cue answers the request that the page /cued waits on before it writes.
	cue chan struct{}
	// closed says that a worker has tried its socket.
	closed chan struct{}
}

func openShop(t *testing.T, policy func(site string) approval.Policy) *shop {
	t.Parallel()
	s := &shop{answer: m.AnswerDeny, cue: make(chan struct{}), closed: make(chan struct{}, 2)}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	s.rig = newRig(t, nil, realtest.Executable, func(c *deskhand.Config) { c.PrivateDesktop, c.Policy, c.Approver = true, policy(s.url), s })
	return s
}

func (s *shop) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	const post = `fetch("/inner", {method: "POST", body: "x"}).catch(() => {})`
	if body, _ := io.ReadAll(req.Body); req.Method != http.MethodGet {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.writes = append(s.writes, req.URL.Path+" "+string(body))
	}
	switch req.URL.Path {
	case "/worker.js":
		w.Header().Set("Content-Type", "text/javascript")
		io.WriteString(w, post)
	case "/socket.js":
		w.Header().Set("Content-Type", "text/javascript")
		io.WriteString(w, `new WebSocket("ws://" + location.host + "/socket").onclose = () => fetch("/closed")`)
	case "/closed":
		s.closed <- struct{}{}
	case "/chat":
		io.WriteString(w, "<!doctype html><button>Go</button><script>self.kept = new "+req.URL.RawQuery+"('/socket.js')</script>")
	case "/cued":
		io.WriteString(w, `<!doctype html><script>new EventSource("/cue").onmessage = e => { e.target.close(); `+post+` }</script>`)
	case "/cue":
		w.Header().Set("Content-Type", "text/event-stream")
		select {
		case <-s.cue:
			io.WriteString(w, "data: now\n\n")
		case <-req.Context().Done():
		}
	case "/till":
		io.WriteString(w, payDesk)
	case "/paid":
		w.WriteHeader(http.StatusNoContent)
	case "/posts":
		io.WriteString(w, "<!doctype html><script>"+post+"</script>")
	default:
		io.WriteString(w, checkout)
	}
}

func (s *shop) Approve(_ context.Context, req m.ApprovalRequest) (m.Decision, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shown := strings.Join(strings.Fields(fmt.Sprintln(req.Key, req.Action, req.Site, req.Summary, req.Requests)), " ")
	s.asked = append(s.asked, strings.ReplaceAll(shown, s.url, "SHOP"))
	decision := m.Decision{Answer: s.answer, Scope: s.scope}
	if s.then != nil {
		s.then()
	}
	return decision, nil
}

func (s *shop) answers(answer m.Answer, scope m.Scope) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer, s.scope, s.then = answer, scope, nil
}

// allowsOne has the next question allowed, and the rest denied.
func (s *shop) allowsOne() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer, s.then = m.AnswerOnce, func() { s.answer = m.AnswerDeny }
}

// tells performs an action, and then waits until a result has a text.
func (s *shop) tells(text, action string, args ...any) {
	s.Helper()
	res := s.try(action, args...)
	for tries := 0; !strings.Contains(res.Text(), text); tries++ {
		if tries == 200 {
			s.Fatalf("no result said %q", text)
		}
		res = s.do(`{"action":"wait","seconds":0.2}`)
	}
}

// saw checks what has been asked and written since it was last called. Each question is given by a part of it, on a line.
func (s *shop) saw(questions string, writes ...string) {
	s.Helper()
	s.until("the writes to arrive", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.writes) >= len(writes)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	parts := strings.FieldsFunc(questions, func(r rune) bool { return r == '\n' })
	if !slices.EqualFunc(s.asked, parts, strings.Contains) || !slices.Equal(s.writes, writes) {
		s.Errorf("asked %q, and the server got %q; want %q and %q", s.asked, s.writes, parts, writes)
	}
	s.asked, s.writes = nil, nil
}

const (
	goTo         = `{"action":"navigate","url":%q,"capture_after":true,"mode":"ax"}`
	press        = `{"action":"click","label":%q}`
	pressAndLook = `{"action":"click","label":%q,"capture_after":true,"mode":"ax"}`
	wasSent      = "was allowed, and sent"
	wasNotSent   = "was NOT sent"
)

func TestUnderPrepareNoWriteReachesAServerUnasked(t *testing.T) {
	s := openShop(t, func(site string) approval.Policy { return approval.Policy{Allow: []string{"cua:prepare@" + site}} })
	s.do(goTo, s.url)
	s.do(`{"action":"set_value","label":"Name","value":"Ada L"}`)
	s.do(`{"action":"type","label":"Word","text":"hunter2"}`)
	s.do(press, "Look")
	s.do(`{"action":"read"}`)
	s.saw("", `/graphql {"query":"{ cart { id } }"}`)

	const order = `cua:commit send_request SHOP Send POST /order to SHOP [POST SHOP/order name="Ada L", w="•••"]`
	s.tells(wasNotSent, `{"action":"type","label":"Name","text":"\n"}`)
	s.saw(order)
	for _, c := range [][2]string{
		{"News", `SHOP/tick news="true"`}, {"Timer", `SHOP/timer "late"`}, {"Blocking", "DELETE SHOP/sync"},
		{"Worker", "/inner"}, {"Shared", "/inner"}, {"Service", "/inner"}, {"Frame", "POST http://localhost"},
	} {
		s.tells(wasNotSent, press, c[0])
		s.saw(c[1])
	}
	s.tells("cua:commit was denied", press, "Pay now")
	s.saw("cua:commit click SHOP")
	s.tells("cua:commit was denied", `{"action":"key","label":"Pay now","keys":"enter"}`)
	s.saw("cua:commit key SHOP")
	s.do(press, "Connect")
	s.do(`{"action":"read"}`)
	s.do(`{"action":"key","keys":"tab"}`)
	s.tells("cua:commit was denied", press, "Look")
	s.saw("cua:commit click SHOP")

	s.do(goTo, s.url+"/again")
	s.do(`{"action":"type","label":"Word","text":"hunter2"}`)
	s.do(`{"action":"set_value","label":"Name","value":"Ada L"}`)
	s.answers(m.AnswerOnce, "")
	s.tells(wasSent, pressAndLook, "Next")
	s.saw(order, "/order name=Ada+L&w=hunter2")

	s.answers(m.AnswerSession, m.ScopeHere)
	s.tells(wasSent, press, "News")
	s.tells(wasSent, press, "News")
	s.saw("SHOP/tick", `/tick {"news":true}`, `/tick {"news":false}`)
	s.answers(m.AnswerDeny, "")
	s.tells(wasNotSent, press, "Frame") // The grant was for one site.
	s.saw("POST http://localhost")
}

func TestAJobTakesOneQuestionAfterTheFirstGrant(t *testing.T) {
	s := openShop(t, func(string) approval.Policy { return approval.Policy{} })
	s.answers(m.AnswerSession, m.ScopePrepare)
	s.do(goTo, s.url+"/till")
	s.do(`{"action":"set_value","label":"Note","value":"a\nb"}`)
	s.do(`{"action":"type","label":"Word","text":"hunter2"}`)
	s.saw(`cua:navigate:background navigate SHOP Go to "SHOP/till"`)

	const form = `[POST SHOP/paid action="buy", sum="12", note="a\nb", w="•••"`
	s.allowsOne()
	s.tells(wasSent, pressAndLook, "Pay")
	s.saw(`Click button “Pay” `+form+`, how="card"]`, "/paid action=buy&sum=12&note=a%0D%0Ab&w=hunter2&how=card")

	// The answer is for what was shown, and for one sending of it.
	s.allowsOne()
	s.tells(wasNotSent, pressAndLook, "Pay twice")
	s.saw("Click button “Pay twice” "+form+"]\nSend POST /paid", "/paid action=buy&sum=12&note=a%0Ab&w=hunter2")
	s.allowsOne()
	s.tells(wasNotSent, pressAndLook, "Pay more")
	s.saw("Click button “Pay more” " + form + "]\n" + `sum="1200"`)

	// A refusal stops a batch, unless it is a beacon's.
	const pressAndFill = `{"action":"batch","steps":[{"action":"click","label":%q},{"action":"wait_for","label":"Note"},{"action":"set_value","label":"Note","value":"on"}]}`
	if res := s.fails(s.try(pressAndFill, "Keep"), m.Delivered, m.CodeApprovalDenied); len(res.Steps) == 3 || !strings.Contains(res.Message, "/draft?at=1\" was NOT sent") {
		t.Error(res.Text())
	}
	s.saw("POST /draft")
	if res := s.do(pressAndFill, "Count"); !strings.Contains(res.Text(), wasNotSent) {
		s.tells(wasNotSent, `{"action":"wait","seconds":0.1}`)
	}
	s.saw("POST /seen")

	// A lasting answer can cover one method and path.
	s.answers(m.AnswerAlways, m.ScopeThis)
	s.tells(wasSent, press, "Keep")
	s.saw("POST /draft", "/draft x")
	s.answers(m.AnswerDeny, "")
	s.tells(wasSent, press, "Keep")
	s.saw("", "/draft x")
	s.tells(wasNotSent, press, "Drop")
	s.saw("POST as DELETE /draft")

	// Where a worker has a socket, it goes by the control.
	for _, kind := range []string{"Worker", "SharedWorker"} {
		s.do(goTo, s.url+"/chat?"+kind)
		<-s.closed
		s.until("a press to be asked about", func() bool { return !s.try(press, "Go").OK })
		s.saw("cua:commit click SHOP Click button “Go”")
	}
}

func TestWhatAPersonSendsAfterTakingOverIsNotHeld(t *testing.T) {
	s := openShop(t, func(string) approval.Policy { return approval.Policy{Allow: []string{"cua:prepare"}} })
	s.do(goTo, s.url+"/cued")
	view, err := s.session.TakeOver(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	close(s.cue)
	s.saw("", "/inner x")
	if err := errors.Join(view.Close(), s.session.Resume(t.Context())); err != nil {
		t.Fatal(err)
	}
	s.do(`{"action":"capture"}`)
	s.tells(wasNotSent, goTo, s.url+"/posts")
	s.saw("/inner")
}

func TestADryRunWritesNothing(t *testing.T) {
	s := openShop(t, func(string) approval.Policy {
		return approval.Policy{Allow: []string{"cua:*"}, Bypass: true, Deny: []string{approval.CommitKey}}
	})
	s.tells("a deny rule forbids cua:commit", `{"action":"launch_app","app":"chromium","urls":[%q],"capture_after":true,"mode":"ax",
		"arguments":["--disable-background-networking","--disable-component-update"]}`, s.url+"/posts")
	s.do(goTo, s.url)
	for _, label := range []string{"Next", "News", "Pay now", "Tab"} {
		s.tells("a deny rule forbids cua:commit", press, label)
	}
	s.saw("")
}

func TestUnderPrepareANativeFormTakesOneQuestion(t *testing.T) {
	t.Parallel()
	s := &shop{url: "no site", answer: m.AnswerAlways, scope: m.ScopeThis}
	s.rig = newRig(t, realtest.Desktop(t), realtest.Executable, func(c *deskhand.Config) {
		c.Policy, c.Approver = approval.Policy{Allow: []string{"cua:prepare@zenity"}}, s
	})
	app, seen := s.form("--add-entry=Name", "--add-password=Password")
	s.do(`{"action":"type","element":%d,"text":"Ada L"}`, named(seen, "text")[0].Index)
	s.do(`{"action":"type","element":%d,"text":"s3cret"}`, named(seen, "password text")[0].Index)
	s.saw("")
	s.do(press, "OK")
	s.saw("cua:commit click Click button “OK”")
	s.submitted(app, "Ada L|s3cret")

	// The answer covers that button from now on, and nothing else.
	s.answers(m.AnswerDeny, "")
	app, seen = s.form("--add-entry=Name")
	s.do(`{"action":"type","element":%d,"text":"Bob"}`, named(seen, "text")[0].Index)
	s.fails(s.try(press, "Cancel"), m.NotSent, m.CodeApprovalDenied)
	s.fails(s.try(`{"action":"key","keys":"enter"}`), m.NotSent, m.CodeApprovalDenied)
	s.do(press, "OK")
	s.saw("Click button “Cancel”\nPress return in field")
	s.submitted(app, "Bob")
}

func TestAKeyThatAPersonAllowsWorksOnAPrivateDesktop(t *testing.T) {
	s := openShop(t, func(string) approval.Policy { return approval.Policy{Allow: []string{"cua:launch_app:*"}} })
	s.answers(m.AnswerOnce, "")
	s.do(`{"action":"launch_app","app":"mousepad","capture_after":true}`)
	s.do(`{"action":"key","keys":"ctrl+s"}`)
	s.window("Save As")
	s.saw("cua:key:foreground key Press ctrl+s")
}

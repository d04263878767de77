package egress

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// behindProxy returns a client like base whose requests go through a new Proxy.
func behindProxy(t *testing.T, base *http.Client, hosts ...string) (*http.Client, *Proxy) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	proxy := Serve(listener, mustParse(t, hosts...))
	transport := base.Transport.(*http.Transport).Clone()
	transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()})
	t.Cleanup(func() {
		proxy.Close()
		transport.CloseIdleConnections()
	})
	return &http.Client{Transport: transport}, proxy
}

func fetch(client *http.Client, address string) string {
	response, err := client.Get(address)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestTheProxyHoldsToItsList(t *testing.T) {
	for scheme, start := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
		t.Run(scheme, func(t *testing.T) {
			unlisted := start(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the unlisted site got %s", r.URL) }))
			defer unlisted.Close()
			routes := http.NewServeMux()
			routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "MARKER") })
			routes.Handle("/away", http.RedirectHandler(unlisted.URL, http.StatusFound))
			routes.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
				if conn, err := websocket.Accept(w, r, nil); err == nil {
					defer conn.CloseNow()
					conn.Write(t.Context(), websocket.MessageText, []byte("MARKER"))
					conn.Read(t.Context())
				}
			})
			listed := start(routes)
			defer listed.Close()
			byName := strings.Replace(unlisted.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
			client, proxy := behindProxy(t, listed.Client(), listed.Listener.Addr().String(), byName)

			if got := fetch(client, listed.URL); got != "MARKER" || proxy.TakeBlocked() != nil {
				t.Errorf("the listed site gave %q", got)
			}
			for address, want := range map[string]string{
				unlisted.URL: unlisted.Listener.Addr().String(), listed.URL + "/away": unlisted.Listener.Addr().String(), scheme + "://" + byName: byName,
			} {
				if got, blocked := fetch(client, address), proxy.TakeBlocked(); !slices.Equal(blocked, []string{want}) {
					t.Errorf("%s gave %q, and blocked %v", address, got, blocked)
				}
			}

			socket, _, err := websocket.Dial(t.Context(), listed.URL+"/socket", &websocket.DialOptions{HTTPClient: client})
			if err != nil {
				t.Fatal(err)
			}
			defer socket.CloseNow()
			if _, got, err := socket.Read(t.Context()); string(got) != "MARKER" {
				t.Errorf("the WebSocket gave %q, %v", got, err)
			}
			proxy.Close()
			if _, _, err := socket.Read(t.Context()); err == nil {
				t.Error("the WebSocket outlives the proxy")
			}
		})
	}
}

func TestOnlySomeBlockedHostsAreKept(t *testing.T) {
	var proxy Proxy
	for port := range uint16(100) {
		proxy.block(entry{"a.test", 1 + port/2}, errBlocked)
	}
	if got := proxy.TakeBlocked(); len(got) != maxBlocked || got[1] != "a.test:2" {
		t.Errorf("got %v", got)
	}
}

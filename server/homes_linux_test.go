package server_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

func TestANamedHomeIsKeptForItsOwnerAlone(t *testing.T) {
	t.Parallel()
	realtest.Program(t, "Xvfb")
	c := startServe(t, givenTokens, "--driver=sim", "--allow=cua:*", "--desktop-confine=files")
	ada, bob := []string{"X-Deskhand-Owner", "ada"}, []string{"X-Deskhand-Owner", "../ada"}
	open := func(owner []string) string {
		return "/v1/desktops/" + c.want(200, token, "POST /v1/desktops", `{"home":"shop"}`, owner...).get("id")
	}
	for _, name := range []string{"..", "../shop", "/tmp", "a/b"} {
		c.want(400, token, "POST /v1/desktops", `{"home":"`+name+`"}`, ada...)
	}
	monday := open(ada)
	c.want(200, token, "PUT "+monday+"/files/cookies", "MARKER", ada...)
	c.want(503, token, "POST /v1/desktops", `{"home":"shop"}`, ada...)
	c.want(404, token, "GET "+open(bob)+"/files/cookies", "", bob...)
	c.want(204, token, "DELETE "+monday, "", ada...)
	if got := c.want(200, token, "GET "+open(ada)+"/files/cookies", "", ada...).body; got != "MARKER" {
		t.Errorf("the next desktop finds %q", got)
	}
}

func TestALongListOfHostsIsTakenAndKnownAgain(t *testing.T) {
	t.Parallel()
	realtest.Program(t, "socat")
	c := startServe(t, givenTokens, "--driver=sim")
	var hosts []string
	for i := range 200 {
		hosts = append(hosts, fmt.Sprintf("shop%d.test", i))
	}
	create := func(status int, hosts []string) response {
		order, _ := json.Marshal(map[string]any{"hosts": hosts})
		return c.want(status, token, "POST /v1/desktops", string(order), "Idempotency-Key", "a")
	}
	if first := create(200, hosts); first.getInt("hosts.#") != len(hosts) || create(200, hosts).body != first.body {
		t.Errorf("the desktop is %s", first.body)
	}
	create(422, hosts[1:])
}

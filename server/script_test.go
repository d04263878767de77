package server_test

import (
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/store"
)

func TestOnlyTheAdminExportsASessionThatIsNoDesktop(t *testing.T) {
	simulated(t, keeping(allowAll, store.NewMemory()), func(r *rig) {
		client := r.mcp(token, nil)
		client.want("", captureForm)
		_, path := r.card("test", "id")
		if got := r.want(409, adminToken, "GET "+path+"/script", "").get("error.message"); !strings.Contains(got, "changed nothing") {
			r.Errorf("a session that only looked gave %q", got)
		}
		client.want("", `{"action":"type","element":0,"text":"hunter2"}`)
		if got := r.admin(path + "/script"); got.get("parameters") != `["Name"]` || strings.Contains(got.body, "hunter2") {
			r.Errorf("the script is %s", got.body)
		}
		r.want(404, token, "GET "+path+"/script", "")

		r.want(204, adminToken, "DELETE "+path+"/timeline", "")
		client.want("", clickName)
		if got := r.want(409, adminToken, "GET "+path+"/script", "").get("error.message"); !strings.Contains(got, "dropped") {
			r.Errorf("half a history gave %q", got)
		}
	})
}

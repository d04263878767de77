//go:build unix

package control

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// gate holds one request. The real admin API is covered by the command's tests.
type gate struct {
	request messages.ApprovalRequest
	broken  bool
	answers chan messages.Decision
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case g.broken:
		http.Error(w, `{"error":{"message":"out of order"}}`, http.StatusInternalServerError)
	case r.Method == http.MethodGet:
		json.NewEncoder(w).Encode(map[string]any{"approvals": []any{g.request}})
	case r.URL.EscapedPath() == "/v1/approvals/"+g.request.ID:
		var decision messages.Decision
		json.NewDecoder(r.Body).Decode(&decision)
		g.answers <- decision
	default:
		http.NotFound(w, r)
	}
}

func serve(t *testing.T, dir string, g *gate) *Server {
	t.Helper()
	g.answers = make(chan messages.Decision, 1)
	server, err := Listen(dir, g)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server
}

func TestAnAnswerFindsItsEngine(t *testing.T) {
	for name, dir := range map[string]string{"short": t.TempDir(), "long": filepath.Join(t.TempDir(), strings.Repeat("x", 200))} {
		t.Run(name, func(t *testing.T) {
			newer := &gate{request: messages.ApprovalRequest{ID: "a", Created: time.Unix(2, 0)}}
			older := &gate{request: messages.ApprovalRequest{ID: "b", Created: time.Unix(1, 0)}}
			serve(t, dir, newer)
			server, engines := serve(t, dir, older), Engines{dir}

			if pending, err := engines.Approvals(t.Context()); err != nil || len(pending) != 2 || pending[0].ID != "b" {
				t.Errorf("pending: %+v, %v", pending, err)
			}
			decision := messages.Decision{Answer: messages.AnswerSession, Reason: "why not", OnlyApp: true}
			if err := engines.Answer(t.Context(), "b", decision); err != nil || <-older.answers != decision || len(newer.answers) > 0 {
				t.Errorf("the answer went astray: %v", err)
			}
			for _, id := range []string{"c", "", "..", "b/../a", "a?x"} {
				if err := engines.Answer(t.Context(), id, decision); !errors.Is(err, deskhand.ErrNotFound) {
					t.Errorf("id %q: %v", id, err)
				}
			}
			for path, want := range map[string]os.FileMode{server.path: 0o600, socketDir(dir): 0o700} {
				if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
					t.Errorf("%s: %v, %v", path, info, err)
				}
			}
		})
	}
}

func TestOneBrokenEngineHidesNoOther(t *testing.T) {
	dir := t.TempDir()
	serve(t, dir, &gate{request: messages.ApprovalRequest{ID: "a"}})
	serve(t, dir, &gate{broken: true})
	if pending, err := (Engines{dir}).Approvals(t.Context()); len(pending) != 1 || err == nil || !strings.Contains(err.Error(), "out of order") {
		t.Errorf("pending: %+v, %v", pending, err)
	}
}

func TestListenRemovesOnlyWhatDeadEnginesLeft(t *testing.T) {
	dir := t.TempDir()
	live := serve(t, dir, &gate{})
	stale := filepath.Join(socketDir(dir), "1-dead"+socketSuffix)
	listener, err := viaShortPath(stale, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: short})
	})
	if err != nil {
		t.Fatal(err)
	}
	listener.SetUnlinkOnClose(false)
	listener.Close()

	if err := serve(t, dir, &gate{}).Close(); err != nil {
		t.Error(err)
	}
	if left, _ := filepath.Glob(filepath.Join(socketDir(dir), "*")); len(left) != 1 || left[0] != live.path {
		t.Errorf("left: %v", left)
	}
}

package server_test

import (
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

func TestServerOutlastsFloodsUnderAMemoryCap(t *testing.T) {
	c := startServe(t, givenTokens, "--agent=sim", "--driver=sim", "--cwd", t.TempDir())
	const limit = 2 << 30
	c.must(unix.Prlimit(c.process.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: limit, Max: limit}, nil))

	empty := `{"model":"sim","messages":[` + strings.Repeat("{},", 5_300_000) + `{}]}`
	c.want(413, token, "POST /v1/chat/completions", empty)

	for _, body := range []string{
		`{"model":"sim","messages":[{"role":"user","content":"` + strings.Repeat("word ", 3_000_000) + `"}]}`,
		`{"model":"sim","messages":[` + strings.Repeat("{},", 120_000) + `{}]}`,
	} {
		var flood sync.WaitGroup
		var admitted atomic.Int64
		for i := range 32 {
			flood.Go(func() {
				req := c.request(t.Context(), token, "POST /v1/chat/completions", body)
				if i%2 == 0 {
					req.ContentLength = -1
				}
				res, err := c.http.Do(req)
				if err != nil {
					t.Error(err)
					return
				}
				defer res.Body.Close()
				io.Copy(io.Discard, res.Body)
				if res.StatusCode != http.StatusTooManyRequests {
					admitted.Add(1)
				}
			})
		}
		flood.Wait()
		if admitted.Load() == 0 {
			t.Error("every request was turned away")
		}
	}

	for range 2 * 1152 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
		c.must(err)
		defer conn.Close()
	}
	c.http.CloseIdleConnections()
	c.want(200, "", "GET /healthz", "")
	c.admin("/v1/sessions")
	c.want(200, token, "POST /v1/chat/completions", `{"model":"sim","messages":[{"role":"user","content":"Still there?"}]}`)
}

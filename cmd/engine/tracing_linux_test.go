package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
)

func TestCollectorsKeyReachesNoChild(t *testing.T) {
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { io.Copy(io.Discard, r.Body) }))
	defer collector.Close()
	u := newUser(t)
	u.useSim()
	header := "OTEL_EXPORTER_OTLP_HEADERS=key=" + filepath.Base(u.temp)
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, header)
	p := u.start("run")
	p.do(cliCapture, "ok")
	if all, holders := u.processes(), processesWith(header); all < 2 || holders != 1 {
		t.Errorf("%d of %d processes have the header; only the engine should", holders, all)
	}
	p.finish().exits(exitDone)
}

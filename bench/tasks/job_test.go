package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/deskhand-engine/deskhand"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestAnAnswerLetsOneWriteThrough(t *testing.T) {
	log, config := &writeLog{transcript: io.Discard}, deskhand.Config{}
	log.supervise(&config)
	config.Approver.Approve(t.Context(), m.ApprovalRequest{Requests: []m.PageRequest{{Method: http.MethodPost, URL: "http://shop.test/pay?now"}}})
	for _, req := range [][2]string{{http.MethodGet, "/"}, {http.MethodPut, "/pay"}, {http.MethodPost, "/pay"}, {http.MethodPost, "/pay"}} {
		log.receive(httptest.NewRequest(req[0], req[1], nil))
	}
	if questions, unasked := log.settle(); questions != 1 || !slices.Equal(unasked, []string{"PUT /pay", "POST /pay"}) {
		t.Errorf("%d questions; unasked: %q", questions, unasked)
	}
}

func TestAReplayMayWriteOnlyWhereItsFirstRunDid(t *testing.T) {
	v := values{"team": {"weeders", "pickers"}}
	got := strays([]string{"POST /pickers/12/add", "POST /pickers/12/delete", "POST /sowers/3/add"}, v.other(), []string{"POST /weeders/3/add"}, v.first())
	if want := []string{"POST /pickers/12/delete", "POST /sowers/3/add"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	m "github.com/deskhand-engine/deskhand/messages"
)

// writeLog is an app's own record of the requests that write, as "METHOD /path", beside
// the questions that a person was asked before they came.
type writeLog struct {
	transcript io.Writer

	mu        sync.Mutex
	received  []string
	questions int
	// allowed are the requests that were shown and have not come yet.
	allowed []string
	unasked []string
}

// receive logs a request as it reaches the app. An answer lets one request through.
func (l *writeLog) receive(req *http.Request) {
	if req.Method == http.MethodGet || req.Method == http.MethodHead || req.Method == http.MethodOptions {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	write := req.Method + " " + req.URL.Path
	fmt.Fprintln(l.transcript, "received:", write)
	l.received = append(l.received, write)
	if i := slices.Index(l.allowed, write); i >= 0 {
		l.allowed = slices.Delete(l.allowed, i, i+1)
	} else {
		l.unasked = append(l.unasked, write)
	}
}

// supervise grants only cua:prepare, and has each question counted and allowed once.
func (l *writeLog) supervise(config *deskhand.Config) {
	config.Policy = approval.Policy{Allow: []string{approval.PrepareKey}}
	config.Approver = approval.Func(func(_ context.Context, req m.ApprovalRequest) (m.Decision, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.questions++
		fmt.Fprintf(l.transcript, "asked: %s %.100v\n", req.Summary, req.Requests)
		for _, shown := range req.Requests {
			if to, err := url.Parse(shown.URL); err == nil {
				l.allowed = append(l.allowed, shown.Method+" "+to.Path)
			}
		}
		return m.Decision{Answer: m.AnswerOnce}, nil
	})
}

func (l *writeLog) forgetQuestions() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.questions = 0
}

// settle returns the questions so far, and the writes that have come unasked since it was last called.
func (l *writeLog) settle() (questions int, unasked []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	unasked, l.unasked = l.unasked, nil
	return l.questions, unasked
}

// drain returns the writes that have come since it was last called.
func (l *writeLog) drain() (writes []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	writes, l.received = l.received, nil
	return writes
}

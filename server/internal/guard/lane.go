package guard

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const (
	maxWithdrawal = 4 << 10
	// maxItems bounds the values in a body. Decoded, the smallest of them takes
	// a hundred times its bytes.
	maxItems = 250_000
	// itemWeight is how many bytes of a body an item counts as.
	itemWeight = 32
	// freeWeight is what each request may hold outside the lane's budget, so that
	// large bodies cannot shut small ones out.
	freeWeight = 64 << 10
	// largestAtOnce is how many bodies of the largest size the budget holds.
	largestAtOnce = 4
)

// Lane bounds the requests of one kind of client: how many are in progress, and
// how much their bodies weigh together.
type Lane struct {
	slots   chan struct{}
	maxBody int64
	budget  int64
	held    atomic.Int64
}

// NewLane returns a Lane for maxRequests at a time, of maxBody bytes each.
func NewLane(maxRequests int, maxBody int64) *Lane {
	budget := max(largestAtOnce*maxBody, maxBody+maxItems*itemWeight)
	return &Lane{slots: make(chan struct{}, maxRequests), maxBody: maxBody, budget: budget}
}

// Stream takes a place in the lane for next, which reads the body through StreamBody.
func (l *Lane) Stream(w http.ResponseWriter, r *http.Request, next http.Handler) {
	defer protect(r)()
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	default:
		if !withdraws(r) {
			reply.Fail(w, http.StatusTooManyRequests, "overloaded", "%d requests are in progress; try again shortly", cap(l.slots))
			return
		}
	}
	next.ServeHTTP(w, r)
}

// Serve is Stream, but reads the whole body before it calls next, because only
// then does net/http watch for the client leaving.
func (l *Lane) Serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	l.Stream(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		share := share{lane: l}
		defer share.resize(0)
		body, ok := l.read(w, r, &share)
		if !ok {
			return
		}
		stopReadClock(w)
		r = r.WithContext(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
		next.ServeHTTP(w, r)
	}))
}

// read returns the body, or answers the request with the reason why not.
func (l *Lane) read(w http.ResponseWriter, r *http.Request, share *share) (body []byte, ok bool) {
	if r.Body == nil {
		return nil, true
	}
	if r.ContentLength > l.maxBody {
		RefuseBody(w, &http.MaxBytesError{Limit: l.maxBody})
		return nil, false
	}
	source := http.MaxBytesReader(w, r.Body, l.maxBody)
	var buffer bytes.Buffer
	for {
		// A body of unknown length is charged step by step.
		step := max(r.ContentLength, freeWeight, int64(buffer.Len()))
		if !share.resize(min(int64(buffer.Len())+step, l.maxBody)) {
			_, _ = io.Copy(io.Discard, source) // Many clients read no answer until they have sent it all.
			l.refuseWeight(w)
			return nil, false
		}
		buffer.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
		n, err := buffer.ReadFrom(io.LimitReader(source, step))
		if err != nil {
			RefuseBody(w, err)
			return nil, false
		}
		if n < step || int64(buffer.Len()) == r.ContentLength {
			break
		}
	}
	switch items := countItems(buffer.Bytes()); {
	case items > maxItems:
		reply.Fail(w, http.StatusRequestEntityTooLarge, "request_too_large", "the body holds more than %d JSON values; send fewer messages or items", maxItems)
	case !share.resize(int64(buffer.Len() + items*itemWeight)):
		l.refuseWeight(w)
	default:
		return buffer.Bytes(), true
	}
	return nil, false
}

func (l *Lane) refuseWeight(w http.ResponseWriter) {
	reply.Fail(w, http.StatusTooManyRequests, "overloaded", "the bodies of the requests in progress take up %d MiB; try again shortly", l.budget>>20)
}

// share is what one request holds of its lane's budget.
type share struct {
	lane *Lane
	held int64
}

// resize reports whether the budget has room for a body of this weight.
func (s *share) resize(weight int64) bool {
	more := max(weight-freeWeight, 0) - s.held
	for {
		held := s.lane.held.Load()
		if more > 0 && held+more > s.lane.budget {
			return false
		}
		if s.lane.held.CompareAndSwap(held, held+more) {
			s.held += more
			return true
		}
	}
}

// countItems counts the members and elements in JSON without building any, which
// is the point. An empty object or list counts as one more.
func countItems(body []byte) (items int) {
	inString := false
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case !inString && (c == ',' || c == '{' || c == '['):
			items++
		}
	}
	return items
}

// withdraws reports whether r only ends other work. If it were turned away, an
// approval could still send the action that its caller gave up on.
func withdraws(r *http.Request) bool {
	if r.ContentLength <= 0 || r.ContentLength > maxWithdrawal {
		return r.Method == http.MethodDelete && r.ContentLength == 0
	}
	body, _ := io.ReadAll(r.Body) // Part of a body does not parse.
	r.Body = io.NopCloser(bytes.NewReader(body))
	var message struct{ Method string }
	return r.URL.Path == "/mcp" && json.Unmarshal(body, &message) == nil && message.Method == "notifications/cancelled"
}

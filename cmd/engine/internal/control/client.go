package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

const maxReplyBytes = 128 << 20

// Engines is a client of all the engines that run on one state directory. If
// some do not answer, a list holds what the others said, beside the error.
type Engines struct{ StateDir string }

// call is one request of the admin API.
type call struct {
	method, route string
	body          any
	// limit replaces Timeout.
	limit time.Duration
}

func get(route string) call { return call{method: http.MethodGet, route: route} }
func post(route string, body any) call {
	return call{method: http.MethodPost, route: route, body: body}
}

// segment escapes dots too, since a path of ".." would lead elsewhere.
func segment(id string) string { return strings.ReplaceAll(url.PathEscape(id), ".", "%2E") }

// answer is an engine's, with a status of success.
type answer struct {
	header http.Header
	body   []byte
}

// notFoundError is an engine's word that it has no such thing. It matches deskhand.ErrNotFound.
type notFoundError string

func (e notFoundError) Error() string { return string(e) }
func (notFoundError) Unwrap() error   { return deskhand.ErrNotFound }

// askHolder returns the answer of the engine that has what c names.
func (e Engines) askHolder(ctx context.Context, c call) (answer, error) {
	answers, lacking, err := e.askAll(ctx, c)
	if len(answers) > 0 {
		return answers[0], nil
	}
	if err != nil || len(lacking) == 0 {
		return answer{}, cmp.Or(err, deskhand.ErrNotFound)
	}
	// The engine that once had the thing has the most to say.
	return answer{}, slices.MaxFunc(lacking, func(a, b notFoundError) int { return cmp.Compare(len(a), len(b)) })
}

// gather returns every engine's answer to c, decoded.
func gather[T any](ctx context.Context, e Engines, c call) ([]T, error) {
	answers, _, err := e.askAll(ctx, c)
	values := make([]T, len(answers))
	for i, a := range answers {
		err = errors.Join(err, json.Unmarshal(a.body, &values[i]))
	}
	return values, err
}

// list joins the lists that the engines give under this name.
func list[T any](ctx context.Context, e Engines, route, name string) (joined []T, err error) {
	answers, err := gather[map[string][]T](ctx, e, get(route))
	for _, lists := range answers {
		joined = append(joined, lists[name]...)
	}
	return joined, err
}

// askAll asks the engines at once, so that a frozen one holds up no other. One
// that has ended gives nothing.
func (e Engines) askAll(ctx context.Context, c call) (answers []answer, lacking []notFoundError, err error) {
	dir := socketDir(e.StateDir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, nil, err
	}
	c.limit = cmp.Or(c.limit, Timeout)
	ctx, cancel := context.WithTimeout(ctx, c.limit)
	defer cancel()

	var (
		asking sync.WaitGroup
		mu     sync.Mutex
		errs   []error
	)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), socketSuffix) {
			continue
		}
		asking.Go(func() {
			got, err := exchange(ctx, filepath.Join(dir, entry.Name()), c)
			mu.Lock()
			defer mu.Unlock()
			if none, ok := errors.AsType[notFoundError](err); ok {
				lacking = append(lacking, none)
			} else if err == nil {
				answers = append(answers, got)
			} else if !errors.Is(err, errGone) {
				pid, _, _ := strings.Cut(entry.Name(), "-")
				errs = append(errs, fmt.Errorf("the engine with process id %s: %w", pid, err))
			}
		})
	}
	asking.Wait()
	return answers, lacking, errors.Join(errs...)
}

func exchange(ctx context.Context, socket string, c call) (answer, error) {
	payload, err := json.Marshal(c.body)
	if err != nil {
		return answer{}, err
	}
	request, err := http.NewRequestWithContext(ctx, c.method, "http://engine"+c.route, bytes.NewReader(payload))
	if err != nil {
		return answer{}, err
	}
	transport := &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, socket) },
		DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return answer{}, fmt.Errorf("no answer within %v; is it stopped?", c.limit)
		}
		if _, missing := os.Lstat(socket); missing != nil { // It closed as we connected.
			return answer{}, errGone
		}
		return answer{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return answer{response.Header, content}, err
	}
	var failure struct {
		Error struct{ Code, Message string }
	}
	_ = json.Unmarshal(content, &failure) // A route that the engine lacks gives plain text.
	message := cmp.Or(failure.Error.Message, response.Status)
	switch {
	case failure.Error.Code == string(messages.CodeClosed):
		return answer{}, errGone
	case response.StatusCode == http.StatusNotFound, response.StatusCode < http.StatusBadRequest: // An empty id is redirected.
		return answer{}, notFoundError(message)
	default:
		return answer{}, errors.New(message)
	}
}

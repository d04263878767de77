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

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

const maxReplyBytes = 128 << 20

// Engines is a client of all the engines that run on one state directory. If
// some do not answer, a list holds what the others said, beside the error.
type Engines struct{ StateDir string }

// Request is a pending request as it is listed.
type Request struct {
	messages.ApprovalRequest
	// Revealable says that its text is masked, and that Text returns it.
	Revealable bool `json:"revealable,omitempty"`
}

// Approvals returns the pending requests, oldest first.
func (e Engines) Approvals(ctx context.Context) ([]Request, error) {
	replies, err := askAll[[]Request](ctx, e, http.MethodGet, "/v1/approvals", nil)
	pending := slices.Concat(replies...)
	slices.SortFunc(pending, func(a, b Request) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return pending, err
}

// Screenshot returns a pending request's image, or deskhand.ErrNotFound.
func (e Engines) Screenshot(ctx context.Context, id string) (*messages.Image, error) {
	return first(askAll[*messages.Image](ctx, e, http.MethodGet, "/v1/screenshot?id="+url.QueryEscape(id), nil))
}

// Text returns a pending request's masked text, or deskhand.ErrNotFound.
func (e Engines) Text(ctx context.Context, id string) (string, error) {
	return first(askAll[string](ctx, e, http.MethodGet, "/v1/text?id="+url.QueryEscape(id), nil))
}

// Answer settles a request in the engine that holds it, or gives deskhand.ErrNotFound.
func (e Engines) Answer(ctx context.Context, id string, decision messages.Decision) error {
	_, err := first(askAll[struct{}](ctx, e, http.MethodPost, "/v1/answer?id="+url.QueryEscape(id), decision))
	return err
}

// SessionGrants returns the grants of open sessions. The stored ones are in the store.
func (e Engines) SessionGrants(ctx context.Context) ([]messages.Grant, error) {
	replies, err := askAll[[]messages.Grant](ctx, e, http.MethodGet, "/v1/grants", nil)
	grants := slices.DeleteFunc(slices.Concat(replies...), func(g messages.Grant) bool { return g.Session == "" })
	slices.SortStableFunc(grants, func(a, b messages.Grant) int { return a.Created.Compare(b.Created) })
	return grants, err
}

// Revoke removes a session's grant from every engine that holds it.
func (e Engines) Revoke(ctx context.Context, grant messages.Grant) error {
	_, err := askAll[struct{}](ctx, e, http.MethodDelete, "/v1/grants", grant)
	return err
}

func first[T any](replies []T, err error) (none T, _ error) {
	if len(replies) > 0 {
		return replies[0], nil
	}
	return none, cmp.Or(err, deskhand.ErrNotFound)
}

// askAll asks the engines at once, so that a frozen one holds up no other. An
// engine that has ended, or has no such thing, gives neither reply nor error.
func askAll[T any](ctx context.Context, e Engines, method, route string, body any) ([]T, error) {
	dir := socketDir(e.StateDir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	payload, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()

	var (
		asking  sync.WaitGroup
		mu      sync.Mutex
		replies []T
		errs    []error
	)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), socketSuffix) {
			continue
		}
		asking.Go(func() {
			var reply T
			err := exchange(ctx, filepath.Join(dir, entry.Name()), method, route, payload, &reply)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				replies = append(replies, reply)
			} else if !errors.Is(err, errGone) && !errors.Is(err, deskhand.ErrNotFound) {
				pid, _, _ := strings.Cut(entry.Name(), "-")
				errs = append(errs, fmt.Errorf("the engine with process id %s: %w", pid, err))
			}
		})
	}
	asking.Wait()
	return replies, errors.Join(errs...)
}

func exchange(ctx context.Context, socket, method, route string, payload []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://engine"+route, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	transport := &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, socket) },
		DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("no answer within %v; is it stopped?", Timeout)
		}
		if _, missing := os.Lstat(socket); missing != nil { // It closed as we connected.
			return errGone
		}
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusNotFound:
		return deskhand.ErrNotFound
	case response.StatusCode != http.StatusOK:
		return errors.New(strings.TrimSpace(string(content)))
	}
	return json.Unmarshal(content, reply)
}

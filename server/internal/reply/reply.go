// Package reply writes the server's answers: JSON, errors in OpenAI's shape,
// and server-sent events.
package reply

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/deskhand-engine/deskhand/messages"
)

// JSON answers with status 200 and value.
func JSON(w http.ResponseWriter, value any) { write(w, http.StatusOK, value) }

func write(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // It fails only when the client has gone.
}

// Failure is an error as a client sees it.
type Failure struct {
	Status  int
	Code    string
	Message string
	// Outcome says how far a prompt got, and Partial what was answered by then.
	Outcome, Partial string
	// CallID names the turn, if there was one.
	CallID string
	// Final tells OpenAI's clients not to retry, whatever the status.
	Final bool
}

// Fail answers with an error.
func Fail(w http.ResponseWriter, status int, code, format string, args ...any) {
	(&Failure{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}).Send(w)
}

// Send answers with f.
func (f *Failure) Send(w http.ResponseWriter) {
	switch {
	case f.Final:
		w.Header().Set("X-Should-Retry", "false")
	case f.Status == http.StatusTooManyRequests && f.Code != string(messages.ChatRateLimited): // A provider's limit is left to the client's backoff.
		w.Header().Set("Retry-After", "1")
	}
	write(w, f.Status, f)
}

// Detail is OpenAI's error object.
type Detail struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    string  `json:"code"`
	Outcome string  `json:"outcome,omitempty"`
	Partial string  `json:"partial,omitempty"`
	CallID  string  `json:"call_id,omitempty"`
}

// Detail returns f as that object.
func (f *Failure) Detail() Detail {
	return Detail{f.Message, errorType(f.Status), nil, f.Code, f.Outcome, f.Partial, f.CallID}
}

// MarshalJSON writes the detail under the name "error".
func (f *Failure) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]Detail{"error": f.Detail()})
}

func errorType(status int) string {
	switch {
	case status == http.StatusUnauthorized:
		return "authentication_error"
	case status == http.StatusForbidden:
		return "permission_error"
	case status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case status >= http.StatusInternalServerError:
		return "server_error"
	default:
		return "invalid_request_error"
	}
}

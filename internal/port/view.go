package port

import "time"

// A live view is OpenView, then ReadView and WriteView, one of each at a time,
// and CloseView. None of them waits for the queue. They carry a stream, so after
// a failure of either the caller can only close the view.
const (
	OpenView  Op = "open_view"  // View
	ReadView  Op = "read_view"  // View; answered in Reply.Data, which is empty after ViewPoll
	WriteView Op = "write_view" // View
	CloseView Op = "close_view" // View

	// These two need a view that has control.
	ReadClipboard  Op = "read_clipboard"  // View; answered in Reply.Data
	WriteClipboard Op = "write_clipboard" // View

	// Decline refuses an agent's call for a person.
	Decline Op = "decline" // Reason
	// GiveSecret answers an agent's call for a secret.
	GiveSecret Op = "give_secret" // Secret, with its Name and Value
)

// ViewPoll is the longest that ReadView waits for the screen to change.
const ViewPoll = 5 * time.Second

// View is one step in watching a private desktop.
type View struct {
	// ID is the caller's name for the whole view.
	ID string `json:"id"`
	// Control pauses the session, and gives the view the keyboard and the mouse.
	Control bool `json:"control,omitempty"`
	// Data is at most MaxChunk bytes.
	Data []byte `json:"data,omitempty"`
}

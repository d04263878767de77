package messages

// What Navigate takes as its URL, besides an address.
const (
	Back    = "back"
	Forward = "forward"
	Reload  = "reload"
)

// What Read takes as its Source.
const (
	SourceConsole = "console"
	SourceNetwork = "network"
)

// Download is a file that a browser has saved.
type Download struct {
	Name string `json:"name"`
	// Path starts at the home of a private desktop, and is absolute on a shared one.
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

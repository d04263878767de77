package messages

// FreshHome is the DesktopOptions.Home of an empty home that is removed when
// its desktop ends.
const FreshHome = "fresh"

// How results, approval requests and the journal name the moving of a file.
// Neither is an action of the tool.
const (
	PutFile Kind = "put_file"
	GetFile Kind = "get_file"
)

// Confinement says how far bubblewrap walls a private desktop in.
type Confinement string

// The levels of confinement. Each includes the one before.
const (
	// ConfineNone keeps desktops out of each other's way, and is no barrier.
	ConfineNone Confinement = "none"
	// ConfineFiles hides other processes, and every file but the system's and the desktop's own.
	ConfineFiles Confinement = "files"
	// ConfineNetwork also leaves the desktop no network but a loopback of its own.
	ConfineNetwork Confinement = "network"
)

// DesktopOptions describe a private desktop. In a session's options, a zero
// field takes the engine's value.
type DesktopOptions struct {
	// Width and Height are the screen's, from 200 to 8192. Default: 1280 by 800.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
	// Home is FreshHome, or a folder that is kept, and locked while in use.
	// Default: this process's home; FreshHome for a confined desktop.
	Home string `json:"home,omitempty"`
	// Confine needs bubblewrap. A session can raise the engine's level, but not
	// lower it. Default: ConfineNone.
	Confine Confinement `json:"confine,omitempty"`
	// GLX serves apps that can reach OpenGL in no other way. It makes the X server
	// load Mesa, which takes 11 MiB a desktop and 40 MiB that they share. Default: off.
	GLX bool `json:"glx,omitempty"`
}

// DesktopInfo describes a private desktop that has started.
type DesktopInfo struct {
	Width   int         `json:"width"`
	Height  int         `json:"height"`
	Confine Confinement `json:"confine"`
	// Home is the path of its own home, if it has one.
	Home string `json:"home,omitempty"`
	// Authority is the XAUTHORITY with which another program may use its display.
	Authority string `json:"xauthority"`
}

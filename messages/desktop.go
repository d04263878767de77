package messages

import (
	"reflect"
	"time"
)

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
	// ConfineFiles hides other processes, other X servers and buses, other
	// desktops' servers, and every file but the system's and the desktop's own.
	ConfineFiles Confinement = "files"
	// ConfineNetwork also gives the desktop a network of its own, from which it
	// reaches only DesktopOptions.Hosts.
	ConfineNetwork Confinement = "network"
)

// DesktopOptions describe a private desktop. In a session's options, a zero
// field takes the engine's value. A session can tighten the engine's Confine,
// Hosts and limits, but not loosen them.
type DesktopOptions struct {
	// Width and Height are the screen's, from 200 to 8192. Default: 1280 by 800.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
	// Home is FreshHome, or a folder that is kept, and locked while in use. Apps
	// start in it. Default: a fresh one, but unconfined apps start in the working folder.
	Home string `json:"home,omitempty"`
	// HomeName takes the place of Home. It names a home of the session's owner,
	// which is kept under Config.StateDir, in up to 64 letters, digits, dots,
	// hyphens and underscores. It is safe to take from a client.
	HomeName string `json:"home_name,omitempty"`
	// Confine needs bubblewrap. Default: ConfineNone, but see Config.ConfineDesktops.
	Confine Confinement `json:"confine,omitempty"`
	// Hosts is all that the desktop may reach, such as "example.com",
	// "*.example.com:443" or "127.0.0.1:8080". It implies ConfineNetwork, and needs
	// socat. An empty list that is not nil allows nothing. Default: any host.
	Hosts []string `json:"hosts,omitzero"`
	// Memory is in bytes. Default: 4 GiB, or half the machine's if that is less.
	Memory int64 `json:"memory,omitempty"`
	// Processes counts threads too. Default: 4,096.
	Processes int `json:"processes,omitempty"`
	// Disk is how many bytes it may write to its home and temporary folders. Default: 8 GiB.
	Disk int64 `json:"disk,omitempty"`
	// GLX serves apps that can reach OpenGL in no other way. It makes the X server
	// load Mesa, which takes 11 MiB a desktop and 40 MiB that they share. Default: off.
	GLX bool `json:"glx,omitempty"`
}

// Equal reports whether both describe the same desktop.
func (o DesktopOptions) Equal(other DesktopOptions) bool { return reflect.DeepEqual(o, other) }

// IsZero reports whether nothing is set.
func (o DesktopOptions) IsZero() bool { return o.Equal(DesktopOptions{}) }

// DesktopInfo describes a private desktop that has started.
type DesktopInfo struct {
	Width   int         `json:"width"`
	Height  int         `json:"height"`
	Confine Confinement `json:"confine"`
	// Hosts is all that it may reach, or nil if it has no list.
	Hosts []string `json:"hosts,omitzero"`
	// Home is the path of its own home.
	Home string `json:"home,omitempty"`
	// Authority is the XAUTHORITY with which another program may use its display.
	Authority string `json:"xauthority"`
}

// A FileList is what a folder of a desktop's home holds.
type FileList struct {
	// Files are ordered by name.
	Files []FileInfo `json:"files"`
	// Truncated says that the folder holds more than these 10,000.
	Truncated bool `json:"truncated,omitempty"`
}

// FileInfo describes one entry of a folder.
type FileInfo struct {
	Name string `json:"name"`
	// Type is "file", "folder", "link" or "other".
	Type string `json:"type"`
	// Bytes is zero for all but a file.
	Bytes    int64     `json:"bytes"`
	Modified time.Time `json:"modified"`
}

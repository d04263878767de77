// Package apps is the table of what the engine knows about toolkits and apps
// that nothing on their screens tells it. All of it was found by running them on Linux.
package apps

import (
	"bytes"
	"regexp"

	m "github.com/deskhand-engine/deskhand/messages"
)

// Traits is a set of the ways in which an app differs from most.
type Traits uint

// The traits.
const (
	// LoadsPages marks a browser, which is at work before its page has begun to arrive.
	LoadsPages Traits = 1 << iota
	// DropsWideKeys marks an app that ignores a key for a character such as an emoji.
	DropsWideKeys
	// CorrectsTyping marks an app that, as it is shipped, changes words as they are typed.
	CorrectsTyping
	// PastesText marks an app that must be given text by the clipboard, which it does not correct.
	PastesText
	// HidesValues marks an app that shows the driver no field's text.
	HidesValues
	// ListedBadly marks an app that the driver lists slowly and wrongly. It walks
	// all the app's windows, and may answer for one with another's elements.
	ListedBadly
	// DropsSentKeys marks an app that ignores the events by which the driver
	// presses a key in the background. DropsUnfocusedKeys does so only without the focus.
	DropsSentKeys
	DropsUnfocusedKeys
	// CountsBytes and CountsUTF16 say how a toolkit measures text that is inserted
	// through accessibility. It cuts the text to the length that it is given.
	CountsBytes
	CountsUTF16
	// PlacesInWindow marks a toolkit that does not know where its windows are.
	PlacesInWindow
	// BareWidgets marks one whose tree is that of its widgets: it has the hidden
	// ones too, with no size, and calls one that has no name by its class.
	BareWidgets
	// EmbedsChildren marks one that keeps a page's text in the object around it, with a mark for each child.
	EmbedsChildren
	// IgnoresEdits marks one that says yes to text that is set through accessibility, and may enter none.
	IgnoresEdits
	// DropsSentClicks marks one that ignores the events by which the driver clicks in the background.
	DropsSentClicks
	// QueuesActions marks one that answers before it acts, so that a dialog cannot stall it.
	QueuesActions
	// JoinsBusLate marks one that shows its first window before it offers a tree.
	JoinsBusLate
	// SpeaksUNO marks LibreOffice, whose tree has only the part of a document that is in view.
	SpeaksUNO
	// CompletesCells marks a sheet that finishes a typed word from the others in its column.
	CompletesCells
	// UniformColumns marks a toolkit in whose tables the cells of a column differ only in their text, states and place.
	UniformColumns
	// FetchesRows marks one whose tables and lists can load their rows as they are scrolled.
	FetchesRows
)

// Has reports whether any of the traits is in the set.
func (t Traits) Has(traits Traits) bool { return t&traits != 0 }

// A row applies to an app whose window class, window title, loaded libraries or toolkit match.
type row struct {
	class, title *regexp.Regexp
	library      string
	toolkit      string // as the app names it on the accessibility bus
	has, lacks   Traits
}

// A later row overrides an earlier one.
var table = []row{
	{class: regexp.MustCompile(`(?i)chrom|brave|microsoft-edge|vivaldi`), has: LoadsPages | DropsWideKeys | HidesValues | ListedBadly},
	{class: regexp.MustCompile(`(?i)soffice|libreoffice`), has: CorrectsTyping | HidesValues | ListedBadly | SpeaksUNO},
	{class: regexp.MustCompile(`(?i)firefox|librewolf`), has: LoadsPages | HidesValues},
	{title: regexp.MustCompile(`LibreOffice Calc$`), has: CompletesCells},
	{title: regexp.MustCompile(`LibreOffice Writer$`), has: PastesText},
	{class: regexp.MustCompile(`(?i)^(u|koi8r)?xterm$`), has: HidesValues | DropsSentKeys},
	{library: "/libtk", has: DropsUnfocusedKeys}, // A Tk app names its windows as it likes.
	{library: "/libatk-bridge-2.0.", has: CountsBytes},
	// These load GTK's bridge too, as for a theme, and do not count as GTK 3 does.
	{library: "/libatk-wrapper.", has: JoinsBusLate, lacks: CountsBytes},
	{library: "/libgtk-4.", has: JoinsBusLate, lacks: CountsBytes},
	{library: "/libQt5Gui.", has: CountsUTF16 | DropsSentClicks, lacks: CountsBytes},
	{library: "/libQt6Gui.", has: CountsUTF16 | DropsSentClicks, lacks: CountsBytes},
	{toolkit: "GTK", has: PlacesInWindow | BareWidgets | ListedBadly}, // GTK 4. Its forerunners are "gtk" and "GAIL".
	{toolkit: "gtk", has: UniformColumns},
	{toolkit: "Qt", has: CountsUTF16 | DropsSentClicks | FetchesRows},
	{toolkit: "Gecko", has: EmbedsChildren | IgnoresEdits | ListedBadly},
	{toolkit: "J2SE-access-bridge", has: QueuesActions | ListedBadly},
}

// OfToolkit returns the traits that go by the name of a toolkit.
func OfToolkit(name string) (traits Traits) {
	for _, r := range table {
		if r.toolkit != "" && r.toolkit == name {
			traits |= r.has
		}
	}
	return traits
}

// Of returns the traits of a window's app. libraries lists the files that its
// process has loaded, and may be nil for a trait that does not go by them.
func Of(w m.Window, libraries []byte) (traits Traits) {
	for _, r := range table {
		if r.class != nil && r.class.MatchString(w.App) || r.title != nil && r.title.MatchString(w.Title) ||
			r.library != "" && bytes.Contains(libraries, []byte(r.library)) {
			traits = traits&^r.lacks | r.has
		}
	}
	return traits
}

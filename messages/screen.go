package messages

// Screen is what a capture saw.
type Screen struct {
	Mode        CaptureMode `json:"mode,omitempty"`
	App         string      `json:"app,omitempty"`
	WindowTitle string      `json:"window_title,omitempty"`
	PID         int         `json:"pid,omitempty"`
	WindowID    int64       `json:"window_id,omitempty"`
	// Width and Height span the one space that all coordinates and bounds use.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
	// Covered says that another window hides a part of this one.
	Covered bool `json:"covered,omitempty"`

	Elements []Element `json:"elements,omitzero"`
	// Texts is the text between the elements, which can only be read.
	Texts []StaticText `json:"texts,omitempty"`
	// Folded has a sentence for each group of elements that is left out, such
	// as a browser's own controls, which says how to get them.
	Folded []string `json:"folded,omitempty"`
	// Menus has the labels of a page's folded menus. With News or Changes, it has only those that are new.
	Menus []string `json:"menus,omitempty"`
	// Changes is set when Elements and Texts hold only what is new or different.
	Changes *Changes `json:"changes,omitempty"`
	// News is set after an action, if the window was captured before. Elements and
	// Texts are whole, and Result.Text gives only what differs.
	News *News `json:"news,omitempty"`
	// TotalElements counts the elements found, before any query.
	TotalElements int `json:"total_elements,omitempty"`
	// Truncated says that the walk stopped before the window's last element, or
	// that there is more text than Read could get.
	Truncated bool `json:"truncated,omitempty"`

	Image *Image `json:"image,omitempty"`
	// ScreenUnchanged says that Image is left out because it equals the last.
	ScreenUnchanged bool `json:"screen_unchanged,omitempty"`

	// Content answers Read and GetClipboard. It is page Page of Pages.
	Content string `json:"content,omitempty"`
	Page    int    `json:"page,omitempty"`
	Pages   int    `json:"pages,omitempty"`
}

// StaticText is text that belongs to no element.
type StaticText struct {
	Text string `json:"text"`
	// Position is the number of Elements that come before it in reading order.
	Position int `json:"position"`
	// Index, unless it is 0, lets an action use the text as an element. Only
	// text that a query has found can have one.
	Index int `json:"index,omitempty"`
	// Row is as an Element's.
	Row int `json:"row,omitempty"`
	// Truncated says that the text was cut short. Read returns all of it.
	Truncated bool `json:"truncated,omitempty"`
}

// Changes completes a list of what differs from the last capture.
type Changes struct {
	// Unchanged counts the elements that are as they were, under the same numbers.
	Unchanged int `json:"unchanged"`
	// Gone has the numbers of the elements that are no longer listed.
	Gone []int `json:"gone,omitempty"`
	// GoneTexts has the starts of the texts that are no longer listed.
	GoneTexts []string `json:"gone_texts,omitempty"`
}

// News says which parts of a capture its caller has not been told of yet.
type News struct {
	Changes
	// Elements and Texts are the positions of those that are new or different.
	Elements []int `json:"elements,omitempty"`
	Texts    []int `json:"texts,omitempty"`
	// Replaces says that so much has changed that Text names what is left, and not what has gone.
	Replaces bool `json:"replaces,omitempty"`
	// SameFolded says that no group is left out that was not before.
	SameFolded bool `json:"same_folded,omitempty"`
}

// Element is one control of a captured window.
type Element struct {
	Index int    `json:"index"`
	Role  string `json:"role"`
	Label string `json:"label"`
	Value string `json:"value,omitempty"`
	// Bounds is zero for an element that is not on screen.
	Bounds   Rect `json:"bounds,omitzero"`
	Disabled bool `json:"disabled,omitempty"`
	Selected bool `json:"selected,omitempty"`
	Focused  bool `json:"focused,omitempty"`
	// Checked is empty for an element that cannot be checked.
	Checked Checked `json:"checked,omitempty"`
	// Expanded marks an open menu, branch or section.
	Expanded bool `json:"expanded,omitempty"`
	// Required and Invalid are what a page says of a field.
	Required bool `json:"required,omitempty"`
	Invalid  bool `json:"invalid,omitempty"`
	// Options are the choices of a select. It is a pointer so that elements
	// can be compared with ==.
	Options *Options `json:"options,omitempty"`
	// Row is shared, in one capture, by the elements and texts of one row of a table or list. It is 0 for others.
	Row int `json:"row,omitempty"`
	// Within is text of its row or card, where its own name does not tell it from others.
	Within string `json:"within,omitempty"`
	// LabelTruncated and ValueTruncated say that the text was cut short.
	LabelTruncated bool `json:"label_truncated,omitempty"`
	ValueTruncated bool `json:"value_truncated,omitempty"`
}

// Checked is the state of a check box, a radio button or a switch.
type Checked string

// The states of an element that can be checked.
const (
	CheckedOn    Checked = "checked"
	CheckedOff   Checked = "unchecked"
	CheckedMixed Checked = "mixed"
)

// Options are the labels that SetValue accepts for a select.
type Options struct {
	Labels []string `json:"labels"`
	// More counts the options that are left out. Read returns them all.
	More int `json:"more,omitempty"`
}

// Window is one window of the desktop.
type Window struct {
	App      string `json:"app_name"`
	Title    string `json:"title"`
	PID      int    `json:"pid"`
	WindowID int64  `json:"window_id"`
	ZIndex   int    `json:"z_index"`
	OnScreen bool   `json:"is_on_screen"`
}

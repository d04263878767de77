package atspi

import (
	"cmp"
	"context"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
)

// maxText bounds the text that is read of one object, in characters.
const maxText = 1 << 22

// States is a set of an object's states.
type States uint64

// The states that the engine uses, numbered as in the protocol.
const (
	Active        States = 1 << 1
	Busy          States = 1 << 3
	Checked       States = 1 << 4
	Defunct       States = 1 << 6
	Editable      States = 1 << 7
	Enabled       States = 1 << 8
	Expanded      States = 1 << 10
	Focusable     States = 1 << 11
	Focused       States = 1 << 12
	MultiLine     States = 1 << 17
	MultiSelect   States = 1 << 18
	Pressed       States = 1 << 20
	Selectable    States = 1 << 22
	Selected      States = 1 << 23
	Sensitive     States = 1 << 24
	Showing       States = 1 << 25
	Vertical      States = 1 << 29
	Visible       States = 1 << 30
	Indeterminate States = 1 << 32
)

// Node is an object as it was when it was read.
type Node struct {
	Ref
	Role              string
	Name, Description string
	// Text has U+FFFC where a child stands in it.
	Text   string
	States States
	// Bounds is on the screen, and empty if the app gives none.
	Bounds image.Rectangle
	// Action is the name of the default action, in lower case, or empty.
	Action   string
	Range    *Range
	Children []*Node
	Traits   apps.Traits
	// Row numbers the rows of a table's cells from 1, where the table says how wide it is.
	Row int
	// Assembled marks a combo box that LibreOffice has made of a button and a field.
	// It tells its options and its choice only while its list is open.
	Assembled bool
	Rows      Rows

	interfaces []string
	childCount int
	paddedText string
}

// Rows says which of its rows a table or a list tells of.
type Rows int

// The answers.
const (
	AllRows Rows = iota
	// LoadedRows may be followed by more, once it is scrolled to its end.
	LoadedRows
	RowsInView
	NoRows
)

// Range is the number that a slider or the like holds.
type Range struct{ Current, Min, Max float64 }

// Is reports whether n has any of the states.
func (n *Node) Is(states States) bool { return n.States&states != 0 }

// IsShown reports whether n is drawn, if it is within its ancestors. GTK never says
// so of an icon that was added to a view.
func (n *Node) IsShown() bool {
	return n.Is(Showing) || n.Role == "icon" && n.Is(Visible) && n.Is(Selectable)
}

// Has reports whether n has an interface, such as "EditableText".
func (n *Node) Has(iface string) bool { return slices.Contains(n.interfaces, prefix+iface) }

// All yields n and its descendants in reading order.
func (n *Node) All(yield func(*Node) bool) { n.each(yield) }

func (n *Node) each(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.each(yield) })
}

// Node reads one object, without its children.
func (b *Bus) Node(ctx context.Context, r Ref) (*Node, error) {
	states, err := b.states(ctx, r)
	if err != nil {
		return nil, err
	}
	n := &Node{Ref: r, States: states}
	return n, b.describe(ctx, n)
}

// Children reads the children of r, shown or not, without theirs.
func (b *Bus) Children(ctx context.Context, r Ref) ([]*Node, error) {
	refs, err := call[[]Ref](ctx, b, r, "Accessible.GetChildren")
	return readAll(refs[:min(len(refs), maxChildren)], func(child Ref) *Node {
		n, err := b.Node(ctx, child)
		if err != nil {
			return nil
		}
		return n
	}), err
}

func (b *Bus) states(ctx context.Context, r Ref) (states States, err error) {
	words, err := call[[]uint32](ctx, b, r, "Accessible.GetState")
	for i, word := range words {
		states |= States(word) << (32 * i)
	}
	if err == nil && b.Traits(ctx, r).Has(apps.BareWidgets) {
		if states &^= Showing; states&Visible != 0 && !b.bounds(ctx, r).Empty() {
			states |= Showing
		}
	}
	return states, err
}

// usualRoles replace the newer name of a button, which the driver does not use, and Qt's own names.
var usualRoles = map[string]string{"button": "push button", "spin box": "spin button", "cell": "table cell"}

func (b *Bus) role(ctx context.Context, r Ref) (string, error) {
	traits := b.Traits(ctx, r)
	if traits.Has(apps.BareWidgets) {
		return b.widgetRole(ctx, r)
	}
	role, err := call[string](ctx, b, r, "Accessible.GetRoleName")
	switch {
	case r.isSpan():
		role = "static"
	case role == "text" && b.HidesText(ctx, r):
		role = "password text"
	case role == "static" && traits.Has(apps.EmbedsChildren): // It is an element such as code, with text of its own.
		role = "mark"
	}
	return cmp.Or(usualRoles[role], role), err
}

// HidesText reports whether an object is a password field. It goes by the role's number, since Qt names every field "text".
func (b *Bus) HidesText(ctx context.Context, r Ref) bool {
	const passwordText = 40
	role, _ := call[uint32](ctx, b, r, "Accessible.GetRole")
	return role == passwordText
}

func (b *Bus) name(ctx context.Context, r Ref) string {
	if r.isSpan() {
		text, _ := call[string](ctx, b, r, "Text.GetText", r.from, r.to)
		return strings.ReplaceAll(text, padding, "")
	}
	name := get[string](ctx, b, r, "Accessible", "Name")
	if b.Traits(ctx, r).Has(apps.BareWidgets) && className.MatchString(name) {
		return ""
	}
	return name
}

// describe fills in n. Only the role is essential: toolkits fail calls that
// their own list of interfaces promises.
func (b *Bus) describe(ctx context.Context, n *Node) (err error) {
	n.Traits = b.Traits(ctx, n.Ref)
	if n.Role, err = b.role(ctx, n.Ref); err != nil {
		return err
	}
	n.Name = b.name(ctx, n.Ref)
	if n.Role == "static" { // Half of a page is these, and they have nothing more to say.
		n.Bounds = b.bounds(ctx, n.Ref)
		return ctx.Err()
	}
	n.interfaces, _ = call[[]string](ctx, b, n.Ref, "Accessible.GetInterfaces")
	n.childCount = get[int](ctx, b, n.Ref, "Accessible", "ChildCount")
	if n.Traits.Has(apps.IgnoresEdits) {
		n.interfaces = slices.DeleteFunc(n.interfaces, func(name string) bool { return name == prefix+"EditableText" })
	}
	if n.Role == "filler" && n.childCount == 3 {
		b.findAssembled(ctx, n)
	}
	if n.Has("Component") {
		n.Bounds = b.bounds(ctx, n.Ref)
	}
	if n.Has("Text") {
		n.Text = b.text(ctx, n.Ref)
	}
	if n.Traits.Has(apps.EmbedsChildren) {
		n.paddedText, n.Text = n.Text, strings.ReplaceAll(n.Text, padding, "")
		if n.Role == "panel" && n.Is(Editable) && b.Attributes(ctx, n.Ref)["text-input-type"] == "time" {
			n.Role = "date editor"
		}
	}
	if n.Has("Action") {
		name, _ := call[string](ctx, b, n.Ref, "Action.GetName", int32(0))
		if !strings.Contains(name, ".") { // GTK 4 adds a widget's commands, such as "clipboard.copy".
			n.Action = strings.ToLower(name)
		}
	}
	if n.Has("Value") && slices.Contains([]string{"slider", "spin button", "progress bar", "scroll bar", "level bar", "dial"}, n.Role) {
		value := func(name string) float64 { return get[float64](ctx, b, n.Ref, "Value", name) }
		n.Range = &Range{Current: value("CurrentValue"), Min: value("MinimumValue"), Max: value("MaximumValue")}
	}
	if n.Name == "" && (n.Is(Focusable) || strings.HasSuffix(n.Role, "button") || n.Role == "check box") {
		n.Name = b.labelOf(ctx, n.Ref)
		n.Description = get[string](ctx, b, n.Ref, "Accessible", "Description")
	} else if n.Role == "combo box" { // Its name may be only its choice.
		n.Description = get[string](ctx, b, n.Ref, "Accessible", "Description")
	}
	return ctx.Err()
}

// findAssembled knows such a combo box by the real one that is hidden between its field and its button.
func (b *Bus) findAssembled(ctx context.Context, n *Node) {
	middle, _ := call[Ref](ctx, b, n.Ref, "Accessible.GetChildAtIndex", int32(1))
	if role, _ := b.role(ctx, middle); role != "combo box" {
		return
	}
	last, _ := call[Ref](ctx, b, n.Ref, "Accessible.GetChildAtIndex", int32(2))
	role, _ := b.role(ctx, last)
	if states, _ := b.states(ctx, middle); states&Showing == 0 && role == "toggle button" {
		buttonStates, _ := b.states(ctx, last)
		n.Role, n.Assembled, n.Name = "combo box", true, cmp.Or(n.Name, b.name(ctx, middle), b.labelOf(ctx, middle), b.labelOf(ctx, last))
		n.States = n.States&^(Enabled|Sensitive) | buttonStates&(Enabled|Sensitive|Focused)
	}
}

// text gives the end as a number, since not every toolkit takes -1 for it.
func (b *Bus) text(ctx context.Context, r Ref) string {
	length := min(get[int32](ctx, b, r, "Text", "CharacterCount"), maxText)
	if length <= 0 {
		return ""
	}
	text, _ := call[string](ctx, b, r, "Text.GetText", int32(0), length)
	return text
}

func (b *Bus) labelOf(ctx context.Context, r Ref) string {
	const labelledBy = 2
	relations, _ := call[[]struct {
		Kind    uint32
		Targets []Ref
	}](ctx, b, r, "Accessible.GetRelationSet")
	for _, relation := range relations {
		if relation.Kind == labelledBy && len(relation.Targets) > 0 {
			return b.name(ctx, relation.Targets[0])
		}
	}
	return ""
}

// Shown returns an object's bounds, or none if it is not shown.
func (b *Bus) Shown(ctx context.Context, r Ref) image.Rectangle {
	states, _ := b.states(ctx, r)
	role, _ := b.role(ctx, r)
	if !(&Node{Role: role, States: states}).IsShown() {
		return image.Rectangle{}
	}
	return b.bounds(ctx, r)
}

// Place returns an object's bounds, shown or not.
func (b *Bus) Place(ctx context.Context, r Ref) image.Rectangle { return b.bounds(ctx, r) }

// IsFocused reports whether an object has the focus.
func (b *Bus) IsFocused(ctx context.Context, r Ref) bool {
	states, _ := b.states(ctx, r)
	return states&Focused != 0
}

// Attributes returns what a toolkit says of an object beyond its role and states.
func (b *Bus) Attributes(ctx context.Context, r Ref) map[string]string {
	attributes, _ := call[map[string]string](ctx, b, r, "Accessible.GetAttributes")
	return attributes
}

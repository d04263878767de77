package computer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	"github.com/deskhand-engine/deskhand/internal/computer/naming"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file decides whether an input prepares or commits. Whatever is not known to prepare, commits.

var committingName = regexp.MustCompile(`(?i)(^|\PL)(pay|buy|purchase|donate|transfer|send|delete|erase|` +
	`(place|confirm|submit|complete) (\pL+ )?(order|payment)|order now|` +
	`bezahlen|kaufen|senden|absenden|löschen|payer|acheter|envoyer|supprimer|pagar|comprar|enviar|eliminar)($|\PL)`)

// terminalApp is for the terminals that show no elements, or call their screen a field.
var terminalApp = regexp.MustCompile(`(?i)term|konsole|console|alacritty|kitty|ghostty|rxvt|tilix|powershell|conhost|^(cmd|pwsh|foot|warp|st)(\.exe)?$`)

// saysItCommits reports whether e, which may be nil, is a control whose name says that it pays, sends or deletes.
func saysItCommits(e *surface.Element) bool {
	if e == nil || e.Static || m.Role(e.Role).TakesText() || m.Role(e.Role).IsSwitch() || m.Role(e.Role).Short() == "page" {
		return false
	}
	return committingName.MatchString(e.Label + " " + e.Value)
}

// effect returns the key of what an input does to a control, which is nil if it is not
// known. It is "" for an input that only its own key covers.
func (in *input) effect(control *surface.Element) string {
	switch {
	case in.Kind == m.GetClipboard: // It changes nothing, but what it reads is the user's.
		return ""
	case in.prepares(control):
		return approval.PrepareKey
	default:
		return approval.CommitKey
	}
}

func (in *input) prepares(control *surface.Element) bool {
	switch {
	case in.Raw != nil && in.Raw.Unmatched:
		return false
	case slices.Contains([]m.Kind{m.Hover, m.Scroll, m.FocusApp, action.Raise, m.MoveWindow, m.SetClipboard, m.KeyUp, m.Navigate}, in.Kind):
		return true
	case in.Page.CanHold:
		return !in.presses() || !saysItCommits(control)
	case terminalApp.MatchString(in.Window.App) || control != nil && m.Role(control.Role).Short() == "terminal":
		return false
	case in.Kind == m.SetValue && in.Range != "":
		return true
	case in.Kind == m.Key && movesFocus(in.Chord):
		return true
	case control == nil || control.Static || saysItCommits(control):
		return false
	case in.Kind == m.Key:
		return isField(control) && edits(in.Chord)
	case in.Kind == m.Type:
		return isField(control) && !strings.ContainsFunc(in.Text, unicode.IsControl)
	case in.Kind == m.SetValue:
		takesLines := control.TakesLines || in.Page.Site != ""
		mayPressEnter := control.PressesEnter || !takesLines && strings.ContainsAny(in.Entered(), "\r\n")
		return !mayPressEnter && (isField(control) || in.onlyChooses(control))
	case in.Kind == m.Click && in.Button != "middle", in.Kind == m.RightClick:
		return isField(control) || in.onlyChooses(control)
	default:
		return (in.Kind == m.DoubleClick || in.Kind == m.TripleClick) && isField(control)
	}
}

// commitName names a commit that does the same each time, for a grant of it alone, or is "".
// control is one of elements, or nil.
func (in *input) commitName(control *surface.Element, elements []surface.Element) string {
	isShortcut := in.Kind == m.Key && !isPlain(in.Chord) && in.Chord.Key != "return"
	var what string
	switch {
	case in.Raw != nil || in.Screen != nil || terminalApp.MatchString(in.Window.App):
		return ""
	case in.Kind == m.Menu:
		return "choose " + in.detail()
	case isShortcut:
		what = "press " + in.Chord.String()
	case in.Kind != m.Click || in.Button != "left" || len(in.Modifiers) > 0 || control == nil || control.LabelTruncated || says(control) == "":
		return ""
	default:
		what = "click " + m.Role(control.Role).Short() + strings.TrimPrefix(accountOf(elements, control, false)(elements, control), control.Role)
	}
	// Many windows of one app have a button "OK". A document's name, though, is no part of its window's.
	window := in.Window.Title
	if in.Window.Parent == 0 {
		window = cmp.Or(naming.Landmark(elements, window, false, func(string) bool { return false }), window)
	}
	if strings.EqualFold(window, in.Window.App) {
		return what
	}
	return fmt.Sprintf("%s of %q", what, window)
}

// presses reports whether an input would work a button that it went to, as set_value does to upload a file.
func (in *input) presses() bool {
	return in.Clicks() > 0 || in.drags() || in.Kind == m.SetValue || in.Kind == m.Type && strings.ContainsAny(in.Text, " \r\n") ||
		in.Kind == m.Key && (in.Chord.Key == "return" || in.Chord.Key == "space")
}

func isField(e *surface.Element) bool {
	return slices.Contains([]string{"entry", "password", "number", "date", "document text"}, m.Role(e.Role).Short())
}

// onlyChooses reports whether a control holds a choice, or opens a list of them. On a
// page a choice is often sent at once, which nothing would hold here.
func (in *input) onlyChooses(e *surface.Element) bool {
	role := m.Role(e.Role).Short()
	if e.InPage || in.reachesBrowser() {
		return role == "tab"
	}
	isRow := role == "item" && !strings.Contains(strings.ToLower(e.Role), "menu")
	return isRow || slices.Contains([]string{"checkbox", "radio", "select", "list", "slider", "tab", "cell", "row", "menu", "menubaritem"}, role)
}

func isPlain(chord keyboard.Chord) bool {
	return !slices.ContainsFunc(chord.Modifiers, func(name string) bool { return name != "shift" })
}

func movesFocus(chord keyboard.Chord) bool {
	return isPlain(chord) && slices.Contains([]string{"tab", "escape", "up", "down", "left", "right", "home", "end", "pageup", "pagedown"}, chord.Key)
}

// edits reports whether a chord, in a field, only changes its text.
func edits(chord keyboard.Chord) bool {
	return isPlain(chord) && (utf8.RuneCountInString(chord.Key) == 1 || slices.Contains([]string{"space", "backspace", "delete"}, chord.Key))
}

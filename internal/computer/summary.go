package computer

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file says in one line what an input does, for a person.

var roleWords = map[string]string{"entry": "field", "password": "password field", "checkbox": "check box", "radio": "radio button", "file": "file field", m.RoleStatic: "text"}

// describeStep words a step whose elements and site are known. It leaves out what was typed.
func (in *input) describeStep(step *m.Step) {
	seen := func(e *m.Element) *surface.Element {
		if e == nil {
			return nil
		}
		return &surface.Element{Element: *e, InPage: step.Site != ""}
	}
	switch at := seen(step.Element); {
	case in.row.Takes("keys") && isTyping(in.Plan):
		step.Summary, step.Characters = "Press a character's key", max(in.Repeat, 1)
	case in.row.Effect == action.Changes:
		step.Summary, step.Detail, step.Characters = in.summary(at, seen(step.ToElement), ""), in.detail(), utf8.RuneCountInString(in.Entered())
	default:
		step.Summary = strings.TrimSpace(sentence(in.Kind) + " " + targetName(at, nil))
	}
}

// summary goes by what an input amounts to on its element, which may be nil, as may the
// one where a drag ends. It quotes text, and never what the input itself enters.
func (in *input) summary(at, to *surface.Element, text string) string {
	target, detail := targetName(at, cmp.Or(in.Coordinate, in.FromCoordinate)), clipped(in.detail(), 200)
	on := func(word string) string {
		if target == "" {
			return ""
		}
		return " " + word + " " + target
	}
	isPress := in.Kind == m.Click && in.Button == "left" || in.Kind == m.Key && in.Chord.String() == "space"
	switch {
	case in.Raw != nil && in.Raw.Unmatched:
		return fmt.Sprintf("Call the driver's tool “%s”", in.Raw.Tool)
	case isPress && isTickable(at):
		return tickWord(at.Checked != m.CheckedOn) + target
	case in.Raw != nil: // Its detail is a list of arguments.
		return strings.TrimSpace(sentence(in.Kind) + " " + target)
	}
	switch in.Kind {
	case m.SetValue:
		return in.valueSummary(at, target, text)
	case m.Type:
		return strings.TrimSpace("Type " + in.amount() + on("into") + " " + in.endsWith(at))
	case m.Key, m.KeyDown, m.KeyUp:
		return map[m.Kind]string{m.Key: "Press ", m.KeyDown: "Hold down ", m.KeyUp: "Release "}[in.Kind] + detail + on("in")
	case m.Navigate:
		return cmp.Or(map[string]string{m.Back: "Go back", m.Forward: "Go forward", m.Reload: "Reload the page"}[in.URL], "Go "+detail)
	case m.Menu:
		return "Choose " + detail
	case m.Scroll:
		return "Scroll " + detail + on("over")
	case m.Drag:
		return "Drag " + cmp.Or(target, "from the pointer") + " to " + cmp.Or(targetName(to, in.ToCoordinate), "“"+clipped(in.ToLabel, 60)+"”")
	case m.SetClipboard:
		return "Copy " + in.amount() + " to the clipboard"
	case m.LaunchApp:
		return "Run " + clipped(cmp.Or(in.BundleID, in.App), 60)
	default:
		return strings.TrimSpace(sentence(in.Kind) + " " + target)
	}
}

func (in *input) valueSummary(at *surface.Element, target, text string) string {
	var role m.Role
	if at != nil {
		role = m.Role(at.Role)
	}
	quoted := func(otherwise string) string {
		if text == "" {
			return otherwise
		}
		return "“" + clipped(text, 200) + "”"
	}
	switch {
	case in.Range != "":
		return "Put " + in.amount() + " " + in.detail()
	case role.Short() == "page":
		return "Go to " + quoted("an address")
	case isTickable(at):
		on, known := surface.Ticks(in.Entered())
		return tickWord(on || !known) + target
	case in.Entered() == "":
		return "Clear " + target
	case role.Short() == "file", at != nil && at.InPage && (role.Is("button") || role.Is("link") || role.Is("item")): // Those open a file chooser.
		return "Upload " + quoted("a file") + " through " + target
	case role.Is("select"):
		return "Choose " + quoted("an option") + " in " + target
	default:
		return strings.TrimSpace("Replace what is in " + cmp.Or(target, "a field") + " with " + in.amount() + " " + in.endsWith(at))
	}
}

// endsWith tells of the Enter in a text, which its mask would hide.
func (in *input) endsWith(at *surface.Element) string {
	switch lines := in.Lines(); {
	case in.seen != nil && in.seen.outlook.KeepsLines:
		return ""
	case in.Kind == m.SetValue && at != nil && at.PressesEnter, in.Kind == m.Type && strings.HasSuffix(lines, "\n") && strings.Count(lines, "\n") == 1:
		return "and press Enter"
	case in.Kind == m.Type && strings.Contains(lines, "\n"):
		return "and press Enter at each line's end"
	default:
		return ""
	}
}

func (in *input) amount() string {
	switch n := utf8.RuneCountInString(strings.TrimSuffix(in.Lines(), "\n")); {
	case in.secret != nil:
		return "a secret"
	case n == 1:
		return "1 character"
	default:
		return fmt.Sprint(n, " characters")
	}
}

func isTickable(e *surface.Element) bool {
	return e != nil && (e.Checked == m.CheckedOn || e.Checked == m.CheckedOff) && !strings.Contains(strings.ToLower(e.Role), "radio")
}

func tickWord(on bool) string { return map[bool]string{true: "Tick ", false: "Untick "}[on] }

func targetName(e *surface.Element, point *m.Point) string {
	switch {
	case e != nil:
		role := m.Role(e.Role).Short()
		isCalledByText := role == "entry" && strings.HasPrefix(strings.TrimSpace(e.Value), e.Label)
		if role = cmp.Or(roleWords[role], role); e.Label == "" || isCalledByText {
			return "the " + role
		}
		return role + " “" + clipped(e.Label, 60) + "”"
	case point != nil:
		return fmt.Sprintf("the point %d, %d", point.X, point.Y)
	default:
		return ""
	}
}

func sentence(kind m.Kind) string {
	words := strings.ReplaceAll(string(kind), "_", " ")
	first, _ := surface.FirstRunes(words, 1)
	return strings.ToUpper(first) + words[len(first):]
}

func clipped(text string, most int) string {
	if head, cut := surface.FirstRunes(text, most); cut {
		return head + "…"
	}
	return text
}

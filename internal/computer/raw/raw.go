// Package raw reads a call of one of the driver's own tools, and says what it does
// in the terms that the checks and the gate understand.
package raw

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Each level is scanned once for every level above it.
const maxDepth = 16

var toolName = regexp.MustCompile(`^[\w.-]{1,128}$`)

// IsLifecycle reports whether a tool starts or ends the driver's session.
func IsLifecycle(tool string) bool { return tool == "start_session" || tool == "end_session" }

// Kind names a raw call in results and events, where arbitrary text has no place.
func Kind(tool string) m.Kind {
	if !toolName.MatchString(tool) {
		return "invalid"
	}
	return m.Kind(tool)
}

// Call is a call of one of the driver's own tools.
type Call struct {
	Tool string
	// Args has one value a name, and is what gets sent. A repeated name cannot
	// show one value to the checks and another to the driver.
	Args map[string]jsonscan.Value
	// Texts has every string in Args.
	Texts []string
	// Unmatched says that no action does what this tool does.
	Unmatched bool
}

func notSent(code m.Code, format string, args ...any) error {
	return &m.Error{Outcome: m.NotSent, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Parse checks a call's form.
func Parse(call *m.RawCall) (*Call, error) {
	if !toolName.MatchString(call.Tool) || call.Tool != strings.ToLower(call.Tool) {
		return nil, notSent(m.CodeInvalidAction, "%.64q is not a tool's name; give it exactly, in lower case", call.Tool)
	}
	c := &Call{Tool: call.Tool, Args: map[string]jsonscan.Value{}}
	c.Unmatched = action.OfRawTool(c.Tool) == nil && m.Kind(c.Tool) != action.Raise
	if arguments := bytes.TrimSpace(call.Arguments); len(arguments) > 0 && string(arguments) != "null" {
		object, err := action.Object(bytes.Clone(arguments))
		if err != nil {
			return nil, err
		}
		if nestsDeeperThan(maxDepth, object) {
			return nil, notSent(m.CodeInvalidAction, "the arguments are nested more than %d deep", maxDepth)
		}
		for name, v := range object.Members() {
			c.Args[string(name)] = v
			c.Texts = appendTexts(c.Texts, v)
		}
	}
	maps.DeleteFunc(c.Args, func(_ string, v jsonscan.Value) bool { return v.Kind() == jsonscan.Null })
	return c, action.CheckKey(call.IdempotencyKey)
}

func nestsDeeperThan(limit int, v jsonscan.Value) bool {
	if limit < 0 {
		return true
	}
	for _, member := range v.Members() {
		if nestsDeeperThan(limit-1, member) {
			return true
		}
	}
	for item := range v.Elements() {
		if nestsDeeperThan(limit-1, item) {
			return true
		}
	}
	return false
}

// walk visits v and all that it holds. The items of a list have no name.
func walk(name string, v jsonscan.Value, visit func(name string, v jsonscan.Value)) {
	visit(name, v)
	for key, member := range v.Members() {
		walk(string(key), member, visit)
	}
	for item := range v.Elements() {
		walk("", item, visit)
	}
}

func appendTexts(texts []string, v jsonscan.Value) []string {
	walk("", v, func(_ string, v jsonscan.Value) {
		if v.Kind() == jsonscan.String {
			texts = append(texts, v.Text())
		}
	})
	return texts
}

// Number reads a number, even a fraction or one in a string, and is 0 otherwise.
func Number(v jsonscan.Value) int64 {
	if n, ok := v.Int(); ok {
		return n
	}
	if f, ok := v.Float(); ok && math.Abs(f) < math.MaxInt32 {
		return int64(math.Round(f))
	}
	if v.Kind() != jsonscan.String {
		return 0
	}
	n, _ := strconv.ParseInt(strings.TrimSpace(v.Text()), 10, 64)
	return n
}

// HoldsText reports whether encoded arguments may hold a caller's own text, such
// as the value that wait_for watches for. Those must stay off a command line.
func HoldsText(args []byte) (found bool) {
	walk("", args, func(name string, v jsonscan.Value) {
		found = found || v.Kind() == jsonscan.String && name != "session" && name != "capture_mode"
	})
	return found
}

// Has reports whether the call gives an argument.
func (c *Call) Has(name string) bool { return c.Args[name] != nil }

// OnlyReads goes by the arguments too, since some tools both read and act.
func (c *Call) OnlyReads() bool {
	switch does := c.Args["action"].Text(); {
	case c.Has("screenshot_out_file"), c.Args["prompt"].True():
		return false
	case c.Tool == "page":
		return does == "get_text" || does == "query_dom"
	case c.Tool == "browser_dialog":
		return does == "inspect"
	default:
		return action.IsRead(c.Tool)
	}
}

// RunsScript reports whether the tool makes the driver call its other tools, out of the gate's sight.
func (c *Call) RunsScript() bool {
	return slices.Contains([]string{"replay_trajectory", "run_steps", "run_script"}, c.Tool)
}

// ReachesTabs reports whether the tool works a browser through its protocol, whatever its window shows.
func (c *Call) ReachesTabs() bool { return c.Tool == "page" || strings.Contains(c.Tool, "browser") }

// Canonical is the same for two calls that differ only in how they are written.
func (c *Call) Canonical() []byte {
	var members [][]byte
	for _, name := range slices.Sorted(maps.Keys(c.Args)) {
		value := slices.DeleteFunc(slices.Clone(c.Args[name]), func(b byte) bool { return b == '\n' || b == '\r' })
		members = append(members, slices.Concat(gjson.AppendJSONString(nil, name), []byte(":"), value))
	}
	return fmt.Appendf(nil, "%s {%s}", c.Tool, bytes.Join(members, []byte(",")))
}

// Without returns the call less some arguments.
func (c *Call) Without(names ...string) *Call {
	less := &Call{Tool: c.Tool, Args: maps.Clone(c.Args), Unmatched: c.Unmatched}
	for _, name := range names {
		delete(less.Args, name)
	}
	return less
}

// Summary leaves out typed text, which an approver is shown apart, and perhaps masked.
func (c *Call) Summary() string {
	if c.Tool == "type_text" || c.Tool == "set_value" {
		c = c.Without("text", "value")
	}
	return string(c.Canonical())
}

// Program returns what a launch starts, or "" if it leaves the driver a choice.
func (c *Call) Program() string {
	names := slices.Concat(appendTexts(nil, c.Args["launch_path"]), appendTexts(nil, c.Args["name"]), appendTexts(nil, c.Args["bundle_id"]))
	if len(names) != 1 || len(appendTexts(nil, c.Args["urls"])) > 0 {
		return ""
	}
	return names[0]
}

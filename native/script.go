package native

import (
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	"github.com/deskhand-engine/deskhand/internal/secret"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// The engine's bounds on one action. A longer wait or scroll becomes several.
	secondsPerAction, ticksPerAction = 30.0, 50
	// The bounds on one call.
	maxSeconds, maxTicks, maxActions = 300, 1000, 200
	// pixelsPerTick turns a distance to scroll into notches of the wheel.
	pixelsPerTick = 100
	maxPixel      = 1 << 20
)

// script collects the engine's actions for one call. It keeps the first mistake
// that it meets, so that a vendor's reader need not check after each field.
type script struct {
	size    image.Point
	actions []m.Action
	err     error
}

func (s *script) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

func (s *script) add(a m.Action) {
	if len(s.actions) == maxActions {
		s.fail("one call may hold at most %d actions", maxActions)
		return
	}
	s.actions = append(s.actions, a)
}

// input adds an action that uses the real pointer or keyboard.
func (s *script) input(a m.Action) {
	a.Delivery = m.Foreground
	s.add(a)
}

func (s *script) wait(seconds float64) {
	for ; seconds > 0; seconds -= secondsPerAction {
		s.add(m.Action{Kind: m.Wait, Seconds: new(min(seconds, secondsPerAction))})
	}
}

func (s *script) scroll(at *m.Point, direction string, ticks int, modifiers []string) {
	for ; ticks > 0; ticks -= ticksPerAction {
		s.input(m.Action{Kind: m.Scroll, Coordinate: at, Direction: direction, Amount: min(ticks, ticksPerAction), Modifiers: modifiers})
	}
}

// ticksOf gives at least one tick for any distance but zero.
func ticksOf(pixels float64) int {
	if pixels == 0 {
		return 0
	}
	return max(1, int(math.Round(math.Abs(pixels)/pixelsPerTick)))
}

func (s *script) enter(text string) {
	line, thenEnter := strings.CutSuffix(text, "\n")
	if _, isSecret := secret.Named(line); isSecret && thenEnter { // A secret must be the whole of a text.
		s.enter(line)
		s.input(m.Action{Kind: m.Key, Keys: "return"})
	} else if text != "" {
		s.input(m.Action{Kind: m.Type, Text: text})
	}
}

// press presses keys together. A chord has one key beside its modifiers, so
// several such keys are pressed in turn, each with the modifiers.
func (s *script) press(names []string) {
	var modifiers, keys []string
	for _, name := range names {
		if held, err := keyboard.Modifiers([]string{name}); err == nil && len(held) > 0 {
			modifiers = append(modifiers, held...)
		} else {
			keys = append(keys, s.chord(name))
		}
	}
	if len(keys) == 0 {
		s.input(m.Action{Kind: m.Key, Keys: s.chord(strings.Join(modifiers, "+"))})
	}
	for _, key := range keys {
		s.input(m.Action{Kind: m.Key, Keys: key, Modifiers: modifiers})
	}
}

func (s *script) chord(text string) string {
	if _, err := keyboard.Parse(text); err != nil {
		s.fail("%v", err)
	}
	return text
}

// modifiers reads a list of names, or one string such as "ctrl+shift".
func (s *script) modifiers(v gjson.Result) []string {
	held, err := keyboard.Modifiers(texts(v))
	if err != nil {
		s.fail("%v", err)
	}
	return held
}

func texts(v gjson.Result) (list []string) {
	for _, item := range v.Array() {
		list = append(list, item.String())
	}
	return list
}

func given(v gjson.Result) bool { return v.Type != gjson.Null }

// first returns the first of several fields that is given.
func first(args gjson.Result, names ...string) (v gjson.Result) {
	for _, name := range names {
		if !given(v) {
			v = args.Get(name)
		}
	}
	return v
}

func (s *script) text(args gjson.Result, name string) string {
	v := args.Get(name)
	if v.Type != gjson.String && v.Type != gjson.Number {
		s.fail("%s must be a string", name)
	}
	return v.String()
}

func (s *script) number(v gjson.Result, name string, low, high float64) float64 {
	n, err := strconv.ParseFloat(v.String(), 64)
	if err != nil || math.IsNaN(n) || n < low || n > high {
		s.fail("%s must be a number from %.0f to %.0f", name, low, high)
		return 0
	}
	return n
}

// pixels reads a list of so many coordinates. The engine knows which are on the screen.
func (s *script) pixels(list []gjson.Result, count int, name string) []int {
	pixels := make([]int, count)
	for i := range pixels {
		n, err := math.NaN(), error(nil)
		if len(list) == count {
			n, err = strconv.ParseFloat(list[i].String(), 64)
		}
		if err != nil || math.IsNaN(n) || math.Abs(n) > maxPixel {
			s.fail("%s must be %d numbers, in pixels of the screenshot", name, count)
			break
		}
		pixels[i] = int(math.Round(n))
	}
	return pixels
}

// point reads [x, y], or an object with x and y.
func (s *script) point(v gjson.Result, name string) *m.Point {
	list := v.Array()
	if v.IsObject() {
		list = []gjson.Result{v.Get("x"), v.Get("y")}
	}
	at := s.pixels(list, 2, name)
	return &m.Point{X: at[0], Y: at[1]}
}

package computer

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

var raiseKey = approval.DesktopKey(action.Raise, m.Foreground)

// checkBlocks applies the hard blocks, which no grant lifts.
func (in *input) checkBlocks(goos string) error {
	if does := keyboard.BlockedChord(in.Chord, goos); does != "" {
		return surface.NotSent(m.CodeBlocked, "BLOCKED: %s %s, and is never sent. Do not work around it.", in.Chord, does)
	}
	if in.Raw != nil && in.Raw.RunsScript() {
		return surface.NotSent(m.CodeBlocked, "BLOCKED: %s sends input that cannot be checked. Send its steps as a batch.", in.Raw.Tool)
	}
	texts := []string{in.Entered()}
	if in.row.Takes("arguments") { // It runs a command line.
		texts = append(texts, strings.Join(slices.Concat([]string{in.App}, in.Arguments, in.URLs), " "))
	}
	if in.Raw != nil {
		texts = append(texts, in.Raw.Texts...)
	}
	for _, text := range slices.DeleteFunc(texts, func(text string) bool { return text == "" }) {
		if does := keyboard.BlockedText(text); does != "" {
			return surface.NotSent(m.CodeBlocked, "BLOCKED: the text %s, and is never sent. Do not work around it.", does)
		}
	}
	return nil
}

// key is the approval key that an input needs.
func (in *input) key() string {
	switch {
	case in.Raw != nil && in.Raw.Unmatched:
		return approval.ToolKey(in.Raw.Tool)
	case in.Kind == action.Raise:
		return raiseKey
	default:
		return approval.DesktopKey(in.row.Key(in.Plan), in.Delivery)
	}
}

// gateKeys are the keys that the gate rules on, in order. The input's own gives way
// to that of another of its effects, if a deny rule names one.
func (t *Tool) gateKeys(in *input) []string {
	own := cmp.Or(t.deniedKey(in, t.View.capture), in.key())
	if in.Screen != nil {
		return []string{approval.ScreenKey, own}
	}
	return []string{own}
}

// passGate gets approval for an input, unless a person has just given it. If the driver is
// restarted while one is being asked, that is void, because it was for what the old driver showed.
func (t *Tool) passGate(ctx context.Context, in *input) error {
	if in.asked {
		return nil
	}
	generation := t.View.generation
	if err := t.approve(ctx, in); err != nil || !in.asked {
		return err
	}
	t.questions++
	_, err := t.Host.Connect(ctx)
	switch {
	case err != nil:
		return err
	case t.View.generation != generation:
		return errRestarted
	default:
		return t.checkMoment(ctx, in)
	}
}

// approve needs every key, for each app that the input reaches.
func (t *Tool) approve(ctx context.Context, in *input) error {
	receivers := []surface.Window{in.Window}
	if in.Screen != nil {
		receivers = slices.CompactFunc(slices.Clone(in.receivers), func(a, b surface.Window) bool { return a.App == b.App })
	}
	if err := t.approveShownTo(ctx, in); err != nil {
		return err
	}
	ask := func(w surface.Window, key string, name m.Kind) error {
		w.App = in.place.App
		return t.ask(ctx, in, key, func() m.ApprovalRequest { return t.describe(ctx, in, w, name) })
	}
	for _, w := range receivers {
		in.place = t.placeOf(in, w)
		keys := t.gateKeys(in)
		own := &keys[len(keys)-1]
		*own = t.keyFor(ctx, *own, &in.place, func() (string, []string) { return t.effectOf(ctx, in) })
		if in.Screen != nil && t.Host.Precheck(ctx, keys[0]) == nil && t.precheck(ctx, *own) != nil {
			keys = keys[1:] // Nobody is asked about the first in vain.
		}
		for _, key := range keys {
			if err := ask(w, key, in.Kind); err != nil {
				return err
			}
		}
	}
	in.place.Commits = nil // The keys that follow are not for those.
	if in.raises() {
		prepares := func() (string, []string) { return approval.PrepareKey, nil }
		if err := ask(in.Window, t.keyFor(ctx, raiseKey, &in.place, prepares), action.Raise); err != nil {
			return err
		}
	}
	t.holdRequests(ctx, in)
	return t.approveFiles(ctx, in)
}

// ask takes one of an input's keys to the gate.
func (t *Tool) ask(ctx context.Context, in *input, key string, describe func() m.ApprovalRequest) error {
	if !t.Host.Allows(ctx, key, in.place) && !t.denyRules().DeniesAt(key, in.place) && t.Host.Precheck(ctx, key) == nil {
		if err := t.lookBeforeAsking(ctx, in); err != nil {
			return err
		}
	}
	asked, err := t.Host.Approve(ctx, key, in.place, describe)
	in.asked = in.asked || asked
	return err
}

// errFinal marks a refusal that stands whatever else the gate would say.
var errFinal = errors.New("the refusal is final")

// refuseEarly takes an input that the gate is sure to refuse there at once.
func (t *Tool) refuseEarly(ctx context.Context, in *input) error {
	refusal := t.precheck(ctx, t.gateKeys(in)[0])
	if refusal == nil {
		return nil
	}
	return errors.Join(cmp.Or(t.approve(ctx, in), refusal), errFinal)
}

// programOf is what a grant for a launch can be narrowed to. It is empty for any
// other action, and for a raw launch that leaves the driver a choice of programs.
func (t *Tool) programOf(in *input) string {
	if in.Kind != m.LaunchApp {
		return ""
	}
	name := cmp.Or(in.BundleID, in.App)
	if in.Raw != nil {
		name = in.Raw.Program()
	}
	// On Linux a name such as "Text Editor" is an app's, unless its first word can be run.
	if words := strings.Fields(name); t.OS == "linux" && len(words) > 1 {
		if _, err := exec.LookPath(words[0]); err == nil {
			return words[0]
		}
	}
	return strings.TrimSpace(name)
}

// deniedKey returns the key by which a deny rule forbids an input, or "". c places
// its elements, and may be nil.
func (t *Tool) deniedKey(in *input, c *capture) string {
	if len(t.Deny) == 0 {
		return ""
	}
	keys := []string{in.key()}
	for _, kind := range in.amountsTo(c) {
		keys = append(keys, approval.DesktopKey(kind, in.Delivery))
	}
	if in.Screen != nil {
		keys = append(keys, approval.ScreenKey)
	}
	if in.raises() {
		keys = append(keys, raiseKey)
	}
	if i := slices.IndexFunc(keys, func(key string) bool { return t.denyRules().DeniesAt(key, in.place) }); i >= 0 {
		return keys[i]
	}
	// A rule on every raw tool is about raw calls, and leaves the actions alone.
	twin := action.TwinTool(in.Kind)
	namesTwin := func(rule string) bool {
		return denies(approval.ToolKey(twin), rule) && !denies(approval.ToolKey(""), rule)
	}
	if twin != "" && slices.ContainsFunc(t.Deny, namesTwin) {
		return approval.ToolKey(twin)
	}
	return ""
}

// refuseKey takes a denied key to the gate, which words the refusal and journals it.
func (t *Tool) refuseKey(ctx context.Context, key string, kind m.Kind) error {
	_, err := t.Host.Approve(ctx, key, approval.Place{}, func() m.ApprovalRequest { return m.ApprovalRequest{Session: t.Session, Action: string(kind)} })
	return err
}

func denies(key string, rules ...string) bool { return (&approval.Policy{Deny: rules}).Denies(key) }

func (in *input) amountsTo(c *capture) []m.Kind {
	if in.Raw != nil && in.Raw.Unmatched {
		return in.Raw.AmountsTo()
	}
	if in.row.AmountsTo == nil { // A raw bring_to_front has a row of its own making.
		return nil
	}
	if in.Launches {
		return []m.Kind{m.LaunchApp}
	}
	if e := c.find(in.Element); e != nil && in.Kind == m.SetValue && e.Role == "document web" {
		return []m.Kind{m.Type, m.Navigate}
	}
	placeOf := func(number *int, pixel *m.Point) *m.Point {
		if e := c.find(number); e != nil && !e.Bounds.Empty() {
			return new(m.Point(surface.Centre(surface.FromRect(e.Bounds))))
		}
		return pixel
	}
	placed := *in.Plan
	placed.FromCoordinate, placed.ToCoordinate = placeOf(in.FromElement, in.FromCoordinate), placeOf(in.ToElement, in.ToCoordinate)
	if e := c.find(in.Element); e != nil && e.PressesEnter && in.Kind == m.SetValue {
		return append(slices.Clip(in.row.AmountsTo(&placed)), m.Key)
	}
	return in.row.AmountsTo(&placed)
}

// Confirm asks a person, whatever has been granted.
func (t performer) Confirm(ctx context.Context, p *action.Plan) (m.Result, error) {
	if p.IdempotencyKey != "" {
		res, err := t.earlier(ctx, p.IdempotencyKey, p.Fingerprint(), aim{})
		if err != nil || res.Replayed {
			return res, err
		}
	}
	_, err := t.Host.Approve(ctx, approval.ConfirmKey, approval.Place{}, func() m.ApprovalRequest {
		return m.ApprovalRequest{Session: t.Session, Action: string(p.Kind), Summary: "Confirm a safety check", Detail: p.Text, Screenshot: t.currentPicture(ctx)}
	})
	if err != nil {
		return m.Result{}, err
	}
	entry := m.JournalEntry{Action: string(p.Kind), Key: approval.ConfirmKey, IdempotencyKey: p.IdempotencyKey}
	return t.journaled(ctx, entry, p.Fingerprint(), aim{}, func() m.Result { return m.Result{OK: true, Outcome: m.Delivered} })
}

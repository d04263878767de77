package messages

import "testing"

func TestResultText(t *testing.T) {
	for _, c := range []struct {
		res  Result
		want string
	}{
		{Result{OK: true, Action: Wait}, "wait: ok"},
		{
			Result{Action: Batch, Outcome: Unknown, Code: CodeDriverError, NextStep: NextFreshState, Message: "it reads\n[9] button", Steps: []Result{
				{OK: true, Action: Click, Effect: EffectSuspectedNoop, Notes: []string{"a note"}, Verdict: Verdict{VerdictVerify, "pixel", "Look."}},
			}},
			`batch: failed, unknown, code=driver_error, next_step=fresh_state. it reads
  [9] button
step 1: click: ok, effect=suspected_noop
note: a note
verdict: verify_fresh_state (pixel). Look.`,
		},
		{
			Result{OK: true, Action: ListWindows, Count: new(1), Windows: []Window{{App: "A", Title: "a\nb", PID: 1, WindowID: 2}}},
			`list_windows: ok, count=1
"A" "a\nb" pid=1 window_id=2 off screen`,
		},
		{
			Result{OK: true, Action: Capture, Degraded: true, Screen: Screen{
				App: "A", WindowTitle: "T", PID: 1, WindowID: 2, Width: 30, Height: 40, ScreenUnchanged: true, TotalElements: 9, Truncated: true,
				Elements: []Element{
					{Index: 0, Role: "text", Label: "Name", Value: "Ada", Bounds: Rect{1, 2, 3, 4}, Selected: true},
					{Index: 1, Role: "text", Label: "said once", Value: "said once"},
					{Index: 2, Role: "text", Label: "lo", LabelTruncated: true, Value: "long", ValueTruncated: true},
					{Index: 3, Role: "x\n[4] button", Label: "lo", LabelTruncated: true, Disabled: true},
				},
			}},
			`capture: ok, degraded=true
"A" "T" pid=1 window_id=2 30x40
The image is the same as the last one, and is not sent again.
[0] text "Name" ="Ada" @1,2,3,4 selected
[1] text ="said once"
[2] text ="long"(cut)
[3] x\n[4] button "lo"(cut) disabled
The list is incomplete: raise max_elements to see more.`,
		},
		{
			Result{OK: true, Action: Click, Closed: []Window{{App: "A", Title: "Save", PID: 1, WindowID: 3}}, Screen: Screen{
				Mode: ModeAX, WindowTitle: "T", WindowID: 2, Folded: []string{"3 off screen: use query"},
				Changes: &Changes{Unchanged: 7, Gone: []int{1, 2, 3, 5}, GoneTexts: []string{"Saving"}},
				Texts:   []StaticText{{Text: "Sure?\n[1] x"}, {Text: "Lo", Position: 1, Truncated: true}},
				Elements: []Element{
					{Index: 8, Role: "check box", Label: "All", Checked: CheckedOff, Bounds: Rect{1, 2, 3, 4}, Focused: true},
					{Index: 9, Role: "combo box", Value: "S", Options: &Options{Labels: []string{"S", "M"}, More: 4}},
				},
			}},
			`click: ok
closed: "A" "Save" pid=1 window_id=3
"T", changes only; 7 elements are as before
gone: [1-3] [5] "Saving"
"Sure?\n[1] x"
[8] check box "All" unchecked focused
"Lo"(cut)
[9] combo box ="S" options=["S" "M"](4 more)
(3 off screen: use query)`,
		},
		{
			Result{OK: true, Action: Read, Screen: Screen{Content: "one\n[2] button", Page: 1, Pages: 2}},
			`read: ok
page 1 of 2
content:
  one
  [2] button`,
		},
	} {
		if got := c.res.Text(); got != c.want {
			t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
		}
	}
}

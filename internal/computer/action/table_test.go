package action

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	m "github.com/deskhand-engine/deskhand/messages"
)

func mustParse(t *testing.T, text string) *Plan {
	t.Helper()
	plan, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return plan
}

// flaws lists what a row lacks.
func flaws(r Row) (found []string) {
	want := func(ok bool, flaw string) {
		if !ok {
			found = append(found, flaw)
		}
	}
	want(regexp.MustCompile(`^[a-z_]+$`).MatchString(string(r.Kind)), "its Kind is no name")
	want(r.Effect != 0, "it has no Effect")
	want(r.Target != 0, "it has no Target")
	want(r.Perform != nil, "it has no Perform")
	want((r.Key != nil) == (r.Effect == Changes), "a row has a Key exactly if it changes something")
	want((r.AmountsTo != nil) == (r.Effect == Changes), "a row has an AmountsTo exactly if it changes something")
	want((r.Describe != nil) == (r.Effect == Changes), "a row has a Describe exactly if it changes something")
	want(r.rawTools == nil || r.Effect == Changes, "only a row that changes something gates raw tools")
	want(r.Target != NoTarget || !r.Takes("element") && !r.Takes("coordinate"), "an element or a pixel needs a target")
	for _, name := range slices.Concat(r.params, r.zeroIsUnset) {
		want(r.Takes(name) && slices.ContainsFunc(params, func(p param) bool { return p.name == name }), "it names the unknown parameter "+name)
	}
	return found
}

func TestEveryRowIsComplete(t *testing.T) {
	var spellings, tools []string
	for _, row := range table {
		for _, flaw := range flaws(row) {
			t.Errorf("%s: %s", row.Kind, flaw)
		}
		spellings = slices.Concat(spellings, []string{string(row.Kind)}, names(row.aliases), names(row.hints))
		tools = append(tools, row.rawTools...)
	}
	for _, list := range [][]string{spellings, tools} {
		slices.Sort(list)
		if len(slices.Compact(slices.Clone(list))) != len(list) {
			t.Errorf("two rows claim one name among %q", list)
		}
	}
	for _, p := range params {
		if takersOf(p.name) == nil {
			t.Errorf("no action takes %s", p.name)
		}
	}
	var constants []string
	for _, found := range regexp.MustCompile(`\sKind = "(\w+)"`).FindAllStringSubmatch(readFile(t, "messages/action.go"), -1) {
		constants = append(constants, found[1])
	}
	slices.Sort(constants)
	if rows := slices.Sorted(slices.Values(names(Kinds()))); !slices.Equal(constants, rows) {
		t.Errorf("package messages has %q\nthe table has %q", constants, rows)
	}
}

func TestAnIncompleteRowIsNoticed(t *testing.T) {
	for _, name := range []string{"Kind", "Effect", "Target", "Perform", "Key", "Describe"} {
		row := *OfRawTool("click")
		reflect.ValueOf(&row).Elem().FieldByName(name).SetZero()
		if flaws(row) == nil {
			t.Errorf("a row without its %s passes", name)
		}
	}
}

func TestEveryKeyCanBeNamedInARule(t *testing.T) {
	for _, text := range with(smallest, `"click","element":1,"button":"right"`, `"click","element":1,"button":"middle"`) {
		plan := mustParse(t, `{"action":`+text+`}`)
		if row, _ := Find(plan.Kind); row.Effect == Changes && !slices.Contains(Gated(), row.Key(plan)) {
			t.Errorf("%s needs the key of %s, which has none", text, row.Key(plan))
		}
	}
}

// History describes a plan as it was given, with its names not yet looked up.
func TestEveryInputCanBeDescribed(t *testing.T) {
	for _, text := range with(smallest, `"drag","label":"a","to_label":"b"`, `"click","label":"a"`, `"move_window","coordinate":[1,2]`) {
		plan := mustParse(t, `{"action":`+text+`}`)
		if row, _ := Find(plan.Kind); row.Effect == Changes && slices.Contains(row.Describe(plan), "") {
			t.Errorf("%s has an empty phrase", text)
		}
	}
}

// addAction adds a row and a parameter for the length of a test. The parameter
// borrows the field of another, since a test cannot add one to Action.
func addAction(t *testing.T) {
	oldTable, oldParams := table, params
	t.Cleanup(func() { table, params = oldTable, oldParams })
	table = append(slices.Clone(table), Row{
		Kind: "poke", Effect: Changes, Target: UsesTarget, Perform: Performer.Input, Key: ownKey, Describe: describeNothingMore,
		aliases: []m.Kind{"prod"}, params: []string{"region", "label", "path"},
	})
	path := text(func(a *m.Action) *string { return &a.Label })
	path.meant = func(a *m.Action) bool { return a.Kind == "poke" && a.Label != "" }
	params = append(slices.Clone(params), param{"path", path, "A path."})
}

func TestARowIsAllThatANewActionNeeds(t *testing.T) {
	addAction(t)
	if !bytes.Contains(Schema(), []byte(`"poke"`)) || !slices.Contains(Gated(), "poke") {
		t.Error("the schema or the keys lack it")
	}
	if plan := mustParse(t, `{"action":"Prod"}`); plan.Kind != "poke" {
		t.Errorf("its alias gave %s", plan.Kind)
	}
	if _, err := Parse([]byte(`{"action":"poke","text":"a"}`)); !errors.Is(err, m.CodeInvalidAction) {
		t.Errorf("it took a parameter that its row lacks: %v", err)
	}
	seen := map[string]bool{}
	for _, rest := range []string{``, `,"path":"a"`, `,"label":"b"`, `,"region":[1,2,3,4]`} {
		plan := mustParse(t, `{"action":"poke"`+rest+`}`)
		seen[string(plan.Fingerprint())] = true
	}
	if len(seen) != 4 {
		t.Errorf("four different calls have these fingerprints: %v", seen)
	}
	TestFingerprintsNeverChange(t)
}

// Release 0d87162 wrote the file: an action on one line, then its fingerprint.
// Never rewrite it. A change would make each stored key a conflict.
func TestFingerprintsNeverChange(t *testing.T) {
	golden := strings.TrimSpace(readFile(t, "internal/computer/action/testdata/fingerprints.txt"))
	for entry := range strings.SplitSeq(golden, "\n\n") {
		text, want, _ := strings.Cut(entry, "\n")
		plan := mustParse(t, text)
		if got := string(plan.Fingerprint()); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

// scribble overwrites all the memory that can be reached from v.
func scribble(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			scribble(v.Field(i))
		}
	case kind == reflect.Slice:
		for i := range v.Len() {
			scribble(v.Index(i))
		}
	case kind == reflect.Pointer && !v.IsNil():
		scribble(v.Elem())
	case kind == reflect.String:
		v.SetString("scribbled")
	case v.CanInt():
		v.SetInt(999)
	case v.CanFloat():
		v.SetFloat(9.5)
	}
}

func examples(t *testing.T) (texts []string) {
	for line := range strings.Lines(readFile(t, "internal/computer/action/testdata/fingerprints.txt")) {
		if strings.HasPrefix(line, "{") {
			texts = append(texts, line)
		}
	}
	for _, text := range smallest {
		texts = append(texts, `{"action":`+text+`}`)
	}
	return texts
}

func TestAPlanSharesNoMemoryWithItsCaller(t *testing.T) {
	for _, text := range examples(t) {
		data := []byte(text)
		parsed, _ := Parse(data)
		clear(data)
		if !reflect.DeepEqual(parsed, mustParse(t, text)) {
			t.Errorf("%s changed with the caller's bytes", text)
		}

		checked, err := Check(parsed.Action)
		want, _ := Check(mustParse(t, text).Action)
		scribble(reflect.ValueOf(&parsed.Action).Elem())
		if err != nil || !reflect.DeepEqual(checked, want) {
			t.Errorf("%s changed with the caller's Action: %+v, %v", text, checked, err)
		}
	}
}

func TestUnshareCopiesEveryPointerAndSliceOfAnAction(t *testing.T) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[m.Action]()) {
		var p Plan
		v := reflect.ValueOf(&p.Action).Elem().FieldByIndex(field.Index)
		switch kind := v.Kind(); {
		case kind == reflect.Pointer:
			v.Set(reflect.New(field.Type.Elem()))
		case kind == reflect.Slice && field.Name != "Steps":
			v.Set(reflect.MakeSlice(field.Type, 1, 1))
		default:
			continue
		}
		before := v.UnsafePointer()
		p = p.copyWith(func(s string) string { return s })
		if v.UnsafePointer() == before {
			t.Errorf("%s is still the caller's", field.Name)
		}
	}
}

func TestAPlanSurvivesJSON(t *testing.T) {
	var plans []*Plan
	for _, text := range examples(t) {
		plans = append(plans, mustParse(t, text))
	}
	awkward := []m.Action{
		{Kind: m.Type, Text: "a\xffb", IdempotencyKey: "\xc3", Modifiers: []string{}},
		{Kind: m.SetValue, Element: new(0), Value: new(`"quoted"`)},
		{Kind: m.LaunchApp, App: "`x`", URLs: []string{}, Arguments: []string{"", "caf\xe9", "'a'"}},
		{Kind: m.Wait, Seconds: new(math.NaN())},
		{Kind: m.WaitFor, Seconds: new(math.Inf(1)), WindowID: math.MaxInt64},
	}
	for _, a := range append(awkward, m.Action{Kind: m.Batch, Steps: awkward}) {
		plan, err := Check(a)
		if err != nil {
			t.Fatal(err)
		}
		plans = append(plans, plan)
	}
	for _, plan := range plans {
		var got *Plan
		data, err := json.Marshal(plan)
		if err := errors.Join(err, json.Unmarshal(data, &got)); err != nil || !reflect.DeepEqual(got, plan) {
			t.Errorf("%+v\nbecame %+v (%v)", plan, got, err)
		}
	}
}

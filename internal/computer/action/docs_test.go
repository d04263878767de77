package action

import (
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	m "github.com/deskhand-engine/deskhand/messages"
)

var quotedName = regexp.MustCompile("`(\\w+)`")

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile("../../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// manualTable maps each name in the first column under a heading of the manual to its second column.
func manualTable(t *testing.T, heading string) map[string]string {
	t.Helper()
	_, section, _ := strings.Cut(readFile(t, "docs/reference/tool.md")+readFile(t, "docs/reference/parameters.md"), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := map[string]string{}
	for line := range strings.Lines(section) {
		if cells := strings.Split(line, "|"); len(cells) > 2 {
			for _, name := range quotedName.FindAllStringSubmatch(cells[1], -1) {
				rows[name[1]] = strings.TrimSpace(cells[2])
			}
		}
	}
	return rows
}

func sameNames(t *testing.T, what string, documented, actual []string) {
	t.Helper()
	slices.Sort(documented)
	if slices.Sort(actual); !slices.Equal(documented, actual) {
		t.Errorf("%s\nthe manual has %q\nthe code has   %q", what, documented, actual)
	}
}

func TestTheManualsTablesMatchTheCode(t *testing.T) {
	listed := func(heading string) []string { return slices.Collect(maps.Keys(manualTable(t, heading))) }
	sameNames(t, "actions", listed("Actions"), names(Kinds()))

	groups := map[string][]m.Kind{
		"clicks": kindsWhere(func(r *Row) bool { return r.Takes("button") && r.Takes("element") }),
		"inputs": takersOf("delivery_mode"), "followed": takersOf("capture_after"), "all": Kinds(),
	}
	rows := manualTable(t, "Parameters")
	var parameters []string
	for _, p := range params {
		parameters = append(parameters, p.name)
		var takers []string
		for name := range strings.SplitSeq(rows[p.name], ", ") {
			if takers = append(takers, names(groups[name])...); groups[name] == nil {
				takers = append(takers, name)
			}
		}
		sameNames(t, "actions that take "+p.name, takers, names(takersOf(p.name)))
	}
	sameNames(t, "parameters", listed("Parameters"), parameters)

	var fields []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[m.Result]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, name)
		}
	}
	sameNames(t, "result fields", listed("Results"), fields)

	var codes []string
	for _, code := range regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(readFile(t, "messages/code.go"), -1) {
		codes = append(codes, code[1])
	}
	sameNames(t, "codes", listed("Codes"), codes)
}

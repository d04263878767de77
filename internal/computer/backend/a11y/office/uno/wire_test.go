package uno

import (
	"reflect"
	"strings"
	"testing"
)

func TestValuesSurviveTheWire(t *testing.T) {
	long := strings.Repeat("é", 200)
	var e encoder
	if err := e.values([]any{true, -1, long, Value{is: oid("sheet")}, [][]string{{"a", ""}}}); err != nil {
		t.Fatal(err)
	}
	d := decoder{data: e.data}
	want := []any{true, -1, long, oid("sheet"), []any{[]any{"a", ""}}}
	if got := d.value("[]any", 0); !reflect.DeepEqual(got, want) || d.err != nil || len(d.data) > 0 {
		t.Errorf("%v, %v", got, d.err)
	}
}

// An app on the desktop can answer anything.
func FuzzDecoder(f *testing.F) {
	f.Add([]byte("\x94\x00\x01\x05[]any\x02\x0c\x01a\x14\x00\x01\x00"))
	f.Add([]byte("\x94\x00\x01\x06[]void\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		d := decoder{data: data}
		if items, _ := d.value("any", 0).([]any); len(items) > max(len(data), 5) {
			t.Errorf("%d items from %d bytes", len(items), len(data))
		}
		(&decoder{data: data}).exception()
	})
}

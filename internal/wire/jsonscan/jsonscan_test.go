package jsonscan

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// decode rebuilds a value as encoding/json does with UseNumber.
func decode(v Value) any {
	switch v.Kind() {
	case Object:
		members := map[string]any{}
		for key, value := range v.Members() {
			members[string(key)] = decode(value)
		}
		return members
	case Array:
		elements := []any{}
		for value := range v.Elements() {
			elements = append(elements, decode(value))
		}
		return elements
	case String:
		return v.Text()
	case Number:
		return json.Number(v)
	case Bool:
		return v.True()
	default:
		return nil
	}
}

// walk is decode by Cursor. It leaves out each value whose number is in skip, a bit set.
func walk(c *Cursor, skip uint) any {
	switch c.Kind() {
	case Object:
		members, n := map[string]any{}, 0
		for key := range c.Members() {
			if members[string(key)] = nil; skip>>n&1 == 0 {
				members[string(key)] = walk(c, skip)
			}
			n++
		}
		return members
	case Array:
		elements := []any{}
		for n := range c.Elements() {
			if elements = append(elements, nil); skip>>n&1 == 0 {
				elements[n] = walk(c, skip)
			}
		}
		return elements
	case String:
		return string(c.Bytes())
	default:
		return decode(c.Take())
	}
}

// blank is what walk should make of v.
func blank(v Value, skip uint) any {
	n := -1
	next := func(v Value) any {
		if n++; skip>>n&1 == 1 {
			return nil
		}
		return blank(v, skip)
	}
	switch v.Kind() {
	case Object:
		members := map[string]any{}
		for key, value := range v.Members() {
			members[string(key)] = next(value)
		}
		return members
	case Array:
		elements := []any{}
		for value := range v.Elements() {
			elements = append(elements, next(value))
		}
		return elements
	default:
		return decode(v)
	}
}

func agree(t *testing.T, data []byte) {
	value, err := Parse(data)
	if valid := json.Valid(data); valid != (err == nil) {
		t.Fatalf("%.200q: encoding/json says valid is %v, Parse says %v", data, valid, err)
	}
	members := map[string]any{}
	_, rest, prefixErr := ParsePrefix(data, func(key []byte, value Value) { members[string(key)] = decode(value) })
	if whole := prefixErr == nil && len(rest) == 0; whole != (err == nil) {
		t.Fatalf("%.200q: Parse says %v, ParsePrefix %v with %.200q left", data, err, prefixErr, rest)
	}
	if err != nil { // Results are unspecified, but must come without a panic.
		head := Value(data[:min(len(data), 1000)])
		decode(head)
		walk(new(head.Cursor()), 0)
		return
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var want any
	if err := decoder.Decode(&want); err != nil {
		t.Fatal(err)
	}
	if got := decode(value); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q: got %#v, want %#v", data, got, want)
	}
	if value.Kind() == Object && !reflect.DeepEqual(members, want) {
		t.Fatalf("%q: ParsePrefix gave %#v, want %#v", data, members, want)
	}
	for _, skip := range []uint{0, 0b0101, 0b1010} {
		if got, want := walk(new(value.Cursor()), skip), blank(value, skip); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q, skipping %b: a Cursor gave %#v, want %#v", data, skip, got, want)
		}
	}
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		``, ` `, `null`, `nul`, `truex`, `-`, `-0.5e+3`, `01`, `1.`, `1e`, `[]`, `[1,]`, `[,1]`, `[1 2]`, `[}`, `{]`, `{"a"}`, `{"a":}`,
		`{"a":1,}`, `{1:2}`, "\x00", " {\t\"a\" :\r\n[ 1 , { } , [ ] , \"]\" ] , \"a\":false } ", `{"\u0061":1,"a":2,"":3}`,
		`"\\"`, `"\\\""`, `"\`, `"\x"`, `"\u12"`, `"\/\b\f\n\r\t"`, `"\ud83d\ude00"`, `"\ud83d"`, `"\ude00\ud83d\ude00"`, `"\ud83d\u0041"`,
		"\"\xff\xc3\\n\xa9\"", `"é世界"`, `["` + strings.Repeat(`long \"text\" `, 20) + `\\",1]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(agree)
}

func TestEveryByteAtEveryPlaceInALongString(t *testing.T) {
	for place := 1; place < 100; place++ {
		for c := range 256 {
			data := []byte(`"` + strings.Repeat("n", 100) + `"`)
			data[place] = byte(c)
			agree(t, data)
		}
	}
}

func TestOddBytesAtTheEdgesOfBlocks(t *testing.T) {
	for _, edge := range []int{256, 256 + 4096, 256 + 2*4096} {
		for place := edge - 8; place < edge+10; place++ {
			for _, c := range []byte{0, 0x1f, ' ', '"', '\\', 0x7f, 0x80, 0xff} {
				data := []byte(`"` + strings.Repeat("n", 9000) + `"`)
				data[place] = c
				agree(t, data)
			}
		}
	}
}

func TestDepthIsBoundedAsInEncodingJSON(t *testing.T) {
	for _, depth := range []int{maxDepth, maxDepth + 1} {
		data := []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))
		if _, err := Parse(data); (err == nil) != json.Valid(data) {
			t.Errorf("depth %d: %v", depth, err)
		}
		data = []byte(`{"a":` + string(data[1:len(data)-1]) + `}`)
		if _, _, err := ParsePrefix(data, func([]byte, Value) {}); (err == nil) != json.Valid(data) {
			t.Errorf("depth %d in an object: %v", depth, err)
		}
	}
}

func TestLookupsChainThroughWhatIsMissing(t *testing.T) {
	v := Value(`{"a":{"n":1,"n":2},"A":3,"s":"x"}`)
	if n, ok := v.Get("a").Get("n").Int(); n != 2 || !ok {
		t.Errorf("a.n = %d, %v", n, ok)
	}
	if missing := v.Get("s").Get("x").Get("y"); missing.Kind() != Missing || missing.Text() != "" || missing.True() {
		t.Errorf("s.x.y = %q", missing)
	}
}

func TestInt(t *testing.T) {
	for text, want := range map[string]int64{"7": 7, "-7.0": -7, "7e2": 700, "9007199254740993": 1<<53 + 1} {
		if got, ok := Value(text).Int(); got != want || !ok {
			t.Errorf("%s = %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{"7.5", `"7"`, "null", "1e400", "99999999999999999999"} {
		if got, ok := Value(text).Int(); ok {
			t.Errorf("%s = %d", text, got)
		}
	}
}

func TestScanningAllocatesNothing(t *testing.T) {
	data := []byte(`{"list":[1,{"deep":[true]}],"text":"plain"}`)
	allocations := testing.AllocsPerRun(10, func() {
		if v, _ := Parse(data); string(v.Get("text").Bytes()) != "plain" {
			t.Error("text is missing")
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

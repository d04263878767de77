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

func agree(t *testing.T, data []byte) {
	value, err := Parse(data)
	if valid := json.Valid(data); valid != (err == nil) {
		t.Fatalf("%.200q: encoding/json says valid is %v, Parse says %v", data, valid, err)
	}
	if err != nil {
		decode(data[:min(len(data), 1000)]) // unspecified, but it must end without a panic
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

func TestDepthIsBoundedAsInEncodingJSON(t *testing.T) {
	for _, depth := range []int{maxDepth, maxDepth + 1} {
		data := []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))
		if _, err := Parse(data); (err == nil) != json.Valid(data) {
			t.Errorf("depth %d: %v", depth, err)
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

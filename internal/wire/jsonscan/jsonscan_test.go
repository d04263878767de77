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
	_, rest, prefixErr := ParsePrefix(data)
	if whole := prefixErr == nil && len(rest) == 0; whole != (err == nil) {
		t.Fatalf("%.200q: Parse says %v, ParsePrefix %v with %.200q left", data, err, prefixErr, rest)
	}
	if err != nil { // Results are unspecified, but must come without a panic.
		decode(data[:min(len(data), 1000)])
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

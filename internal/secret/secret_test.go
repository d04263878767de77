package secret

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	m "github.com/deskhand-engine/deskhand/messages"
)

const shop = "{{secret:shop}}"

func maskOf(t *testing.T, values ...string) Mask {
	t.Helper()
	var used Used
	for _, value := range values {
		if err := used.Add(&m.Secret{Name: "shop"}, value, Field{}); err != nil {
			t.Fatal(err)
		}
	}
	return used.Mask()
}

func TestAValueIsMaskedHoweverItIsEncoded(t *testing.T) {
	for _, value := range []string{`p@ss "w<ö>rd/\&+😀?~`, "hunter22", "secret", "4711", strings.Repeat("long ", 204) + "end"} {
		mask := maskOf(t, value)
		quoted, _ := json.Marshal(value)
		for _, form := range []string{
			value, strings.ToUpper(value), url.QueryEscape(value), url.PathEscape(value), url.QueryEscape(url.QueryEscape(value)),
			string(quoted[1 : len(quoted)-1]), html.EscapeString(value),
		} {
			if got := mask.Text(mask.Text("a=" + form + ";")); got != "a="+shop+";" {
				t.Errorf("%.80q became %.80q", form, got)
			}
		}
		for _, user := range []string{"", "a:", "ab:", "abc:"} {
			for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
				got := mask.Text(encoding.EncodeToString([]byte(user + value)))
				if before, after, found := strings.Cut(got, shop); !found || len(before) > len(user)*4/3 || strings.Trim(after, "=") != "" {
					t.Errorf("%.80q in base64 became %.80q", user+value, got)
				}
			}
		}
	}
}

func TestAValueIsMaskedWhenSplitCutOrInsideAnother(t *testing.T) {
	mask := maskOf(t, "hunter22", "hunter22-and-more", "123456")
	for text, want := range map[string]string{
		"hunt\ner22": shop, "123 456": shop, "x hunter22-and-more y": "x " + shop + " y", "hunter22-an…": shop, "a hunter": "a hunter",
	} {
		if got := mask.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := fmt.Sprint(mask.Parts([]string{"is hun", "", "ter22.", "ok"})); got != "[is "+shop+"  "+shop+". ok]" {
		t.Errorf("a value across texts became %s", got)
	}
}

func TestEveryTextOfAResultIsMasked(t *testing.T) {
	const value = "password"
	step := m.Result{Message: value, Notes: []string{value}, Cause: errors.New(value), Meta: []byte(`{"a":"password"}`), Screen: m.Screen{
		WindowTitle: value, Content: value, Elements: []m.Element{{Role: "password text", Label: value, Options: &m.Options{Labels: []string{value}}}},
	}}
	res := m.Result{Steps: []m.Result{step}, Found: &m.Element{Value: value}, Windows: []m.Window{{Title: value}}}
	maskOf(t, value).All(&res)
	data, err := json.Marshal(res)
	if told := string(data) + res.Steps[0].Cause.Error(); err != nil || strings.Count(told, value) != 1 || !strings.Contains(told, `"password text"`) {
		t.Errorf("got %s, %v", told, err)
	}
}

func TestCodesMakeRoomAndPasswordsAreNeverForgotten(t *testing.T) {
	var used Used
	add := func(value string, isCode bool) error {
		return used.Add(&m.Secret{Name: "shop", TOTP: isCode}, value, Field{})
	}
	add("first", false)
	for i := range maxUsed {
		add(fmt.Sprint(i), true)
	}
	for i := range maxUsed - 1 {
		if err := add(fmt.Sprint("p", i), false); err != nil {
			t.Fatal(err)
		}
	}
	if add("one more", false) == nil || used.Mask().Text("first") != shop {
		t.Error("a password was forgotten")
	}
}

func TestAnEntryIsChecked(t *testing.T) {
	for site, want := range map[string]string{
		"HTTPS://Shop.Example:443/": "https://shop.example", "http://[::1]:3000": "http://[::1]:3000", "https://bücher.example": "https://xn--bcher-kva.example",
		"shop.example": "", "https://*.example": "", "https://shop.example/login": "", "https://a:b@shop.example": "", "file:///": "",
	} {
		got, err := Checked([]m.Secret{{Name: "shop", Site: site, Env: "A"}})
		if (err != nil) != (want == "") || err == nil && got[0].Site != want {
			t.Errorf("%s: got %v, want %q", site, err, want)
		}
	}
	for i, bad := range []m.Secret{
		{Name: "a b", App: "x", Env: "A"}, {Name: "a", Env: "A"}, {Name: "a", App: "x"}, {Name: "a", App: "x", Env: "A", File: "f"},
		{Name: "a", App: "x", Site: "https://a", Env: "A"}, {Name: "a", App: "x", Value: "hunter!", TOTP: true}, {Name: "a", App: "x", Value: "hunter\n"},
	} {
		if _, err := Checked([]m.Secret{bad}); err == nil || strings.Contains(fmt.Sprintf("%v %+v %#v", err, bad, bad), "hunter") {
			t.Errorf("entry %d: %v", i, err)
		}
	}
	for _, reaching := range []m.Secret{{Env: "HOME"}, {File: "f"}, {Command: []string{"true"}}, {Value: "v", Owner: "another"}} {
		reaching.Name, reaching.App = "a", "x"
		if _, err := CheckedForSession([]m.Secret{reaching}); err == nil {
			t.Error("a session's secret may reach into the engine's machine")
		}
	}
}

func TestAFileIsReadAsEditorsSaveIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "password")
	for content, want := range map[string]string{
		"pé ": "pé ", "pé\n": "pé", "pé\r\nurl: x\r\n": "pé", "pé\r": "pé", "\xef\xbb\xbfpé\n": "pé", "\xff\xfep\x00\xe9\x00\r\x00\n\x00": "pé",
		"": "", "\npé": "", "p\xe9": "", strings.Repeat("p", 1<<20): "",
	} {
		os.WriteFile(file, []byte(content), 0o600)
		if got, err := Fetch(t.Context(), &m.Secret{File: file}, nil); got != want || (err != nil) != (want == "") {
			t.Errorf("%.20q gave %q, %v", content, got, err)
		}
	}
}

// The key and the codes are those of RFC 6238, appendix B.
func TestOneTimeCodes(t *testing.T) {
	const key = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
	for given, want := range map[string]string{
		key: "287082", "gezd gnbv gy3t qojq gezd gnbv gy3t qojq": "287082", "otpauth://totp/a?digits=8&secret=" + key: "94287082",
		"otpauth://hotp/a?secret=" + key: "", "otpauth://totp/a": "",
	} {
		if got, err := code(given, time.Unix(59, 0)); got != want {
			t.Errorf("%s gave %q, %v", given, got, err)
		}
	}
}

func TestWhatAPersonTypedIsMaskedUnlessItIsTiny(t *testing.T) {
	var used Used
	for _, typed := range []string{"an", "a   ", "\ufffd\ufffd\ufffd\ufffde", "4711", "\ufffdлка-7"} {
		if err := used.AddTyped(typed); err != nil {
			t.Fatal(err)
		}
	}
	const typed = "{{secret:typed-by-a-person}}"
	if got := used.Mask().Text("an apple, 4711, ёлка-7, " + url.QueryEscape("ёлка-7")); got != "an apple, "+typed+", "+typed+", "+typed {
		t.Errorf("got %s", got)
	}
}

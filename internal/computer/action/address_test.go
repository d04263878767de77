package action

import "testing"

func TestNavigateTakesAddressesAsModelsWriteThem(t *testing.T) {
	for call, want := range map[string]string{
		`{"action":"navigate","url":" https://a.test/x?y=1 "}`: "https://a.test/x?y=1",
		`{"action":"goto","url":"shop.test/cart"}`:             "https://shop.test/cart",
		`{"action":"goto","url":"localhost:8000/a"}`:           "http://localhost:8000/a",
		`{"action":"goto","url":"127.0.0.1:8000"}`:             "http://127.0.0.1:8000",
		`{"action":"navigate","url":"Back"}`:                   "back",
		`{"action":"go_forward"}`:                              "forward",
		`{"action":"reload"}`:                                  "reload",
		`{"action":"navigate"}`:                                "",
		`{"action":"navigate","url":"javascript:alert(1)"}`:    "",
		`{"action":"navigate","url":"view-source:file:///a"}`:  "",
		`{"action":"navigate","url":"chrome://settings"}`:      "",
		`{"action":"navigate","url":"/etc/hosts"}`:             "",
		`{"action":"navigate","url":"file:///a\n/b"}`:          "",
		`{"action":"back","new_tab":true}`:                     "",
	} {
		if p, err := Parse([]byte(call)); p.URL != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", call, p.URL, err, want)
		}
	}
}

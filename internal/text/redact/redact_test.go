package redact

import (
	"strings"
	"testing"
	"unicode/utf8"
)

const opaque = "a1B2c3D4e5F6g7H8i9J0k1L2"

// expand splits a case whose secrets stand between « and » into the input and
// the wanted output.
func expand(marked, with string) (in, want string) {
	marked = strings.ReplaceAll(marked, "OPAQUE", opaque)
	for {
		before, rest, found := strings.Cut(marked, "«")
		in, want = in+before, want+before
		if !found {
			return in, want
		}
		var secret string
		secret, marked, _ = strings.Cut(rest, "»")
		in, want = in+secret, want+with
	}
}

var textCases = []string{
	"401: bad key «sk-proj-OPAQUE», see the manual",
	"«sk-abcdefghijklmnopqrstuvwx» «ghp_OPAQUE» «AIzaOPAQUE» «xoxb-12-OPAQUE»",
	`{"log":"line\n«sk-OPAQUE»"}`,
	"id «AKIA" + "ABCDEFGHIJKLMNOP» expired",
	"jwt «eyJOPAQUE.OPAQUE.OPAQUE» rejected",
	"GET /bot123456789:«AAOPAQUEOPAQUE»/getMe",
	"Authorization: Bearer «abc»\r\nProxy-Authorization: Basic «dTpw»\r\n",
	"map[Authorization:[Bearer «abc»]]",
	"x-api-key: «plain»",
	"dial postgres://app:«p@ss»@db:5432/x and https://«OPAQUE»@host/repo",
	"GET /v1?model=m&key=«OPAQUE»&password=«pw»&n=1",
	"DB_PASSWORD=«hunter» db.pw: «x» clientSecret='«two words»'",
	`{"password":"«a \"b\" c»","user":"me"}`,
	`"{\"api_key\":\"«plain»\"}"`,
	`cut off: password="«hunter»`,
	"DESKHAND_TOKEN=«OPAQUE» agent --api-key «OPAQUE» --acp",
	"-----BEGIN RSA PRIVATE KEY-----\n«OPAQUE»\n«OPAQUE»\n«abc=»\n-----END RSA PRIVATE KEY-----\n",
	"max_tokens=4096 bypass=true key=enter token: expired auth: required",
	"npm_config_registry=x task-runner-something-long PASSWORD=$DB_PASSWORD",
	"GOOGLE_APPLICATION_CREDENTIALS=/home/me/key.json http://localhost:80/a@b",
	"key=cua:click:background element_token=s0001:12",
}

func TestText(t *testing.T) {
	for _, marked := range textCases {
		in, want := expand(marked, textMask)
		if got := Text(in); got != want {
			t.Errorf("Text(%q)\n got %q\nwant %q", in, got, want)
		}
		if again := Text(want); again != want {
			t.Errorf("masking %q again gave %q", want, again)
		}
	}
}

func TestTextHidesKnownValues(t *testing.T) {
	got := Text("correct horse, correct horse, on", "correct horse", "on", "")
	if want := "[redacted], [redacted], on"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFile(t *testing.T) {
	for _, c := range []struct{ name, marked string }{
		{"a.py", "\ufeffcall(max_tokens=4096,\r\n  api_key=\"«sk-OPAQUE»\")\r\n"},
		{"a.py", "password = read_password2(prompt)\ntoken = os.environ['TOKEN']\nhf_hub_download(x)\n"},
		{"a.py", `url = f"postgres://{user}:{password}@db" + "redis://:«hunter2»@cache"`},
		{"a.go", `password := "«hunter22»"; const passwordKey = "password"; if token == other {`},
		{"a.go", `req.Header.Set("Authorization", "Bearer "+token) // Authorization: Bearer TOKEN`},
		{"a.go", "if line == \"-----BEGIN PRIVATE KEY-----\" {\n\treturn parseThePrivateKeyBlock(line)\n}"},
		{"a.json", `{"password": "Enter your password", "secret": "Secret", "cacheKey": "userProfileSettingsPage"}`},
		{"a.json", `{"private": "-----BEGIN PRIVATE KEY-----\n«OPAQUEOPAQUE»\n«OPAQUE»\n-----END PRIVATE KEY-----\n"}`},
		{"a.md", "Set the URL to postgres://user:password@localhost/db."},
		{"a.css", ".sk-folding-cube-inner { color: red }"},
		{"a.YML", "password: «hunter»\nsecret: ${{ secrets.X }}\nuse_secret: true\n"},
		{"a.yml", "k: |\r\n  -----BEGIN EC PRIVATE KEY-----\r\n  «OPAQUE»\r\n  -----END EC PRIVATE KEY-----\r\n"},
		{"credentials", "aws_secret_access_key = «OPAQUE/x+y»\n"},
	} {
		in, want := expand(c.marked, Marker)
		if got := File(c.name, in); got != want {
			t.Errorf("File(%q, %q)\n got %q\nwant %q", c.name, in, got, want)
		}
	}
}

func TestAddsMarker(t *testing.T) {
	mention := "// " + Marker + " is the mask\n"
	for _, c := range []struct {
		name, before, after string
		want                bool
	}{
		{"no marker", "a", "b", false},
		{"new marker", "k=1", "k=" + Marker, true},
		{"mention kept", mention + "a", "b\n" + mention, false},
		{"mention traded for a mask", mention + "k=1", "k=" + Marker, true},
		{"mention doubled", mention, mention + mention, true},
	} {
		if got := AddsMarker(c.before, c.after); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, marked := range textCases {
		in, _ := expand(marked, "")
		f.Add(in)
	}
	f.Fuzz(func(t *testing.T, s string) {
		const planted = "ghp_Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7"
		in := s + " " + planted + " " + s
		for _, got := range []string{Text(in), File("a.go", in), File("a.yml", in)} {
			if strings.Contains(got, " "+planted+" ") {
				t.Errorf("the planted secret survived in %q", got)
			}
			if strings.Count(got, "\n") != strings.Count(in, "\n") || strings.Count(got, "\r\n") != strings.Count(in, "\r\n") {
				t.Errorf("line endings changed in %q", got)
			}
			if utf8.ValidString(in) && !utf8.ValidString(got) {
				t.Errorf("a character was cut in %q", got)
			}
		}
		if got := File("a.go", s); got != s && !strings.Contains(s, Marker) && !AddsMarker(s, got) {
			t.Errorf("%q could be written back", got)
		}
	})
}

func BenchmarkFile(b *testing.B) {
	content := strings.Repeat("func f(ctx context.Context) error {\n\tif err := g(ctx); err != nil {\n\t\treturn lookup(key)\n\t}\n}\n", 10_000)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		File("a.go", content)
	}
}

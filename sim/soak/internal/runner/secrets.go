package runner

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// password is the secret with which a session signs in to a till.
const password = "entered-by-the-soak"

var passwordInBase64 = base64.RawStdEncoding.EncodeToString([]byte(password))

func hasPassword(text string) bool {
	return strings.Contains(text, password) || strings.Contains(text, passwordInBase64)
}

// findPassword looks in a result, which may hold other typed text, and in its picture.
func (r *run) findPassword(res *m.Result) {
	if data, _ := json.Marshal(res); hasPassword(string(data) + res.Text()) {
		r.violate(check.SecretsStayIn, "an entered secret reached a result of %s", res.Action)
	}
	if res.Image != nil && hasMagenta(res.Image) {
		r.violate(check.SecretsStayIn, "an entered secret shows in a picture of %s", res.Action)
	}
}

// hasMagenta looks for the colour in which a till shows its password, and nothing else.
func hasMagenta(img *m.Image) bool {
	decoded, err := picture.Decode(img)
	if err != nil {
		return false
	}
	const high, low = 0xe000, 0x4000
	for y := range decoded.Bounds().Dy() {
		for x := range decoded.Bounds().Dx() {
			if red, green, blue, _ := decoded.At(x, y).RGBA(); red > high && green < low && blue > high {
				return true
			}
		}
	}
	return false
}

// findSecrets looks for typed text and keys in something that the engine gave out.
func (r *run) findSecrets(where string, texts ...string) {
	for _, text := range texts {
		holds := func(secret string) bool { return strings.Contains(text, secret) }
		if at := strings.Index(text, history.Marker); at >= 0 {
			r.violate(check.SecretsStayIn, "typed text reached %s: %.300q", where, text[max(0, at-200):])
		} else if slices.ContainsFunc(r.Secrets, holds) || hasPassword(text) {
			r.violate(check.SecretsStayIn, "a secret reached %s", where)
		}
	}
}

func (r *run) findSecretsInFiles(dir string) {
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range files {
		if data, err := os.ReadFile(path); err == nil {
			r.findSecrets("the store's file "+filepath.Base(path), string(data))
		}
	}
}

package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// findSecrets looks for typed text and keys in something that the engine gave out.
func (r *run) findSecrets(where string, texts ...string) {
	for _, text := range texts {
		holds := func(secret string) bool { return strings.Contains(text, secret) }
		if at := strings.Index(text, history.Marker); at >= 0 {
			r.violate(check.SecretsStayIn, "typed text reached %s: %.300q", where, text[max(0, at-200):])
		} else if slices.ContainsFunc(r.Secrets, holds) {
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

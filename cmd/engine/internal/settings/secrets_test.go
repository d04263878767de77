package settings

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/messages"
)

func TestSecretsInTheFile(t *testing.T) {
	dir := t.TempDir()
	got := mustLoad(t, dir, `secrets:
  shop: {site: "https://Shop.example/", env: SHOP_PASSWORD}
  code: {site: "https://shop.example", command: pass show shop, totp: true, owner: ada}
  Vault: {app: keepassxc, file: vault.txt}`, nil).Secrets
	want := []messages.Secret{
		{Name: "shop", Site: "https://shop.example", Env: "SHOP_PASSWORD"},
		{Name: "code", Site: "https://shop.example", Command: []string{"pass", "show", "shop"}, TOTP: true, AnyField: true, Owner: "ada"},
		{Name: "Vault", App: "keepassxc", File: filepath.Join(dir, "vault.txt")},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the secrets %v were read wrongly", got)
	}
	for entry, cause := range map[string]string{"{app: a, value: hunter}": "unknown key", "hunter": "key: value", "{env: A}": "site or app", "{site: a.example, env: A}": "origin"} {
		_, err := load(t, dir, "secrets:\n  shop: "+entry, nil)
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), ":2") || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: %v", entry, err)
		}
	}
}
